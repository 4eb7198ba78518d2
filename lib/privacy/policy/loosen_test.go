package policy_test

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hypkit/lib/privacy/policy"
)

var (
	someDirs  = []string{"/", "/a", "/a/b", "/a/b/c", "/a/d", "/e"}
	someRepos = []string{"h/acme", "h/acme/api", "h/me"}
)

func subsetOf(t *rapid.T, all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(string) bool { return rapid.Bool().Draw(t, "drop") })
}

func anyRules(t *rapid.T) *policy.Rules {
	settings := policy.Settings{
		Clients: subsetOf(t, []string{"claude", "codex"}), Sessions: subsetOf(t, []string{"s"}),
		FolderAsk: rapid.IntRange(0, 3).Draw(t, "ask") == 3,
	}
	if rapid.Bool().Draw(t, "has sync_repos") {
		settings.Repos = subsetOf(t, someRepos)
	}
	for _, dir := range subsetOf(t, someDirs) {
		class := rapid.SampledFrom([]policy.Class{policy.Full, policy.LocalOnly, policy.Ignore}).Draw(t, "class")
		settings.Marks = append(settings.Marks, policy.Mark{Dir: dir, Class: class})
	}
	return policy.Compile(settings, policy.DiskMarks{})
}

func everyExample() (all []example) {
	for _, client := range []string{"", "claude", "codex"} {
		for _, cwd := range someDirs {
			for _, remote := range []string{"", "https://h/acme/api", "https://h/acme/web", "https://h/me/diary"} {
				all = append(all, example{client: client, cwd: cwd, remotes: []string{remote}})
			}
		}
	}
	return all
}

// Promise 1 rests on this: the rules that become cutoffs cover every row that a change lets out, and
// no row that could leave before.
func TestLoosenedCoversWhatAChangeLetsOut(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		before, after := anyRules(t), anyRules(t)
		loosened := policy.NewRules(before.Loosened(after), false)
		for _, row := range everyExample() {
			wasWithheld := len(row.matches(before)) > 0
			isWithheld := len(row.matches(after)) > 0
			isCovered := len(row.matches(loosened)) > 0
			if wasWithheld && !isWithheld && !isCovered {
				t.Fatalf("%+v is let out with no cutoff", row)
			}
			if isCovered && !wasWithheld {
				t.Fatalf("%+v gets a cutoff, though it could leave", row)
			}
		}
		if again := before.Loosened(before); len(again) > 0 {
			t.Fatalf("no change counts as loosening %+v", again[0])
		}
	})
}
