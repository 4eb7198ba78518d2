package review

import (
	"context"
	"errors"

	"hypkit/lib/base/sorted"
	"hypkit/lib/cache"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// titleReader finds the best title of each session, among the rows that one worker is given.
type titleReader struct {
	worker int
	masker *seam.FieldMasker          // nil if the rules for masking are damaged
	best   map[string]*dialogue.Quote // by session

	origin   *cache.Origin
	current  *dialogue.Quote // of that origin's session
	outliner                 // of that origin's row group
}

// Take accounts for the rows that pick chooses, or for all if it is nil, and in the same scan gives each
// session its title and its short id. Those go by all the rows, picked or not. The snapshot must be able
// to mask, so its mode can't be Counting. What is damaged is left out, and named in the error.
func Take(ctx context.Context, snap *snapshot.Snapshot, pick func(*cache.Row) bool) (*Overview, error) {
	masker, maskErr := seam.NewFieldMasker(snap)
	readers := make([]*titleReader, cache.Workers())
	for i := range readers {
		readers[i] = &titleReader{worker: i, masker: masker, best: map[string]*dialogue.Quote{}}
	}
	accounts, err := account.TakeBy(ctx, snap, seam.Query{
		Partitions: snap.Listing.Partitions,
		Pick:       pick,
		Observe:    func(worker int, row *cache.Row) { readers[worker].read(row) },
	})
	best := map[string]dialogue.Quote{}
	for _, reader := range readers {
		for id, found := range reader.best {
			if best[id].Rank == dialogue.None || found.IsBetterThan(best[id]) {
				best[id] = *found
			}
		}
	}
	ids := sorted.Keys(best)
	overview := NewOverview(snap, accounts[0])
	overview.masker = masker
	for _, session := range overview.Sessions {
		if session.ID != "" {
			session.Title = best[session.ID].Text
			session.ShortID = dialogue.ShortID(ids, session.ID)
		}
	}
	return overview, errors.Join(maskErr, err)
}

// read touches a row's text only if it could be the title, since most of the time goes in reading text.
func (r *titleReader) read(row *cache.Row) {
	id := row.Origin.Session
	if row.Origin != r.origin {
		r.origin = row.Origin // a new row group has a new origin too
		r.outliner = outlinerOf(row)
		if r.best[id] == nil {
			r.best[id] = &dialogue.Quote{}
		}
		r.current = r.best[id]
	}
	part := r.outline(row)
	if id == "" || !part.BestTitle().IsBetterThan(*r.current) {
		return
	}
	part.Text = maskedField(r.masker, r.worker, row, row.Group.Field("content_text")).Str
	if title := part.Title(); title.IsBetterThan(*r.current) {
		*r.current = title
	}
}
