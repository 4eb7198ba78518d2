package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
)

// This file keeps a log of the batches that the org has acknowledged, so that they can be sent again if its
// server is restored from a backup. A tick only appends to it, and it is read only then.

// keptFor is how long a batch stays in the log.
const keptFor = 90 * 24 * time.Hour

// SentBatch is a batch that the org has acknowledged.
type SentBatch struct {
	ID        string         `json:"id"`
	At        time.Time      `json:"at"`
	Partition string         `json:"partition"`
	Rebuilds  int            `json:"rebuilds,omitempty"` // of the partition, by then
	Rows      statefile.Rows `json:"rows"`
}

// batchesDir has a file for each day.
func (l *Ledger) batchesDir() string { return strings.TrimSuffix(l.path, ".json") + ".batches" }

func dayFile(at time.Time) string { return at.UTC().Format(time.DateOnly) + ".ndjson" }

// logBatches comes before each write of the ledger, so no batch counts as sent that the log lacks. The
// caller holds l.writing.
func (l *Ledger) logBatches(batches []SentBatch) error {
	if len(batches) == 0 {
		return nil
	}
	var lines bytes.Buffer
	for _, batch := range batches {
		if err := json.NewEncoder(&lines).Encode(batch); err != nil {
			return err
		}
	}
	path := filepath.Join(l.batchesDir(), dayFile(time.Now()))
	if !statefile.Exists(path) {
		l.dropOldDays()
	}
	return statefile.AppendLines(path, lines.Bytes())
}

func (l *Ledger) dropOldDays() {
	days, _ := os.ReadDir(l.batchesDir()) // what is missed now goes on another day
	for _, day := range days {
		if day.Name() < dayFile(time.Now().Add(-keptFor)) {
			_ = os.Remove(filepath.Join(l.batchesDir(), day.Name()))
		}
	}
}

// RecentBatches returns the logged batches, oldest first, and counts the lines that are damaged.
func (l *Ledger) RecentBatches() (batches []SentBatch, damaged int, err error) {
	days, err := os.ReadDir(l.batchesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	for _, day := range days {
		lines, readErr := os.ReadFile(filepath.Join(l.batchesDir(), day.Name()))
		err = errors.Join(err, readErr)
		for line := range bytes.Lines(lines) {
			var batch SentBatch
			if json.Unmarshal(line, &batch) == nil && batch.Rows.Bitmap != nil {
				batches = append(batches, batch)
			} else {
				damaged++
			}
		}
	}
	return batches, damaged, err
}
