package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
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

func TestAges(t *testing.T) {
	for text, want := range map[string]time.Duration{"0s": 0, "90m": 90 * time.Minute, "12h": 12 * time.Hour, "30d": 720 * time.Hour, "2w": 336 * time.Hour} {
		if got, err := ParseAge(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "-1d", "1.5d", "6M", "1y", "999999999w"} {
		if _, err := ParseAge(text); fault.ExitOf(err) != fault.ExitUsage {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
