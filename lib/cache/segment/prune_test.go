package segment

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
)

func oldPart(id string) string {
	return fmt.Sprintf("{\"part_id\":%q,\"message_created_at\":\"2001-01-01T00:00:00Z\"}\n", id)
}

func (m *machine) prune(age time.Duration, dryRun bool, pending ...uint64) (PruneResult, error) {
	return Prune(m.Context(), PruneRequest{
		State: m.state, Before: time.Now().Add(-age), DryRun: dryRun,
		Pending: func(context.Context) (map[string]*roaring64.Bitmap, error) {
			return map[string]*roaring64.Bitmap{m.dataset: roaring64.BitmapOf(pending...)}, m.refusal
		},
	})
}

func TestPruneKeepsPendingAndRecentRowsWithTheirNumbers(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(oldPart("whole segment"))
	m.ingest(oldPart("sent") + oldPart("pending") + parts(1, 1))
	numbers := m.numbers()
	for _, dryRun := range []bool{true, false} {
		m.equal(m.numbers(), numbers)
		result, err := m.prune(time.Hour, dryRun, numbers["pending"])
		m.must(err)
		m.equal(result, PruneResult{Removed: 2, Pending: 1, Recent: 1, DryRun: dryRun})
	}
	m.equal(m.numbers(), map[string]uint64{"pending": numbers["pending"], "1": numbers["1"]})
	m.equal(m.ingest(oldPart("sent")+oldPart("pending")).Rows, 1)
}

func TestPrunedPartsCanBeKeptOut(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	for _, id := range []string{"a", "b"} {
		m.ingest(oldPart(id))
		_, err := m.prune(time.Hour, false)
		m.must(err)
	}
	_, err := m.commit(oldPart("a")+oldPart("b")+oldPart("c"), false, CommitOptions{DropPruned: true})
	m.must(err)
	m.equal(m.column("part_id"), `["c"]`)
}

func TestPruneDoesNotUncoverSupersededRows(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(oldPart("a") + parts(1, 1))
	original := m.segments()[0].Path
	data, err := os.ReadFile(original)
	m.must(err)
	_, err = m.prune(time.Hour, false)
	m.must(err)
	m.must(os.WriteFile(original, data, 0o600)) // as a kill before the clean-up leaves it
	_, err = m.prune(0, false)
	m.must(err)
	m.equal(len(m.segments()), 0)
}

func TestPruneRemovesNothingIfPendingRowsAreUnknown(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(oldPart("a"))
	m.refusal = errors.New("damaged cursor")
	_, err := m.prune(0, false)
	m.equal([]any{errors.Is(err, m.refusal), len(m.numbers())}, "[true 1]")
}

func TestPruneOfOneDatasetLeavesTheOthers(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(oldPart("a"))
	_, err := Prune(t.Context(), PruneRequest{State: m.state, Dataset: "evals", Before: time.Now()})
	m.equal([]any{err, len(m.numbers())}, "[<nil> 1]")
}
