package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/watermark"
)

// addCutoffs leaves a cutoff for everything that the last policy withheld and this one doesn't. This
// is the only place where a loosening is handled, whoever made it and however.
func (l *loading) addCutoffs() {
	last := l.history.Last
	var ended []*policy.Rule
	if !reflect.DeepEqual(last.Settings, l.now.Settings) || l.edit.forgets() {
		before := policy.Compile(last.Settings, l.memory.Marks())
		ended = l.forget(before)
		ended = append(ended, before.Loosened(policy.Compile(l.now.Settings, l.memory.Marks()))...)
		l.announce(ended)
	}
	isAnotherOrg := last.Org.URL != "" && last.Org.Differs(l.now.Org)
	if isAnotherOrg {
		l.history.OrgMoves++
	}
	if isAnotherOrg || last.Left && !l.now.Left {
		ended = append(ended, &policy.Rule{Kind: policy.EarlierOrg})
		l.announceOrg(isAnotherOrg)
	}
	if last.Uncertain {
		ended = append(ended, &policy.Rule{Kind: policy.Everything})
	}
	if len(ended) > 0 {
		l.loosened = true
		l.history.Cutoffs = l.history.Cutoffs.With(l.taken.UnixMicro(), ended...)
		l.index.CutoffAt(l.taken.UnixMicro())
	}
}

// forget drops what `hyp-policy dir` was asked to, and returns the rules that held only by way of a
// symlink or a worktree that is now forgotten. Earlier cutoffs go on holding by way of it.
func (l *loading) forget(before *policy.Rules) (ended []*policy.Rule) {
	if !l.edit.forgets() {
		return nil
	}
	var aliases []dirs.Alias
	for _, dir := range l.edit.unset {
		aliases = append(aliases, l.memory.Forget(dir)...)
	}
	for _, dir := range l.edit.unlisted {
		l.memory.ForgetRename(dir)
	}
	l.resolver = dirs.NewResolver(l.memory, l.now.Marks)
	for _, dir := range l.edit.unset {
		l.resolver.Look(dir)
	}
	for _, alias := range aliases {
		if slices.Contains(l.memory.Spellings(alias.Path), alias.Target) {
			continue // it is still on disk
		}
		ended = append(ended, before.ByWayOf(alias.Path, alias.Target)...)
		for _, earlier := range l.history.Cutoffs {
			if moved := earlier.Respelled(alias.Target, alias.Path); moved != nil {
				l.history.Cutoffs = l.history.Cutoffs.With(earlier.At, moved)
			}
		}
	}
	return ended
}

// announce tells the owner of a loosening that they didn't ask hyp-policy for.
func (l *loading) announce(ended []*policy.Rule) {
	const stays = "Earlier rows stay on this machine unless you send them with `hyp-replay`."
	var others []string
	for _, rule := range ended {
		if rule.Kind == policy.Client && sorted.Has(l.now.Stored, rule.Name) {
			l.tell(fmt.Sprintf("Your org now manages %s, so its new rows sync in spite of your local-only entry. %s",
				rule.Name, stays))
		} else if l.edit == nil && rule.Kind != policy.DrawsOnAll && rule.Kind != policy.SameName {
			others = append(others, rule.Subject())
		}
	}
	if len(others) > 0 {
		l.tell(fmt.Sprintf("The policy for %s was loosened outside hyp-policy. That counts from now. %s",
			shortList(sorted.Union(others)), stays))
	}
}

func shortList(items []string) string {
	const most = 5
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

func (l *loading) announceOrg(isAnother bool) {
	why := "This machine had left its org"
	if isAnother {
		why = "This is another org than the last one"
	}
	l.tell(why + ", so the org gets only rows from now on. `hyp-replay --all` can send it the rest.")
}

// tell gives a notice. Unless hyp-policy is the cause, it is urgent, and status shows it for a week.
func (l *loading) tell(text string) {
	isFromOutside := l.edit == nil
	l.notices = append(l.notices, policy.Notice{Text: text, Urgent: isFromOutside && l.mode.writes()})
	if isFromOutside {
		loosening := cutoff.Loosening{Time: l.taken.UTC(), Text: text}
		l.history.OutsideLoosenings = append(l.history.RecentOutsideLoosenings(), loosening)
	}
}

// passedRows says that HypAware's exporter has passed a partition's rows up to a number.
type passedRows struct {
	key       string // of the watermark in the history
	partition string
	upTo      uint64
}

// readWatermarks runs before the index reads the cache, which then has seen every row that they pass.
func (l *loading) readWatermarks() (passed []passedRows) {
	l.watermarkErrs = map[string]error{}
	sets, listErr := watermark.All(l.machine, l.history.ID)
	for _, partition := range l.listing.Partitions {
		if partition.Own {
			continue
		}
		l.watermarkErrs[partition.Name] = listErr
		for _, set := range sets {
			mark, err := set.Read(partition)
			if err != nil {
				l.watermarkErrs[partition.Name] = err
			} else if mark.LastByHypAware != nil {
				passed = append(passed, passedRows{set.Sink + " " + partition.Name, partition.Name, *mark.LastByHypAware})
			}
		}
		if l.startsFromNow(partition.Dataset, sets) {
			passed = append(passed, passedRows{"start " + partition.Name, partition.Name, math.MaxUint64})
		}
	}
	return passed
}

// startsFromNow reports whether this is an open dataset that HypAware, while it was the exporter, never
// began to send, and hypkit has yet to take over.
func (l *loading) startsFromNow(dataset *catalog.Dataset, sets []*watermark.Set) bool {
	if !dataset.Open {
		return false
	}
	if shared := watermark.Shared(l.machine, l.history.ID); shared != nil {
		cursor := l.CursorPath(enrol.Destination{Name: enrol.Central, URL: l.machine.URL})
		return !shared.HasAny(dataset.Name) && !statefile.Exists(cursor)
	}
	hasBegun := slices.ContainsFunc(sets, func(set *watermark.Set) bool { return set.HasAny(dataset.Name) })
	return len(sets) > 0 && !hasBegun && !hasExported(l.state) // `hyp leave` left those
}

// addWatermarkCutoffs leaves a cutoff for each value that HypAware has given a watermark since the last look.
func (l *loading) addWatermarkCutoffs(all []passedRows) {
	for _, passed := range all {
		if last, known := l.history.Watermarks[passed.key]; known && last == passed.upTo {
			continue
		}
		seen := map[string]uint64{}
		maps.Copy(seen, l.history.Watermarks)
		seen[passed.key] = passed.upTo
		l.history.Watermarks = seen
		rule := &policy.Rule{Kind: policy.PassedByHypAware, Partition: passed.partition, UpTo: passed.upTo}
		l.history.Cutoffs = l.history.Cutoffs.With(l.taken.UnixMicro(), rule)
		l.index.CutoffAt(l.taken.UnixMicro())
	}
}

// describeChanges appends a line of the log for each way in which two policies differ.
func describeChanges(before, now cutoff.Seen, log []string) []string {
	if reflect.DeepEqual(before.Settings, now.Settings) && slices.Equal(before.Stored, now.Stored) {
		return log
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
