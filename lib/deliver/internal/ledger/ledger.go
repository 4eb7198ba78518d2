// Package ledger records which rows a destination has been sent, as sets and not as a high-water
// mark, and which batches are in flight.
//
// A batch's id and rows are on disk before it leaves, which is what makes `kill -9` safe:
//
//	id, err := ledger.Begin(partition, batch) // returns once that is written
//	// send the batch; if the process dies here, the next run sends the same rows under the same id
//	ledger.Ack(partition, id, batch)
//
// An export's cursor is a ledger, and so is the record of replays. The package is internal, so that
// each can be opened only through the package that owns it, and a replay can't touch a cursor.
package ledger

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

const version = 3

// File is a ledger's stored form.
type File struct {
	statefile.Version
	Partitions map[string]*Record `json:"partitions"`
	// Sessions holds the sessions of which any row may have left, under any key. It outlasts the rows, for
	// `hyp-policy recall`.
	Sessions   map[string]statefile.Hashes `json:"sessions,omitempty"`
	HasArchive bool                        `json:"has_archive,omitempty"`
	// Unlogged counts what has happened since the last log entry, which a killed run never wrote.
	Unlogged journal.Totals `json:"unlogged,omitzero"`
}

// Validate refuses a ledger that lacks a part.
func (f *File) Validate() error {
	if f.Partitions == nil {
		return statefile.ErrIncomplete
	}
	for _, record := range f.Partitions {
		if record == nil || !record.isWhole() {
			return statefile.ErrIncomplete
		}
	}
	return f.AtMost(version)
}

// Ledger is a File in use. The methods that record a batch are safe for concurrent use. A Record is
// for use only while no batch is being sent.
type Ledger struct {
	File
	// LogsBatches is set for the org, which may ask for its batches again.
	LogsBatches bool

	path    string
	archive *facts.Store // nil until needed

	mu       sync.Mutex // guards File, and the fields below
	changes  int
	unlisted []SentBatch // acknowledged, and not yet in the log of batches

	writing sync.Mutex // guards the file, and the fields below
	written int        // the changes that are on disk
	saved   []byte     // what the file and its backup both hold, if they are known to
}

// Open reads a ledger, or starts one if there is none. With an error it returns an empty one. Only
// Begin, Sync and Save write.
func Open(path string) (l *Ledger, found bool, err error) {
	l = &Ledger{path: path}
	found, err = statefile.Load(path, &l.File)
	if !found || err != nil {
		l.File = File{Partitions: map[string]*Record{}}
	} else {
		for _, record := range l.Partitions {
			record.fetchedSent, record.fetchedWithheld = roaring64.New(), roaring64.New()
		}
		l.saved, err = json.Marshal(&l.File)
	}
	l.Version.Version = version
	return l, found, err
}

// Record returns a partition's record.
func (l *Ledger) Record(partition string) *Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Partitions[partition] == nil {
		l.Partitions[partition] = newRecord()
	}
	return l.Partitions[partition]
}

// Change edits a partition's record while batches may be in flight.
func (l *Ledger) Change(partition string, edit func(*Record)) {
	record := l.Record(partition)
	l.mu.Lock()
	defer l.mu.Unlock()
	edit(record)
	l.changes++
}

// Begin gives a batch its id, and returns once that is on disk. The id is random: one made from the
// rows' numbers would recur in a rebuilt cache, and the server would drop the new rows.
func (l *Ledger) Begin(partition string, batch *seam.Batch) (id string, err error) {
	random := uuid.New()
	id = hex.EncodeToString(random[:])
	rows := batch.Keys()
	var sessions []string
	for origin := range batch.Runs() {
		sessions = append(sessions, origin.Session)
	}
	l.Change(partition, func(r *Record) {
		r.InFlight[id] = statefile.Rows{Bitmap: rows}
		l.addSessions(sessions)
	})
	return id, l.Sync()
}

func (l *Ledger) addSessions(sessions []string) {
	var added []uint64
	for _, session := range sessions {
		if key := uint64(policy.KeyOf(session)); session != "" && !l.Sessions[""].Contains(key) {
			added = append(added, key)
		}
	}
	if len(added) == 0 {
		return
	}
	if l.Sessions == nil {
		l.Sessions = map[string]statefile.Hashes{}
	}
	l.Sessions[""] = statefile.NewHashes(l.Sessions[""], added)
}

