package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/seam"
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
		part.Inherited += backlog.Inherited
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
