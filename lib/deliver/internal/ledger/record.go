package ledger

import (
	"errors"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/sessions"
)

// Record is what became of one partition's rows. Nothing in it decides whether a row may leave.
type Record struct {
	Sent     statefile.Rows            `json:"sent"`
	SetAside statefile.Rows            `json:"set_aside"`
	InFlight map[string]statefile.Rows `json:"in_flight"` // by batch id
	// Rebuilds counts the partition's rebuilds that have been applied to the sets.
	Rebuilds int `json:"rebuilds,omitempty"`
	// Sample has the fingerprints of a few rows in a record of version 1, until they have been checked.
	Sample map[uint64]uint64 `json:"witnesses,omitempty"`

	// These are a cursor's.
	CountedAsWithheld statefile.Rows   `json:"withheld"`                     // so that none is counted twice
	Done              statefile.Hashes `json:"done,omitempty"`               // units that have no pending row
	Stamp             string           `json:"stamp,omitempty"`              // when all the units were done
	TriedAt           int64            `json:"set_aside_tried_at,omitempty"` // in seconds
	ArchivedUpTo      uint64           `json:"archived_up_to,omitempty"`     // the highest number in the archive
	// Young has the units whose only pending rows are waiting to come of age.
	Young map[uint64]YoungRows `json:"young,omitempty"`

	// Unfinished has the rows sent by replays that then failed, which a rerun skips. It is nil in a cursor.
	Unfinished *statefile.Rows `json:"unfinished,omitempty"`

	fetchedSent, fetchedWithheld *roaring64.Bitmap // the parts of those sets that the archive has
}

// YoungRows describes the rows of one unit that --min-age has left pending.
type YoungRows struct {
	Count  int64  `json:"count"`
	Lowest uint64 `json:"lowest"` // of their numbers
	Oldest int64  `json:"oldest"` // of their dates, in microseconds
}

func newRecord() *Record {
	return &Record{
		Sent: statefile.NewRows(), SetAside: statefile.NewRows(), CountedAsWithheld: statefile.NewRows(),
		InFlight: map[string]statefile.Rows{}, fetchedSent: roaring64.New(), fetchedWithheld: roaring64.New(),
	}
}

// asStored returns the record less what the archive has.
func (r *Record) asStored() *Record {
	stored := *r
	stored.Sent.Bitmap = roaring64.AndNot(r.Sent.Bitmap, r.fetchedSent)
	stored.CountedAsWithheld.Bitmap = roaring64.AndNot(r.CountedAsWithheld.Bitmap, r.fetchedWithheld)
	stored.Sent.RunOptimize()
	stored.CountedAsWithheld.RunOptimize()
	return &stored
}

// sets returns every set of rows in the record.
func (r *Record) sets() []*roaring64.Bitmap {
	sets := []*roaring64.Bitmap{r.Sent.Bitmap, r.SetAside.Bitmap, r.CountedAsWithheld.Bitmap}
	for _, rows := range r.InFlight {
		sets = append(sets, rows.Bitmap)
	}
	if r.Unfinished != nil {
		sets = append(sets, r.Unfinished.Bitmap)
	}
	return sets
}

func (r *Record) isWhole() bool {
	return r.InFlight != nil && !slices.Contains(r.sets(), nil)
}

// keepOnly forgets every other number, and has the partition read again.
func (r *Record) keepOnly(rows *roaring64.Bitmap) {
	for _, set := range r.sets() {
		set.And(rows)
	}
	r.Done = nil
	r.Young = nil
	r.Stamp = ""
}

// Renumber forgets the numbers that have come to mean other rows. It comes before a partition is read.
func (l *Ledger) Renumber(partition string, index *sessions.Index) error {
	r := l.Record(partition)
	rebuilds := index.Rebuilds(partition)
	for _, unchanged := range rebuilds[min(r.Rebuilds, len(rebuilds)):] {
		// A server must never see other rows under an id.
		maps.DeleteFunc(r.InFlight, func(_ string, rows statefile.Rows) bool {
			return rows.AndCardinality(unchanged.Bitmap) < rows.GetCardinality()
		})
		r.keepOnly(unchanged.Bitmap)
	}
	r.Rebuilds = len(rebuilds)
	if r.Sample == nil {
		return nil
	}
	wasRebuilt, err := index.Contradicts(partition, r.Sample)
	if wasRebuilt {
		r.keepOnly(roaring64.New())
		clear(r.InFlight)
	}
	r.Done = nil
	r.Stamp = ""
	return err
}

// Prepare makes a record ready to be asked about the rows of a classification. A row that was sent under
// an earlier number counts as sent.
func (l *Ledger) Prepare(rows *seam.Classification, index *sessions.Index) error {
	if err := l.Renumber(rows.Name, index); err != nil || rows.All.IsEmpty() {
		return err
	}
	former, err := index.FormerNumbers(rows.Name, rows.All)
	lowest := rows.All.Minimum()
	for _, numbers := range former {
		lowest = slices.Min(append(numbers, lowest))
	}
	if err := errors.Join(err, l.fetch(rows.Name, lowest)); err != nil {
		return err
	}
	sent := l.Record(rows.Name).Sent
	for number, numbers := range former {
		if slices.ContainsFunc(numbers, sent.Contains) {
			sent.Add(number)
		}
	}
	return nil
}

// Trim forgets rows that have aged out, so that the sets don't grow with the machine's age. It needs a
// classification of the whole partition, and otherwise does nothing.
func (l *Ledger) Trim(rows *seam.Classification) {
	r := l.Record(rows.Name)
	if !rows.Complete {
		return
	}
	r.SetAside.And(rows.All)
	if r.Sample != nil {
		l.finishUpgrade(r, rows)
	}
	// Our own pruned rows are remembered, in case a restore brings them back.
	if rows.Own || rows.All.IsEmpty() || rows.All.Minimum() >= cache.Unnumbered {
		return
	}
	r.CountedAsWithheld.RemoveRange(0, rows.All.Minimum())
	r.Sent.RemoveRange(0, rows.All.Minimum())
}

// finishUpgrade completes a record of version 1. The index has no fingerprint of the rows that had left
// the cache by then, so it couldn't tell if their numbers were reused.
func (l *Ledger) finishUpgrade(r *Record, rows *seam.Classification) {
	r.keepOnly(rows.All)
	r.Sample = nil
	var sent []string
	for _, group := range rows.Groups {
		if group.Rows.Intersects(r.Sent.Bitmap) {
			sent = append(sent, group.Session)
		}
	}
	l.addSessions(sent)
}
