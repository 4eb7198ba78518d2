package cursor

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
)

// Backlog is what is new for one destination.
type Backlog struct {
	Parts      []*Part
	Disk       *dirs.Resolver // that looked at their directories
	Withheld   seam.Reasons   // that no tick has counted yet
	Passed     int64          // by HypAware's exporter, and not counted yet
	Waiting    seam.Reasons   // to be judged again on a later tick
	Young      int64          // pending, and too new to send
	Unnumbered int64          // left for a replay
}

// Part is one partition's share of a backlog.
type Part struct {
	*seam.Classification
	Pending *roaring64.Bitmap // to be sent
	Retried *roaring64.Bitmap // those of them that had been set aside
	Waiting *roaring64.Bitmap // to be judged again, or too new to send

	young     map[uint64]ledger.YoungRows // by unit, read or not
	youngRows *roaring64.Bitmap           // those that were read
	withheld  *roaring64.Bitmap
	isRetry   bool
}

// Options say which pending rows a backlog has.
type Options struct {
	Retry  bool          // those that were set aside, even if they are not due
	MinAge time.Duration // not those that are younger, if it is above 0
}

// Backlog reads as much of the partitions as the cursor hasn't dealt with. A partition that fails is left
// out, and named in the error.
func (c *Cursor) Backlog(
	ctx context.Context, snap *snapshot.Snapshot, partitions []*cache.Partition, options Options,
) (*Backlog, error) {
	backlog := &Backlog{Disk: snap.NewResolver()}
	age := newMinimumAge(options.MinAge)
	isRetry := map[string]bool{}
	query := seam.Query{Purpose: c.purpose, Disk: backlog.Disk, Skip: func(partition string, unit uint64) bool {
		record := c.ledger.Record(partition)
		return !isRetry[partition] && (record.Done.Contains(unit) || age.stillHolds(record, unit))
	}}
	for _, partition := range partitions {
		if err := c.ledger.Renumber(partition.Name, snap.Index); err != nil {
			return backlog, err
		}
		record := c.ledger.Record(partition.Name)
		isRetry[partition.Name] = !record.SetAside.IsEmpty() && (options.Retry || isRetryDue(record))
		if isRetry[partition.Name] || mayHaveNews(snap, partition, record) {
			query.Partitions = append(query.Partitions, partition)
		}
	}
	all, failed := seam.Classify(ctx, snap, query)
	for _, rows := range all {
		if err := c.ledger.Prepare(rows, snap.Index); err != nil {
			return &Backlog{Disk: backlog.Disk}, err
		}
		c.ledger.Trim(rows)
		part := c.divide(rows, isRetry[rows.Name], backlog)
		if err := age.holdBack(ctx, part, c.ledger.Record(rows.Name)); err != nil {
			failed = errors.Join(failed, rows.Failed(err))
			continue
		}
		for _, young := range part.young {
			backlog.Young += young.Count
		}
		backlog.Parts = append(backlog.Parts, part)
	}
	return backlog, failed
}

// isRetryDue is true once a day, and after a run that was killed while it retried.
func isRetryDue(record *ledger.Record) bool {
	for _, rows := range record.InFlight {
		if rows.Intersects(record.SetAside.Bitmap) {
			return true
		}
	}
	return time.Since(time.Unix(record.TriedAt, 0)).Abs() >= 24*time.Hour
}

// mayHaveNews is also true of a partition that has a fault to report.
func mayHaveNews(snap *snapshot.Snapshot, partition *cache.Partition, record *ledger.Record) bool {
	isUnreadable := slices.ContainsFunc(snap.Index.Unreadable(), func(u sessions.Unreadable) bool {
		return u.Partition == partition
	})
	isUnchanged := record.Stamp != "" && record.Stamp == partition.Stamp()
	return !isUnchanged || isUnreadable || snap.WatermarkErrs[partition.Name] != nil
}

// divide finds the pending rows of a classification, and counts the others in the backlog.
func (c *Cursor) divide(rows *seam.Classification, isRetry bool, backlog *Backlog) *Part {
	record := c.ledger.Record(rows.Name)
	part := &Part{
		Classification: rows, Pending: roaring64.New(), Waiting: roaring64.New(), withheld: roaring64.New(),
		youngRows: roaring64.New(), young: map[uint64]ledger.YoungRows{}, isRetry: isRetry,
	}
	for _, group := range rows.Groups {
		unsent := roaring64.AndNot(group.Rows, record.Sent.Bitmap)
		all := size(unsent)
		unsent.RemoveRange(cache.Unnumbered, math.MaxUint64)
		switch {
		case c.purpose.Admits(group.Verdict):
			part.Pending.Or(unsent)
			backlog.Unnumbered += all - size(unsent)
		case group.Verdict.Reason.Waits():
			part.Waiting.Or(unsent)
			backlog.Waiting.Add(group.Verdict, size(unsent))
		default:
			part.withheld.Or(unsent)
			backlog.countWithheld(group.Verdict, size(unsent)-int64(unsent.AndCardinality(record.CountedAsWithheld.Bitmap)))
		}
	}
	if !isRetry {
		part.Pending.AndNot(record.SetAside.Bitmap)
	}
	part.Retried = roaring64.And(part.Pending, record.SetAside.Bitmap)
	return part
}

func (b *Backlog) countWithheld(verdict policy.Verdict, rows int64) {
	if verdict.Reason == policy.PassedByHypAware {
		b.Passed += rows
	} else {
		b.Withheld.Add(verdict, rows)
	}
}

func size(rows *roaring64.Bitmap) int64 { return int64(rows.GetCardinality()) }
