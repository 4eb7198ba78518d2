package upgrade_test

import (
	"errors"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
	"hypkit/test/fixture"
)

func TestAPeriodOfVersion1BecomesACutoffAtItsEnd(t *testing.T) {
	m := fixture.New(t)
	const old = `{"version":1,"id":"h","last":{},"periods":[{"clients":["codex"],"end":200}]}`
	path := m.Write("hypaware/hypkit/history.json", old)
	for _, open := range []func() *snapshot.Snapshot{
		func() *snapshot.Snapshot { return snapshot.Inspect(t.Context(), m.State, snapshot.Counting) },
		m.Snapshot, m.Snapshot,
	} {
		snap := open()
		if cutoffs := snap.History.Cutoffs; snap.Damage != nil || len(cutoffs) != 1 || cutoffs[0].At != 200 {
			t.Errorf("got %+v, %v", cutoffs, snap.Damage)
		}
	}
	if text, err := os.ReadFile(path); gjson.GetBytes(text, "version").Int() != cutoff.HistoryVersion {
		t.Errorf("the file is %s, %v", text, err)
	}
}

func TestAMarkedDirectoryIsStillFollowedUnderAnotherDeviceNumber(t *testing.T) {
	m := fixture.New(t)
	m.Write("diary/today.md", "")
	identity := dirs.IdentityOf(m.Home + "/diary")
	if identity == "" {
		t.Skip("this file system has no birth times")
	}
	m.Edit(func(e *snapshot.Editor) { e.KeepDir(m.Home+"/diary", policy.LocalOnly) })
	old := dirs.NewMemory()
	old.Version = statefile.V1
	old.Identities["999:9 "+identity] = m.Home + "/diary"
	m.Check(errors.Join(old.Save(m.State), os.Rename(m.Home+"/diary", m.Home+"/notes")))
	if !m.Snapshot().NewResolver().Govern(m.Home + "/notes").Class.Withholds() {
		t.Error("the rename lost the mark")
	}
}
