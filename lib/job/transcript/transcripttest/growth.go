package transcripttest

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hypkit/lib/cache/segment"
)

// Growing is a client's history, which a test writes a piece at a time.
type Growing interface {
	// Change writes some more of it, or does to it whatever else its client may do.
	Change(t *rapid.T)
	// Finish writes all that is left, and leaves it idle.
	Finish()
}

// CheckGrowth checks that however a history's growth is cut into runs, the rows are those of one run over
// the whole. Between changes, runs are stopped as by a kill, the cache is pruned, and the offsets are lost.
// newHistory must give the same history for the same seed, and write none of its messages yet.
func CheckGrowth(t *testing.T, client string, newHistory func(m *Machine, seed uint64) Growing) {
	rapid.Check(t, func(property *rapid.T) {
		seed := rapid.Uint64Range(1, 1000).Draw(property, "seed")
		rowsAfter := func(steps int) []string {
			w := &world{Machine: newMachine(t, property)}
			w.history = newHistory(w.Machine, seed)
			w.Add(client)
			for range steps {
				w.step(property)
			}
			return w.finish()
		}
		want := rowsAfter(0)
		compare(property, rowsAfter(30), want)
	})
}

func compare(t tester, inPieces, inOneRun []string) {
	t.Helper()
	if len(inOneRun) == 0 || !slices.Equal(inPieces, inOneRun) {
		t.Fatalf("%d rows, not %d\nonly in pieces %.3000q\nonly in one run %.3000q",
			len(inPieces), len(inOneRun), without(inPieces, inOneRun), without(inOneRun, inPieces))
	}
}

// world is a machine with a growing history.
type world struct {
	*Machine
	history Growing
	pruned  []string // the rows that have left the cache
}

func (w *world) step(t *rapid.T) {
	switch rapid.IntRange(0, 12).Draw(t, "action") {
	case 0:
		w.pruned = append(w.pruned, w.Rows()...)
		w.Prune()
	case 1:
		w.Must(os.RemoveAll(w.Importer.State.HypkitPath("import", "offsets")))
	case 2, 3, 4, 5:
		w.stopAt = rapid.IntRange(never, beforeOffsets).Draw(t, "stop")
		w.Importer.RoundSize = rapid.Int64Range(0, 60).Draw(t, "round")
		if _, err := w.Importer.Run(context.Background()); !errors.Is(err, errStopped) {
			w.Must(err)
		}
		w.stopAt = never
	default:
		w.history.Change(t)
	}
}

// Prune empties the cache.
func (m *Machine) Prune() {
	_, err := segment.Prune(context.Background(), segment.PruneRequest{
		State: m.Importer.State, Before: time.Now().AddDate(100, 0, 0),
		Pending: func(context.Context) (map[string]*roaring64.Bitmap, error) { return nil, nil },
	})
	m.Must(err)
}

var incidental = regexp.MustCompile(`"source_path_hash":"\w+"|,"_hyp_ingest_seq":"?\d+"?`)

// finish returns the rows that were ever recorded, less what depends on the machine.
func (w *world) finish() []string {
	w.history.Finish()
	w.Run()
	rows := append(w.Rows(), w.pruned...)
	alike := strings.NewReplacer(append([]string{w.Home, "~"}, w.SameSessions...)...)
	for i, row := range rows {
		rows[i] = alike.Replace(incidental.ReplaceAllString(row, ""))
	}
	slices.Sort(rows)
	return rows
}

// without returns the rows that are not among the sorted others, less their texts.
func without(rows, others []string) (only []string) {
	for _, row := range rows {
		if _, found := slices.BinarySearch(others, row); !found {
			only = append(only, strings.Replace(row, gjson.Get(row, "content_text").Raw, "...", 1))
		}
	}
	return only
}
