// Package prune deletes old rows from hypkit's own segments, but none that a destination still awaits.
package prune

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
)

// Result counts rows.
type Result struct {
	segment.PruneResult
	NeverLeft int64 `json:"never_left"` // of those removed, so no destination has a copy
}

// Run prunes. It fills in the request's callbacks.
func Run(ctx context.Context, request segment.PruneRequest, notify snapshot.Notify) (result Result, err error) {
	d := deliveries{pending: map[string]*roaring64.Bitmap{}, sent: map[string]*roaring64.Bitmap{}}
	request.Pending = func(ctx context.Context) (map[string]*roaring64.Bitmap, error) {
		snap, err := open(ctx, request, notify)
		if err != nil {
			return nil, err
		}
		return d.pending, d.read(ctx, snap, request.Dataset)
	}
	request.Removed = func(dataset string, rows *roaring64.Bitmap) {
		result.NeverLeft += int64(rows.GetCardinality() - rows.AndCardinality(d.sent[dataset]))
	}
	result.PruneResult, err = segment.Prune(ctx, request)
	return result, err
}

// open reads the policy as a writing command, so that the index has seen every row before it goes. On a
// full disk it gets by without writing, if the stored index has already seen them.
func open(ctx context.Context, request segment.PruneRequest, notify snapshot.Notify) (*snapshot.Snapshot, error) {
	if request.DryRun {
		return snapshot.Open(ctx, request.State, snapshot.Counting, notify)
	}
	snap, writeErr := snapshot.Open(ctx, request.State, snapshot.Writing, notify)
	if !errors.Is(writeErr, syscall.ENOSPC) {
		return snap, writeErr
	}
	snap, err := snapshot.Open(ctx, request.State, snapshot.Counting, notify)
	stored, _, storedErr := sessions.Open(request.State)
	if err != nil || storedErr != nil {
		return nil, writeErr
	}
	for _, partition := range snap.Listing.Partitions {
		if _, err := stored.Open(partition); err != nil && partition.Own {
			return nil, writeErr
		}
	}
	return snap, nil
}

// deliveries holds, by dataset, the rows that any destination awaits and those that any has had.
type deliveries struct {
	pending, sent map[string]*roaring64.Bitmap
}

func (d *deliveries) read(ctx context.Context, snap *snapshot.Snapshot, dataset string) error {
	own := slices.DeleteFunc(slices.Clone(snap.Listing.Partitions), func(p *cache.Partition) bool {
		return !p.Own || dataset != "" && p.Dataset.Name != dataset
	})
	for _, partition := range own {
		if _, err := snap.Index.Open(partition); err != nil {
			return err
		}
		d.pending[partition.Dataset.Name] = roaring64.New()
		d.sent[partition.Dataset.Name] = roaring64.New()
	}
	for _, destination := range snap.Machine.Destinations() {
		if err := d.add(ctx, snap, destination, own); err != nil {
			return err
		}
	}
	return nil
}

func (d *deliveries) add(
	ctx context.Context, snap *snapshot.Snapshot, destination enrol.Destination, own []*cache.Partition,
) error {
	c, err := cursor.Open(snap, destination)
	if err != nil {
		return err
	}
	replays, _ := replaylog.Open(snap, destination) // if it is damaged, more rows are said never to have left
	backlog, err := c.Backlog(ctx, snap, own, cursor.Options{Retry: true})
	for _, part := range backlog.Parts {
		d.pending[part.Dataset.Name].Or(part.Pending)
		d.pending[part.Dataset.Name].Or(part.Waiting)
		d.sent[part.Dataset.Name].Or(c.Sent(part.Name))
		d.sent[part.Dataset.Name].Or(replays.Delivered(part.Name))
	}
	return err
}
