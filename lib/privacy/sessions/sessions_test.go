package sessions_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
	"hypkit/scripts/fakehome"
	"hypkit/test/fixture"
)

func sessionOf(m *fixture.Machine, id string) *policy.Session {
	snap := m.Snapshot()
	survey := snap.Index.NewSurvey(snap.NewResolver())
	m.Check(survey.Look(policy.KeyOf(id)))
	survey.Finish()
	session, err := survey.Session(policy.KeyOf(id))
	m.Check(err)
	return session
}

func hasTouched(session *policy.Session, path string) bool {
	return slices.ContainsFunc(session.Dirs, func(dir policy.Dir) bool { return dir.Path == path })
}

func calls(session, cwd, command string) fakehome.Row {
	return fakehome.Row{
		"session_id": session, "cwd": cwd, "tool_call_id": "call", "tool_args": map[string]any{"command": command},
	}
}

func TestAFamilySharesAllThatItsMembersTouched(t *testing.T) {
	m := fixture.New(t)
	m.Add(
		calls("parent", "/work", "cat /diary/today.md"),
		fakehome.Row{"session_id": "parent", "message_id": "shared"},
		fakehome.Row{"session_id": "fork", "message_id": "shared"},
		fakehome.Row{"session_id": "subagent", "parent_thread_id": "fork"},
		fakehome.Row{"session_id": "stranger", "cwd": "/work"},
	)
	for id, want := range map[string]bool{"parent": true, "fork": true, "subagent": true, "stranger": false} {
		if hasTouched(sessionOf(m, id), "/diary/today.md") != want {
			t.Errorf("%s: want %v", id, want)
		}
	}
}

func TestWhatWasTouchedOutlivesItsRows(t *testing.T) {
	m := fixture.New(t)
	m.Add(calls("s", "/work", "cat /diary/today.md"))
	m.Snapshot()
	m.Check(os.RemoveAll(m.State.Path("cache")))
	if !hasTouched(sessionOf(m, "s"), "/diary/today.md") {
		t.Error("it was forgotten")
	}
}

func TestANameInAResultIsRelativeToItsCallOrInADiffToTheCheckout(t *testing.T) {
	m := fixture.New(t)
	m.Write("repo/.git/config", "")
	m.Write("repo/src/a.go", "")
	m.Add(calls("s", m.Home+"/repo", "cd src && git diff && grep -r x ."))
	m.Snapshot()
	const result = "--- a/hr/pay.md\n+++ b/hr/pay.md\n@@\n+x\nb.go:1:x"
	m.Add(fakehome.Row{"session_id": "s", "cwd": m.Home + "/repo", "tool_result_for": "call", "content_text": result})
	session := sessionOf(m, "s")
	for path, want := range map[string]bool{"/repo/hr/pay.md": true, "/repo/src/b.go": true, "/repo/b.go": false} {
		if hasTouched(session, m.Home+path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestRowsAreReadAgainUnderOtherRules(t *testing.T) {
	m := fixture.New(t)
	m.Add(calls("s", "/work", "cat /diary/today.md"))
	m.Snapshot()
	var file map[string]any
	text, err := os.ReadFile(sessions.Path(m.State))
	m.Check(errors.Join(err, json.Unmarshal(text, &file)))
	file["facts"] = map[string]any{} // as if those rules had found nothing
	file["rules"] = "earlier"
	m.Check(statefile.Save(sessions.Path(m.State), file))
	if !hasTouched(sessionOf(m, "s"), "/diary/today.md") {
		t.Error("the cache was not read again")
	}
}

func TestARowThatIsDatedAheadGoesByWhenItWasFirstSeen(t *testing.T) {
	m := fixture.New(t)
	m.Add(fakehome.Row{"message_created_at": time.Now().AddDate(1, 0, 0)})
	first := m.Snapshot()
	later := m.Snapshot()
	var date int64
	m.Check(later.Listing.Partitions[0].Visit(t.Context(), func(row *cache.Row) { date, _ = later.Index.DateOf(row) }))
	if date != first.Taken.UnixMicro() {
		t.Errorf("it goes by %v", time.UnixMicro(date))
	}
}
