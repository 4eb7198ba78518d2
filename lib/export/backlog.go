package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"hypkit/lib/cache"
	"hypkit/lib/cursor"
	"hypkit/lib/enrol"
	"hypkit/lib/policy"
	"hypkit/lib/seam"
	"hypkit/lib/statefile"
)

// survey reads what is new in each partition, before any is sent: a tool call in one decides how its
// result in another is masked.
func survey(ctx context.Context, view *seam.View, c *cursor.Cursor, partitions []*cache.Partition, retry bool) (backlogs []*cursor.Backlog, failed error) {
	backlogs, errs := make([]*cursor.Backlog, len(partitions)), make([]error, len(partitions))
	var group errgroup.Group
	group.SetLimit(2) // one's metadata is read while another's files are
	for i, partition := range partitions {
		group.Go(func() error {
			if backlog, err := c.Survey(ctx, view, partition, retry); err != nil {
				errs[i] = partition.Failed(err)
			} else {
				backlogs[i] = backlog
			}
			return nil
		})
	}
	_ = group.Wait()
	return slices.DeleteFunc(backlogs, func(b *cursor.Backlog) bool { return b == nil }), errors.Join(errs...)
}

// account passes over withheld rows, and returns the backlogs for which that worked.
func account(c *cursor.Cursor, backlogs []*cursor.Backlog, part *Part) (accounted []*cursor.Backlog, failed error) {
	part.Unnumbered = 0
	for _, backlog := range backlogs {
		if err := c.Account(backlog); err != nil {
			failed = errors.Join(failed, backlog.Failed(err))
			continue
		}
		accounted, part.Unnumbered = append(accounted, backlog), part.Unnumbered+backlog.Unnumbered
		for _, reason := range backlog.Withheld {
			part.Withheld += reason.Rows
			part.WithheldBy.Add(reason.Verdict, reason.Rows)
		}
		for _, reason := range backlog.Undecided {
			failed = errors.Join(failed, fmt.Errorf("%s, so its rows wait: %d\nMake it searchable, or mark it or the rows' directories with `hyp-policy dir`.", reason.Verdict, reason.Rows))
		}
	}
	return accounted, failed
}

// Pending returns, by dataset, the rows of hyp-ingest's segments that a destination still awaits.
func Pending(ctx context.Context, state statefile.Dir) (map[string]*roaring64.Bitmap, error) {
	view, err := seam.Open(ctx, state, seam.Reading)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(slices.Clone(view.Listing.Partitions), func(p *cache.Partition) bool { return !p.Own })
	pending := map[string]*roaring64.Bitmap{}
	for _, partition := range own {
		pending[partition.Dataset.Name] = roaring64.New()
	}
	for _, destination := range view.Machine.Destinations() {
		if err := addPending(ctx, view, destination, own, pending); err != nil {
			return nil, err
		}
	}
	return pending, nil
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
