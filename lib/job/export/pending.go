package export

import (
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Pending returns, by dataset, the rows of hyp-ingest's segments that a destination still awaits, which
// a prune must keep. With Writing it also records the withheld rows up to its cutoff, in case they come back.
func Pending(ctx context.Context, state statefile.Dir, mode seam.Mode, cutoff time.Time) (map[string]*roaring64.Bitmap, error) {
	view, err := seam.Open(ctx, state, mode)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(slices.Clone(view.Listing.Partitions), func(p *cache.Partition) bool { return !p.Own })
	pending := map[string]*roaring64.Bitmap{}
	for _, partition := range own {
		if pending[partition.Dataset.Name] = roaring64.New(); mode == seam.Writing {
			if err := recordWithheld(ctx, view, partition, cutoff); err != nil {
				return nil, err
			}
		}
	}
	for _, destination := range view.Machine.Destinations() {
		if err := addPending(ctx, view, destination, own, pending); err != nil {
			return nil, err
		}
	}
	return pending, nil
}

func recordWithheld(ctx context.Context, view *seam.View, partition *cache.Partition, cutoff time.Time) error {
	isOld := func(row *cache.Row) bool { return row.Time() <= cutoff.UnixMicro() }
	survey, err := view.Survey(ctx, partition, seam.Query{Audience: seam.Replay, Select: isOld})
	if err != nil {
		return err
	}
	return survey.RecordWithheld(ctx, roaring64.And(survey.KeptLocal(), survey.Selected))
}

func addPending(ctx context.Context, view *seam.View, destination enrol.Destination, own []*cache.Partition, pending map[string]*roaring64.Bitmap) error {
	c, err := cursor.Open(view, destination)
	if err != nil {
		return err
	}
	backlogs, err := survey(ctx, view, c, own, true)
	for _, backlog := range backlogs {
		if err := c.Account(backlog); err != nil {
			return err
		}
		pending[backlog.Dataset.Name].Or(backlog.Pending)
		pending[backlog.Dataset.Name].Or(backlog.Rows(func(class seam.Class) bool { return class.Rule == policy.Unsearchable }))
	}
	return err
}
