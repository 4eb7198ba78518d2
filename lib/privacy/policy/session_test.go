package policy_test

import (
	"testing"

	"hypkit/lib/privacy/policy"
)

// sessionIn returns a session that has worked in the directories.
func sessionIn(id string, cwds ...string) *policy.Session {
	session := &policy.Session{Keys: []policy.SessionKey{policy.KeyOf(id)}, Cwds: cwds, Homes: []string{"/home/dev"}}
	for _, cwd := range cwds {
		session.Dirs = append(session.Dirs, policy.Dir{Path: cwd})
	}
	return session
}

func touching(dir policy.Dir) *policy.Session {
	session := sessionIn("s", "/home/dev/work")
	session.Dirs = append(session.Dirs, dir)
	return session
}

func drawingOn(source *policy.Session) *policy.Session {
	session := sessionIn("drawer", "/home/dev/work")
	session.Sources = []policy.Source{{Session: source, Link: "was handed the plan of session s"}}
	return session
}

func edited(session *policy.Session, edit func(*policy.Session)) *policy.Session {
	edit(session)
	return session
}

func TestWhatWithholdsAWholeSession(t *testing.T) {
	homeButWork := marks(local("/home/dev"), synced("/home/dev/work"))
	onlyAcme := policy.Settings{Repos: []string{"git.example.com/acme"}}
	driven := edited(sessionIn("s"), func(s *policy.Session) { s.Clients = []string{"claude", "opencode"} })
	strayed := edited(sessionIn("s"), func(s *policy.Session) {
		s.Repos = []policy.Work{{Cwd: "/api", Repo: "git.example.com/acme/api"}, {Cwd: "/d", Repo: "git.example.com/me/d"}}
	})
	reviewer := edited(sessionIn("s"), func(s *policy.Session) { s.DrawsOnAll = "hyp-status sessions" })
	circle := sessionIn("s")
	circle.Sources = drawingOn(drawingOn(circle)).Sources
	worktree := policy.Dir{Path: "/home/dev/trees/api", InCheckouts: []string{"/home/dev/work/api"}}
	for _, c := range []struct {
		name     string
		settings policy.Settings
		session  *policy.Session
		want     policy.Reason
	}{
		{"a file under a mark", marks(local("/hr")), touching(policy.Dir{Path: "/hr/pay.md"}), policy.Directory},
		{"a tool's file, and the home is marked", homeButWork,
			touching(policy.Dir{Path: "/home/dev/.gitconfig", IsIncidental: true}), policy.None},
		{"a tool's file, and its folder is marked", marks(local("/home/dev/.ssh")),
			touching(policy.Dir{Path: "/home/dev/.ssh/config", IsIncidental: true}), policy.Directory},
		{"a worktree of an excepted checkout", homeButWork, touching(worktree), policy.None},
		{"the same under a mark of its own", marks(local("/home/dev/trees"), synced("/home/dev/work")),
			touching(worktree), policy.Directory},

		{"either client's opt-out", clients("opencode"), driven, policy.Client},
		{"a third client's", clients("codex"), driven, policy.None},
		{"it also worked outside sync_repos", onlyAcme, strayed, policy.Repository},

		{"its source is marked", policy.Settings{Sessions: []string{"s"}}, drawingOn(sessionIn("s")), policy.LocalSession},
		{"its source's source is", marks(local("/hr")), drawingOn(drawingOn(sessionIn("s", "/hr"))), policy.Directory},
		{"its source's client is", clients("opencode"), drawingOn(driven), policy.Client},
		{"its source is in no repository", onlyAcme, drawingOn(sessionIn("s", "/notes")), policy.Repository},
		{"sessions that draw on each other", clients("codex"), circle, policy.None},

		{"it may have seen any, and nothing is marked", policy.Settings{}, reviewer, policy.None},
		{"the same, and something is", clients("codex"), reviewer, policy.DrawsOnAll},
		{"the same, set to sync", policy.Settings{Clients: []string{"codex"}, Synced: []string{"s"}}, reviewer, policy.None},
	} {
		matches := policy.Compile(c.settings, policy.DiskMarks{}).CoveringSession(c.session)
		if got := policy.Judge(matches); got.Reason != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Reason, c.want)
		}
	}
}

func TestADirectoryThatIsNotHereGoesByItsName(t *testing.T) {
	disk := policy.DiskMarks{Names: map[string]bool{"/home/dev/notes": false, "/home/dev/diary": true, "/was": false}}
	settings := marks(local("/home/dev/diary"), local("/home/dev/notes"), synced("/vouched"))
	rules := policy.Compile(settings, disk)
	for _, c := range []struct {
		cwd, element string
		isWithheld   bool
	}{
		{"/workspaces/notes", "notes", true},
		{`C:\Notes`, "Notes", true},
		{"/tmp/diary-raise", "diary", true},
		{"/tmp/diary-raise", "diary-raise", true},
		{"/tmp/notes-app", "notes-app", false}, // only a checkout's name takes a suffix
		{"/tmp/diaryland", "diaryland", false},
		{"/tmp/was", "was", false}, // no longer marked
		{"/vouched/notes", "notes", false},
	} {
		session := &policy.Session{Unplaced: []policy.Unplaced{{Cwd: c.cwd, Elements: []string{c.element}}}}
		if got := len(rules.CoveringSession(session)) > 0; got != c.isWithheld {
			t.Errorf("%s: withheld is %v", c.cwd, got)
		}
	}
}
