package snapshot_test

import (
	"errors"
	"os"
	"testing"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
	"hypkit/scripts/fakehome"
	"hypkit/test/fixture"
)

func TestAnyLooseningLeavesACutoffAndNoTighteningDoes(t *testing.T) {
	m := fixture.New(t)
	m.KeepLocal("codex")
	if snap := m.Snapshot(); snap.HasLoosened || len(snap.History.Cutoffs) > 0 {
		t.Errorf("an opt-out left %+v", snap.History.Cutoffs)
	}
	m.KeepLocal() // by hand
	snap := m.Snapshot()
	if first := snap.History.Cutoffs[0]; first.Name != "codex" || first.At != snap.Taken.UnixMicro() {
		t.Errorf("an opt-in left %+v", snap.History.Cutoffs)
	}
	if len(snap.Notices) != 1 || !snap.Notices[0].Urgent {
		t.Errorf("the owner is told %+v", snap.Notices)
	}
	if m.Snapshot().HasLoosened {
		t.Error("it was counted twice")
	}
}

func TestAReadingCommandComesToTheSameCutoffsAndSavesNone(t *testing.T) {
	m := fixture.New(t)
	m.KeepLocal("codex")
	m.Snapshot()
	m.KeepLocal()
	for range 2 {
		if !snapshot.Inspect(t.Context(), m.State, snapshot.Previewing).HasLoosened {
			t.Error("the loosening was missed, or saved")
		}
	}
}

func TestAFileThatHasVanishedIsDamage(t *testing.T) {
	for _, name := range []string{
		"usage-policy/client-sync.json", "usage-policy/local-only.json", "hypkit/session-marks.json",
		"hypkit/history.json", "hypkit/directories.json", "hypkit/sessions.json",
	} {
		m := fixture.New(t)
		m.Edit(func(e *snapshot.Editor) {
			e.SetClient("codex", true)
			e.SetSession("s", true)
			e.KeepDir("/diary", policy.LocalOnly)
		})
		m.Check(statefile.Discard(m.State.Path(name)))
		if _, err := snapshot.Open(t.Context(), m.State, snapshot.Writing, fixture.Quiet); !statefile.IsDamage(err) {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestASnapshotIsStaleOnceOneOfItsSessionsIsFoundToBeWithheld(t *testing.T) {
	m := fixture.New(t)
	m.Add(fakehome.Row{"session_id": "s", "cwd": "/work"})
	exporting := m.Edit(func(e *snapshot.Editor) { e.KeepDir("/diary", policy.LocalOnly) })
	m.Add(fakehome.Row{"session_id": "s", "cwd": "/work", "tool_args": map[string]any{"path": "README.md"}})
	if m.Snapshot(); exporting.Stale() {
		t.Error("a harmless call made it stale")
	}
	m.Add(fakehome.Row{"session_id": "s", "cwd": "/work", "tool_args": map[string]any{"path": "/diary/today.md"}})
	if m.Snapshot(); !exporting.Stale() {
		t.Error("an export would go on sending the session")
	}
}

func TestFindsLastOnceTheyAreSaved(t *testing.T) {
	m := fixture.New(t)
	snap := m.Snapshot()
	dotfile := m.Write("diary/.hypignore", "")
	disk := snap.NewResolver()
	disk.Look(m.Home + "/diary")
	after, err := snapshot.SaveFinds(t.Context(), snap, disk)
	m.Check(errors.Join(err, os.Remove(dotfile)))
	for _, later := range []*snapshot.Snapshot{after, m.Snapshot()} {
		if later.NewResolver().Govern(m.Home+"/diary").Class != policy.Ignore {
			t.Error("the mark was forgotten")
		}
	}
}