// MayHaveSent reports whether any row of the session may have left.
func (l *Ledger) MayHaveSent(session string) bool {
	for _, sessions := range l.Sessions {
		if sessions.Contains(uint64(policy.KeyOf(session))) {
			return true
		}
	}
	return l.archiveMayHave(uint64(policy.KeyOf(session)))
}

// Ack records that a batch was acknowledged.
func (l *Ledger) Ack(partition, id string, batch *seam.Batch) {
	rows, totals := batch.Keys(), batch.Totals()
	l.Change(partition, func(r *Record) {
		delete(r.InFlight, id)
		r.Sent.Or(rows)
		r.SetAside.AndNot(rows)
		if r.Unfinished != nil {
			r.Unfinished.Or(rows)
		}
		l.Unlogged.Add(totals)
		if l.LogsBatches {
			l.unlisted = append(l.unlisted, SentBatch{id, time.Now().UTC(), partition, r.Rebuilds, statefile.Rows{Bitmap: rows}})
		}
	})
}

// Abandon forgets a batch that the destination did not store. Its rows are pending again.
func (l *Ledger) Abandon(partition, id string) {
	l.Change(partition, func(r *Record) { delete(r.InFlight, id) })
}

// SetAside records that a row can't be delivered for now.
func (l *Ledger) SetAside(partition string, key uint64) {
	l.Change(partition, func(r *Record) {
		r.SetAside.Add(key)
		l.Unlogged.SetAside++
	})
}

// InFlight returns the batches that were begun and neither acknowledged nor abandoned, by id.
func (l *Ledger) InFlight(partition string) map[string]*roaring64.Bitmap {
	batches := map[string]*roaring64.Bitmap{}
	record := l.Record(partition)
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, rows := range record.InFlight {
		batches[id] = rows.Clone()
	}
	return batches
}

// Sync returns once every batch recorded so far is on disk. Concurrent callers share one write.
func (l *Ledger) Sync() error {
	l.mu.Lock()
	wanted := l.changes
	l.mu.Unlock()
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.written >= wanted {
		return nil
	}
	data, changes, err := l.encode()
	if err != nil {
		return err
	}
	l.saved = nil
	if err := statefile.Write(l.path, data); err != nil {
		return err
	}
	l.written = changes
	return nil
}

// encode returns the ledger as it is to be written, once it has logged the batches that this counts as sent.
func (l *Ledger) encode() (data []byte, changes int, err error) {
	l.mu.Lock()
	file := l.File
	file.Partitions = map[string]*Record{}
	for partition, record := range l.Partitions {
		file.Partitions[partition] = record.asStored()
	}
	data, err = json.Marshal(&file)
	changes, batches := l.changes, l.unlisted
	l.mu.Unlock()
	if err := errors.Join(err, l.logBatches(batches)); err != nil {
		return nil, 0, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unlisted = l.unlisted[len(batches):]
	return data, changes, nil
}

// Save writes the whole ledger and its backup, if anything has changed.
func (l *Ledger) Save() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	data, changes, err := l.encode()
	if err != nil || bytes.Equal(data, l.saved) {
		return err
	}
	if err := statefile.SaveBytes(l.path, data); err != nil {
		return err
	}
	l.saved = data
	l.written = changes
	return nil
}

// Close moves the unlogged totals to the log, as an entry of the given kind, and saves the ledger.
func (l *Ledger) Close(ctx context.Context, state statefile.Dir, kind string, destination enrol.Destination) error {
	if l.Unlogged.IsZero() {
		return l.Save()
	}
	totals := journal.NewTotals()
	totals.Add(l.Unlogged)
	entry := journal.Entry{Kind: kind, Destination: destination.Name, URL: destination.URL, Totals: &totals}
	err := journal.Append(ctx, state, entry)
	if err == nil {
		l.Unlogged = journal.Totals{}
	}
	return errors.Join(err, l.Save())
}
