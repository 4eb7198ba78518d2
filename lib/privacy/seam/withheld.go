package seam

import (
	"context"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
)

// KeptLocal returns the rows that a client's or a directory's opt-out withholds.
func (s *Survey) KeptLocal() *roaring64.Bitmap {
	return s.Rows(func(c Class) bool {
		return c.Rule == policy.Client || c.Rule == policy.Owner || c.Rule == policy.Unattributed || c.Rule == policy.Directory
	})
}

// RecordWithheld makes sure that no export ever sends these rows of KeptLocal, even if the org adopts
// their client, or they leave the cache and come back. It fails if the view is stale.
func (s *Survey) RecordWithheld(ctx context.Context, withheld *roaring64.Bitmap) error {
	var list holdback.RowList
	files, _ := s.filesWith(withheld)
	err := s.table.Scan(ctx, cache.Pieces(files), 1, func(rows iter.Seq[*cache.Row]) error {
		for row := range rows {
			if withheld.Contains(row.Key) {
				list.Add(row)
			}
		}
		return nil
	})
	if err != nil || len(list.Rows) == 0 {
		return err
	}
	unlock, err := s.view.State.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return err
	}
	defer unlock()
	if s.view.Stale() {
		return ErrStale
	}
	return holdback.RecordWithheld(s.view.State, &list)
}

// RenewLandmarks samples the cache afresh. A prune calls it before, to check the old landmarks, and
// after, without checking, so that its deletions don't pass for a rebuild.
func RenewLandmarks(ctx context.Context, state statefile.Dir, check bool) error {
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := reconcile(ctx, state, loading{})
	if err != nil {
		return err
	}
	now.history.DropLandmarks(ctx, now.Listing, check)
	now.history.AddLandmarks(ctx, now.Listing)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return now.history.Save()
}
