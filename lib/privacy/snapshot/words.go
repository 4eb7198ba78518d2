package snapshot

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/policy"
)

// This file says in words how a policy has changed.

// describeEnded tells of the loosenings that the owner didn't ask hyp-policy for.
func describeEnded(ended []*policy.Rule, now cutoff.Seen, isEdit bool) (texts []string) {
	const stays = "Earlier rows stay on this machine unless you send them with `hyp-replay`."
	var others []string
	for _, rule := range ended {
		followsAnother := rule.Kind == policy.DrawsOnAll || rule.Kind == policy.SameName
		if rule.Kind == policy.Client && sorted.Has(now.Stored, rule.Name) {
			texts = append(texts, fmt.Sprintf(
				"Your org now manages %s, so its new rows sync in spite of your local-only entry. %s", rule.Name, stays))
		} else if !isEdit && !followsAnother {
			others = append(others, rule.Subject())
		}
	}
	if len(others) > 0 {
		texts = append(texts, fmt.Sprintf("The policy for %s was loosened outside hyp-policy. That counts from now. %s",
			shortList(sorted.Union(others)), stays))
	}
	return texts
}

func shortList(items []string) string {
	const most = 5
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

func describeNewOrg(isAnother bool) string {
	why := "This machine had left its org"
	if isAnother {
		why = "This is another org than the last one"
	}
	return why + ", so the org gets only rows from now on. `hyp-replay --all` can send it the rest."
}

// describeChanges returns a line of the log for each way in which two policies differ.
func describeChanges(before, now cutoff.Seen) (log []string) {
	if reflect.DeepEqual(before.Settings, now.Settings) && slices.Equal(before.Stored, now.Stored) {
		return nil
	}
	was, is := settingsInWords(before), settingsInWords(now)
	for _, key := range sorted.Union(sorted.Keys(was), sorted.Keys(is)) {
		if was[key] != is[key] {
			log = append(log, fmt.Sprintf("%s: %s -> %s", key, cmp.Or(was[key], "sync"), cmp.Or(is[key], "sync")))
		}
	}
	return log
}

func settingsInWords(seen cutoff.Seen) map[string]string {
	words := map[string]string{}
	set := func(noun string, names []string, state string) {
		for _, name := range names {
			words[noun+" "+name] = state
		}
	}
	set("client", seen.Stored, "inert")
	set("client", seen.Clients, "local-only")
	set("session", seen.Synced, "set to sync")
	set("session", seen.Sessions, "local-only")
	set("session", seen.Purged, "purged")
	set("session", seen.Recalled, "recalled")
	for _, mark := range seen.Marks {
		words["dir "+mark.Dir] = string(mark.Class)
		if mark.Class == policy.Full {
			words["dir "+mark.Dir] = "marked sync"
		}
	}
	if seen.Repos != nil {
		words["repositories"] = "only [" + strings.Join(seen.Repos, " ") + "]"
	}
	if seen.FolderAsk {
		words["unmarked folders"] = "ignore"
	}
	return words
}

func describeUpgradeRule(stored []string) string {
	const opening = "This machine is enrolled and had no client store"
	if len(stored) == 0 {
		return opening + ". Every source that it has is org-managed, so none is kept local."
	}
	return fmt.Sprintf("%s, so sources that your org doesn't manage stay local-only: %s. %s",
		opening, strings.Join(stored, ", "), "`hyp-policy client ID sync` changes that.")
}
