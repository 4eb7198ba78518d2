// Package replaylog records the rows that replays have sent to the org.
//
// It serves previews and status, and lets a replay that failed go on where it stopped. It keeps no
// row from a later replay: once one has finished, running it again sends everything again.
//
//	log, err := replaylog.Open(snap, destination)
//	rows.AndNot(log.Unfinished(partition)) // sent by an attempt that then failed
//	// send the rows, recording them in log.Recorder()
//	log.Finished(partition, rows)
//	err = log.Close(ctx, withheld)
package replaylog

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
)

// Log is one destination's record. Nothing is written unless rows are sent or it is closed.
type Log struct {
	ledger      *ledger.Ledger
	state       statefile.Dir
	destination enrol.Destination
	oldFiles    []string
}

func dir(state statefile.Dir) string { return state.HypkitPath("replays") }

// Open reads the record of replays to a destination. With an error it returns an empty one.
func Open(snap *snapshot.Snapshot, destination enrol.Destination) (*Log, error) {
	key := snap.Key(destination)
	book, _, err := ledger.Open(filepath.Join(dir(snap.State), key+".json"))
	book.LogsBatches = true
	log := &Log{ledger: book, state: snap.State, destination: destination}
	if err != nil {
		return log, err
	}
	return log, log.takeInOldFiles(key)
}

// takeInOldFiles reads the files in which version 1 kept each failed replay's progress.
func (l *Log) takeInOldFiles(key string) error {
	paths, err := statefile.SavedFiles(dir(l.state))
	for _, path := range paths {
		if !strings.HasPrefix(filepath.Base(path), key+"-progress-") {
			continue
		}
		old, _, openErr := ledger.Open(path)
		err = errors.Join(err, openErr)
		for partition, progress := range old.Partitions {
			l.record(partition).Sent.Or(progress.Sent.Bitmap)
			l.record(partition).Unfinished.Or(progress.Sent.Bitmap)
		}
		l.oldFiles = append(l.oldFiles, path)
	}
	return err
}

func (l *Log) record(partition string) *ledger.Record {
	record := l.ledger.Record(partition)
	if record.Unfinished == nil {
		record.Unfinished = new(statefile.NewRows())
	}
	return record
}

// Prepare makes the record agree with a classification, before it is asked about those rows.
func (l *Log) Prepare(rows *seam.Classification, index *sessions.Index) error {
	l.record(rows.Name)
	err := l.ledger.Prepare(rows, index)
	l.ledger.Trim(rows)
	return err
}

// Delivered returns the rows that any replay has sent.
func (l *Log) Delivered(partition string) *roaring64.Bitmap { return l.record(partition).Sent.Bitmap }

// Unfinished returns the rows that were sent by replays which then failed.
func (l *Log) Unfinished(partition string) *roaring64.Bitmap {
	return l.record(partition).Unfinished.Bitmap
}

// Finished records that a replay of these rows has run to its end.
func (l *Log) Finished(partition string, rows *roaring64.Bitmap) {
	l.Unfinished(partition).AndNot(rows)
}

// Recorder returns where a shipment records its batches.
func (l *Log) Recorder() ship.Recorder { return l.ledger }

// RecentBatches returns those of the last 90 days' replays, and counts the records that are damaged.
func (l *Log) RecentBatches() (batches []ledger.SentBatch, damaged int, err error) {
	return l.ledger.RecentBatches()
}

// MayHaveSent reports whether a replay may have sent any row of the session.
func (l *Log) MayHaveSent(session string) bool { return l.ledger.MayHaveSent(session) }

// Close logs what was sent and withheld, and saves the record. The caller holds the replay lock.
func (l *Log) Close(ctx context.Context, withheld int64) error {
	if !l.ledger.Unlogged.IsZero() {
		l.ledger.Unlogged.Withheld += withheld
	}
	err := l.ledger.Close(ctx, l.state, journal.Replay, l.destination)
	for _, path := range l.oldFiles {
		if err == nil {
			err = statefile.Discard(path)
		}
	}
	return err
}

// Repair restores the records. The caller holds the replay lock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	const lost = "A replay will start from its first row, and status won't know which rows were replayed."
	return statefile.RestoreAll[ledger.File](report, dir(state), lost)
}
