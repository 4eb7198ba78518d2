// Package ledger records which rows a destination has been sent, as sets and not as a high-water
// mark, and which batches are in flight. An export's cursor is a ledger, and so is a replay's progress.
package ledger

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/enrol"
)

// File is a ledger's stored form.
type File struct {
	statefile.Version
	Partitions map[string]*Partition `json:"partitions"`
	// Unlogged counts what has happened since the last log entry, which a killed run never wrote.
	Unlogged journal.Totals `json:"unlogged,omitzero"`
}

// Validate refuses a ledger that lacks a part.
func (f *File) Validate() error {
	incomplete := f.Partitions == nil
	for _, p := range f.Partitions {
		incomplete = incomplete || p == nil || !p.isWhole()
	}
	if incomplete {
		return errors.New("a part of it is missing")
	}
	return f.Version.Validate()
}

// Ledger is a File in use. Of and the methods that record a batch are safe for concurrent use; a
// Partition is for use only while no batch is being sent.
type Ledger struct {
	File
	IsNew bool

	path    string
	mu      sync.Mutex
	changes int
	saving  sync.Mutex
	saved   int    // the changes that are on disk
	onDisk  []byte // what the file holds, if the spare holds the same
}

// New starts a ledger in memory. Only Launch, Sync and Save write.
func New(path string) *Ledger {
	return &Ledger{path: path, IsNew: true, File: File{Version: statefile.V1, Partitions: map[string]*Partition{}}}
}

// Open reads a ledger, or starts one if there is none.
func Open(path string) (*Ledger, error) {
	l := &Ledger{path: path}
	if found, err := statefile.Load(path, &l.File); !found || err != nil {
		return New(path), err
	}
	var err error
	l.onDisk, err = json.Marshal(&l.File)
	return l, err
}

// Of returns a partition's record.
func (l *Ledger) Of(partition string) *Partition {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Partitions[partition] == nil {
		l.Partitions[partition] = newPartition()
	}
	return l.Partitions[partition]
}

func (l *Ledger) change(partition string, edit func(*Partition)) {
	record := l.Of(partition)
	l.mu.Lock()
	defer l.mu.Unlock()
	edit(record)
	l.changes++
}

// Launch gives rows a batch id, and returns once that is on disk. The id is random, so different
// rows never share one, on this machine or another.
func (l *Ledger) Launch(partition string, rows *roaring64.Bitmap) (id string, err error) {
	random := uuid.New()
	id = hex.EncodeToString(random[:])
	l.change(partition, func(p *Partition) { p.Flights[id] = &Rows{rows} })
	return id, l.Sync()
}

// Ground forgets a batch that the destination did not store. Its rows are pending again.
func (l *Ledger) Ground(partition, id string) {
	l.change(partition, func(p *Partition) { delete(p.Flights, id) })
}

// Land records that a batch was acknowledged.
func (l *Ledger) Land(partition, id string, rows *roaring64.Bitmap, totals journal.Totals) {
	l.change(partition, func(p *Partition) {
		delete(p.Flights, id)
		p.Sent.Or(rows)
		p.Aside.AndNot(rows)
		l.Unlogged.Add(totals)
	})
}

// SetAside records that the destination refuses a row.
func (l *Ledger) SetAside(partition string, row *roaring64.Bitmap) {
	l.change(partition, func(p *Partition) {
		p.Aside.Or(row)
		l.Unlogged.SetAside++
	})
}

// Sync returns once every batch recorded so far is on disk. Concurrent callers share one write.
func (l *Ledger) Sync() error {
	l.mu.Lock()
	wanted := l.changes
	l.mu.Unlock()
	l.saving.Lock()
	defer l.saving.Unlock()
	if l.saved >= wanted {
		return nil
	}
	l.mu.Lock()
	data, err := json.Marshal(&l.File)
	wanted = l.changes
	l.mu.Unlock()
	if l.onDisk = nil; err == nil {
		err = statefile.Write(l.path, data)
	}
	if err == nil {
		l.saved = wanted
	}
	return err
}

// Save writes the whole ledger and its spare, if anything has changed. No batch is being sent.
func (l *Ledger) Save() error {
	data, err := json.Marshal(&l.File)
	if err != nil || string(data) == string(l.onDisk) {
		return err
	}
	if err = statefile.SaveBytes(l.path, data); err == nil {
		l.onDisk, l.saved = data, l.changes
	}
	return err
}

// ReplayDir returns the directory of the ledgers that replays keep.
func ReplayDir(state statefile.Dir) string { return state.HypkitPath("replays") }

// OpenReplayed reads the record of all that replays have sent to the destination with this key.
// It serves status and explain, and plays no part in what is sent.
func OpenReplayed(state statefile.Dir, key string) (*Ledger, error) {
	return Open(filepath.Join(ReplayDir(state), key+".json"))
}

// Log moves the unlogged totals to the journal, and saves the ledger.
func (l *Ledger) Log(ctx context.Context, state statefile.Dir, kind string, destination enrol.Destination) error {
	if l.Unlogged.IsZero() {
		return l.Save()
	}
	totals := journal.NewTotals()
	totals.Add(l.Unlogged)
	err := journal.Append(ctx, state, journal.Entry{Kind: kind, Destination: destination.Name, URL: destination.URL, Totals: &totals})
	if err == nil {
		l.Unlogged = journal.Totals{}
	}
	return errors.Join(err, l.Save())
}
