package policy_test

import (
	"cmp"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/privacy/policy"
)

// example is a row of the session "s".
type example struct {
	dataset, client, source, cwd string
	remotes                      []string
	alsoIn                       string // another directory of its session
}

func (e example) matches(rules *policy.Rules) []policy.Match {
	dataset, _ := catalog.Lookup(cmp.Or(e.dataset, catalog.Messages))
	session := sessionIn("s", e.cwd, e.alsoIn)
	row := policy.Row{
		Dataset: dataset, Client: e.client, Source: cmp.Or(e.source, e.client), Cwd: e.cwd, Remotes: e.remotes,
	}
	return append(rules.CoveringSession(session), rules.CoveringRow(row)...)
}

func local(dir string) policy.Mark  { return policy.Mark{Dir: dir, Class: policy.LocalOnly} }
func synced(dir string) policy.Mark { return policy.Mark{Dir: dir, Class: policy.Full} }

func marks(all ...policy.Mark) policy.Settings { return policy.Settings{Marks: all} }
func clients(ids ...string) policy.Settings    { return policy.Settings{Clients: ids} }

func TestVerdict(t *testing.T) {
	const ours, theirs = "git@git.example.com:Acme/api.git", "https://git.example.com/me/diary"
	onlyAcme := policy.Settings{Repos: []string{"git.example.com/acme"}, Marks: []policy.Mark{synced("/notes")}}
	asks := policy.Settings{FolderAsk: true, Marks: []policy.Mark{synced("/work")}}
	desktop := example{client: "claude", source: "claude-desktop"}
	for _, c := range []struct {
		name     string
		settings policy.Settings
		row      example
		want     policy.Reason
	}{
		{"nothing is set", policy.Settings{}, example{client: "claude", cwd: "/work"}, policy.None},

		{"a local-only session", policy.Settings{Sessions: []string{"s"}}, example{}, policy.LocalSession},
		{"a recalled session", policy.Settings{Recalled: []string{"s"}}, example{}, policy.Recalled},
		{"a purged session", policy.Settings{Purged: []string{"s"}}, example{}, policy.Purged},
		{"a session as it may be typed", policy.Settings{Sessions: []string{"S "}}, example{}, policy.LocalSession},
		{"another session", policy.Settings{Sessions: []string{"s2"}}, example{}, policy.None},

		{"a dataset of a local-only owner", clients("claude"), example{dataset: "claude_telemetry_events"}, policy.Owner},
		{"a dataset of another owner", clients("codex"), example{dataset: "claude_telemetry_events"}, policy.None},

		{"under a mark", marks(local("/a")), example{cwd: "/a/b"}, policy.Directory},
		{"beside a mark", marks(local("/a")), example{cwd: "/ab"}, policy.None},
		{"its session was under a mark", marks(local("/a")), example{cwd: "/work", alsoIn: "/a"}, policy.Directory},
		{"under an exception", marks(local("/a"), synced("/a/b")), example{cwd: "/a/b/c"}, policy.None},
		{"a mark under an exception", marks(synced("/a"), local("/a/b")), example{cwd: "/a/b"}, policy.Directory},
		{"another Unicode form", marks(local("/caf\u00e9")), example{cwd: "/cafe\u0301"}, policy.Directory},
		{"no directory", marks(local("/")), example{client: "claude"}, policy.None},

		{"in sync_repos", onlyAcme, example{cwd: "/work", remotes: []string{ours}}, policy.None},
		{"outside sync_repos", onlyAcme, example{cwd: "/work", remotes: []string{theirs}}, policy.Repository},
		{"in no repository", onlyAcme, example{cwd: "/work", remotes: []string{""}}, policy.Repository},
		{"in and outside", onlyAcme, example{cwd: "/work", remotes: []string{ours, theirs}}, policy.Repository},
		{"an exception lifts sync_repos", onlyAcme, example{cwd: "/notes", remotes: []string{theirs}}, policy.None},
		{"an empty sync_repos", policy.Settings{Repos: []string{}}, example{remotes: []string{ours}}, policy.Repository},

		{"no client, and an owner is local-only", clients("raw-openai"), example{}, policy.Unattributed},
		{"a local-only client", clients("codex"), example{client: "codex"}, policy.Client},
		{"another client", clients("codex"), example{client: "claude"}, policy.None},
		{"Desktop by entrypoint", clients("claude-desktop"), desktop, policy.Client},
		{"Desktop goes with claude too", clients("claude"), desktop, policy.Client},

		{"the folder ask, and no mark", asks, example{cwd: "/new"}, policy.FolderAsk},
		{"the folder ask, and a mark", asks, example{cwd: "/work/api"}, policy.None},
		{"the folder ask, and its session left the mark", asks, example{cwd: "/work", alsoIn: "/new"}, policy.FolderAsk},
		{"the folder ask, and no directory", asks, example{}, policy.None},
	} {
		rules := policy.Compile(c.settings, policy.DiskMarks{})
		if got := policy.Judge(c.row.matches(rules)); got.Reason != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Reason, c.want)
		}
	}
}

func TestWhatTheDiskAddsOnlyWithholds(t *testing.T) {
	linked := func(path string) []string { return map[string][]string{"/link": {"/real"}}[path] }
	dotfile := map[string]policy.Class{"/a": policy.LocalOnly}
	for _, c := range []struct {
		name     string
		settings policy.Settings
		disk     policy.DiskMarks
		cwd      string
	}{
		{"the list can't overrule a dotfile", marks(synced("/a/b")), policy.DiskMarks{Dotfiles: dotfile}, "/a/b"},
		{"a renamed directory", marks(local("/old")), policy.DiskMarks{Renamed: dotfile}, "/a/b"},
		{"a mark's target", marks(local("/link")), policy.DiskMarks{Targets: linked}, "/real/sub"},
		{"an exception's target", marks(local("/real"), synced("/link")), policy.DiskMarks{Targets: linked}, "/real"},
		{"another letter case", marks(local("/Diary")), policy.DiskMarks{FoldCase: true}, "/diary"},
		{"an exception in another case", marks(local("/a"), synced("/a/B")), policy.DiskMarks{FoldCase: true}, "/a/b"},
	} {
		verdict := policy.Judge(example{cwd: c.cwd}.matches(policy.Compile(c.settings, c.disk)))
		if verdict.Reason != policy.Directory {
			t.Errorf("%s: got %q", c.name, verdict.Reason)
		}
	}
}
