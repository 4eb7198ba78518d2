package seam_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
	"hypkit/scripts/fakehome"
	"hypkit/test/fixture"
)

func classify(t *testing.T, snap *snapshot.Snapshot, purpose seam.Purpose) *seam.Classification {
	t.Helper()
	all, err := seam.Classify(t.Context(), snap, seam.Query{Purpose: purpose, Partitions: snap.Listing.Partitions})
	if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

// encodeAll asks for every row, whatever its verdict, and returns the part_ids of those that it gets.
func encodeAll(t *testing.T, rows *seam.Classification) (ids string, err error) {
	err = rows.Encode(t.Context(), rows.All, seam.Output{Serial: true, Batch: func(batch *seam.Batch) error {
		for _, line := range batch.Lines() {
			ids += gjson.GetBytes(line, "part_id").Str
		}
		return nil
	}})
	return ids, err
}

func TestARowThatIsAskedForByMistakeIsStillWithheld(t *testing.T) {
	m := fixture.New(t)
	m.Capture("claude", "ab", 1)
	m.Capture("codex", "cd", 3)
	m.KeepLocal("codex")
	if ids, err := encodeAll(t, classify(t, m.Snapshot(), seam.ToOrg)); ids != "ab" || err != nil {
		t.Errorf("got %q, %v", ids, err)
	}
}

func TestACutoffBindsAnExportAndNotAReplay(t *testing.T) {
	m := fixture.New(t)
	m.KeepLocal("codex")
	m.Capture("codex", "a", 1)
	m.Snapshot()
	m.KeepLocal()
	m.Snapshot()
	time.Sleep(2 * time.Millisecond)
	m.Capture("codex", "b", 2)
	for purpose, want := range map[seam.Purpose]string{seam.ToOrg: "b", seam.ToStore: "b", seam.ForReplay: "ab"} {
		if ids, err := encodeAll(t, classify(t, m.Snapshot(), purpose)); ids != want || err != nil {
			t.Errorf("for purpose %d: got %q, %v", purpose, ids, err)
		}
	}
}

func TestASummaryOrAPlanIsAsOldAsWhatItSumsUp(t *testing.T) {
	m := fixture.New(t)
	m.KeepLocal("claude")
	m.Add(fakehome.Row{"session_id": "old", "part_id": "a"})
	m.Snapshot()
	m.KeepLocal()
	m.Snapshot()
	time.Sleep(2 * time.Millisecond)
	const plan = "Implement the following plan:\n\nx\n\nread the full transcript at: /t/old.jsonl"
	m.Add(
		fakehome.Row{"session_id": "old", "part_id": "b", "is_compact_summary": true},
		fakehome.Row{"session_id": "old", "part_id": "c"},
		fakehome.Row{"session_id": "new", "part_id": "d", "role": "user", "content_text": plan},
		fakehome.Row{"session_id": "new", "part_id": "e"},
		fakehome.Row{"session_id": "other", "part_id": "f", "is_compact_summary": true},
	)
	if ids, err := encodeAll(t, classify(t, m.Snapshot(), seam.ToOrg)); ids != "cef" || err != nil {
		t.Errorf("got %q, %v", ids, err)
	}
}

func TestNoBatchIsMadeByDamagedPolicy(t *testing.T) {
	m := fixture.New(t)
	m.Capture("claude", "ab", 1)
	m.Snapshot()
	m.Write("hypaware/usage-policy/client-sync.json", "{")
	snap := snapshot.Inspect(t.Context(), m.State, snapshot.Previewing)
	if ids, err := encodeAll(t, classify(t, snap, seam.ToOrg)); ids != "" || !statefile.IsDamage(err) {
		t.Errorf("got %q, %v", ids, err)
	}
}

func TestABatchIsStaleOnceThePolicyChanges(t *testing.T) {
	m := fixture.New(t)
	m.Capture("claude", "a", 1)
	rows := classify(t, m.Snapshot(), seam.ToOrg)
	var before, after error
	m.Check(rows.Encode(t.Context(), rows.All, seam.Output{Batch: func(batch *seam.Batch) error {
		before = batch.Check()
		m.KeepLocal("claude")
		after = batch.Check()
		return nil
	}}))
	if before != nil || !errors.Is(after, seam.ErrStale) {
		t.Errorf("got %v, and then %v", before, after)
	}
}

func TestClassifyingChangesNeitherTheSnapshotNorAFile(t *testing.T) {
	m := fixture.New(t)
	m.Write("work/file", "")
	m.Add(fakehome.Row{"session_id": "s", "cwd": m.Home + "/work"})
	m.Snapshot()
	snap := snapshot.Inspect(t.Context(), m.State, snapshot.Previewing)
	m.Write("work/.hypignore", "")
	if !classify(t, snap, seam.ToOrg).MayLeave().IsEmpty() {
		t.Error("a new .hypignore was missed")
	}
	stored, _, err := dirs.Load(m.State)
	if len(stored.Dotfiles)+len(snap.NewResolver().Memory().Dotfiles) > 0 || err != nil {
		t.Errorf("it was remembered: %v", err)
	}
}

func TestAMarkReachesRelativesAmongMoreSessionsThanAreKeptInMemory(t *testing.T) {
	m := fixture.New(t)
	m.Write("diary/.hypignore", "local-only")
	rows := []fakehome.Row{
		{"session_id": "fork", "message_id": "shared", "part_id": "f"},
		{"session_id": "reader", "tool_args": map[string]any{"path": "/t/private.jsonl"}, "part_id": "r"},
	}
	const strangers = 2000
	for i := range strangers {
		rows = append(rows, fakehome.Row{"session_id": fmt.Sprint("stranger-", i), "part_id": "s"})
	}
	m.Add(append(rows, fakehome.Row{"session_id": "private", "message_id": "shared", "cwd": m.Home + "/diary"})...)
	ids, err := encodeAll(t, classify(t, m.Snapshot(), seam.ToOrg))
	if ids != strings.Repeat("s", strangers) || err != nil {
		t.Errorf("%d rows left, of which these were not strangers': %q, %v", len(ids), strings.Trim(ids, "s"), err)
	}
}
