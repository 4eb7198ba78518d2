package capture_test

import (
	"errors"
	"testing"

	"hypkit/lib/privacy/capture"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
	"hypkit/test/fixture"
)

func open(t *testing.T, m *fixture.Machine) *capture.Policy {
	opened, err := capture.Open(t.Context(), m.State, false, fixture.Quiet)
	m.Check(err)
	return opened
}

func TestOnlyWorkUnderAnIgnoreMarkGoesUnrecorded(t *testing.T) {
	m := fixture.New(t)
	m.Edit(func(e *snapshot.Editor) {
		e.KeepDir("/scratch", policy.Ignore)
		e.KeepDir("/diary", policy.LocalOnly)
	})
	var notes sessions.Notes
	notes.Saw("worked", dirs.Place{Cwd: "/scratch/a"})
	notes.Link("worked", "its subagent")
	notes.Saw("touched", dirs.Place{Cwd: "/diary"})
	notes.Call("touched", "/diary", "Read", []byte(`{"path":"/scratch/a"}`))
	m.Check(open(t, m).Commit(t.Context(), &notes, func() error { return nil }))
	for session, want := range map[string]bool{"worked": true, "its subagent": true, "touched": false} {
		if got, err := open(t, m).IgnoresSession(session); got != want || err != nil {
			t.Errorf("%s: got %v, %v", session, got, err)
		}
	}
}

func TestWhatWithholdsRowsIsOnDiskBeforeTheyAre(t *testing.T) {
	m := fixture.New(t)
	m.Write("diary/.hypignore", "local-only")
	var notes sessions.Notes
	notes.Saw("s", dirs.Place{Cwd: m.Home + "/diary"})
	errKilled := errors.New("killed while publishing")
	if err := open(t, m).Commit(t.Context(), &notes, func() error { return errKilled }); !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	snap := snapshot.Inspect(t.Context(), m.State, snapshot.Counting)
	family, err := snap.Index.Family(policy.KeyOf("s"))
	if err != nil || len(family.Places) != 1 || len(snap.NewResolver().Memory().Dotfiles) != 1 {
		t.Errorf("got %+v, %v", family, err)
	}
}
