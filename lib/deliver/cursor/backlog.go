package cursor

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
	"hypkit/lib/privacy/watermark"
)

// Backlog is what is new for one destination.
type Backlog struct {
	Parts      []*Part
	Disk       *dirs.Resolver // that looked at their directories
	Withheld   seam.Reasons   // that no tick has counted yet
	Passed     int64          // by HypAware's exporter, and not counted yet
	Waiting    seam.Reasons   // to be judged again on a later tick
	Unnumbered int64          // left for a replay
}

// Part is one partition's share of a backlog.
type Part struct {
	*seam.Classification
	Pending *roaring64.Bitmap // to be sent
	Retried *roaring64.Bitmap // those of them that had been set aside
	Waiting *roaring64.Bitmap

	withheld *roaring64.Bitmap
	isRetry  bool
}

// Backlog reads as much of the partitions as the cursor hasn't dealt with. With retry, set-aside rows
// are pending even if they are not due. A partition that fails is left out, and named in the error.
func (c *Cursor) Backlog(
	ctx context.Context, snap *snapshot.Snapshot, partitions []*cache.Partition, retry bool,
) (*Backlog, error) {
	backlog := &Backlog{Disk: snap.NewResolver()}
	isRetry := map[string]bool{}
	query := seam.Query{Purpose: c.purpose, Disk: backlog.Disk, Skip: func(partition string, unit uint64) bool {
		return !isRetry[partition] && c.ledger.Record(partition).Done.Contains(unit)
	}}
	for _, partition := range partitions {
		if err := c.ledger.Renumber(partition.Name, snap.Index); err != nil {
			return backlog, err
		}
		record := c.ledger.Record(partition.Name)
		isRetry[partition.Name] = !record.SetAside.IsEmpty() && (retry || isRetryDue(record))
		if isRetry[partition.Name] || mayHaveNews(snap, partition, record) {
			query.Partitions = append(query.Partitions, partition)
		}
	}
	all, err := seam.Classify(ctx, snap, query)
	for _, rows := range all {
		c.ledger.Trim(rows)
		backlog.Parts = append(backlog.Parts, c.divide(rows, isRetry[rows.Name], backlog))
	}
	return backlog, err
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
		Classification: rows, Pending: roaring64.New(), Waiting: roaring64.New(), withheld: roaring64.New(), isRetry: isRetry,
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

// Left counts the backlog's rows that are still pending, and not set aside.
func (c *Cursor) Left(backlog *Backlog) (rows int64) {
	for _, part := range backlog.Parts {
		rows += size(c.left(part))
	}
	return rows
}

func (c *Cursor) left(part *Part) *roaring64.Bitmap {
	record := c.ledger.Record(part.Name)
	left := roaring64.AndNot(part.Pending, record.Sent.Bitmap)
	left.AndNot(record.SetAside.Bitmap)
	return left
}

// Finish spares later ticks the units that have no pending row, and moves HypAware's watermarks on.
// answered says that the destination gave an answer for any set-aside rows that were due.
func (c *Cursor) Finish(snap *snapshot.Snapshot, backlog *Backlog, answered bool) (err error) {
	c.ledger.Unlogged.Withheld += backlog.Withheld.Total()
	for _, part := range backlog.Parts {
		record := c.ledger.Record(part.Name)
		record.CountedAsWithheld.Or(part.withheld)
		record.SetAside.AndNot(part.withheld)
		if record.SetAside.IsEmpty() {
			record.TriedAt = 0
		} else if record.TriedAt == 0 || part.isRetry && answered {
			record.TriedAt = time.Now().Unix()
		}
		unfinished := roaring64.Or(c.left(part), part.Waiting)
		record.Done = statefile.NewHashes(part.UnitsWithout(unfinished))
		record.Stamp = ""
		if !unfinished.IsEmpty() {
			continue
		}
		record.Stamp = part.Stamp()
		maps.DeleteFunc(record.InFlight, func(_ string, rows statefile.Rows) bool {
			return !rows.Intersects(record.SetAside.Bitmap) // its rows have all been withheld since
		})
		err = errors.Join(err, c.moveWatermark(snap, part.Partition))
	}
	return err
}

// moveWatermark lets HypAware's exporter take over from here.
func (c *Cursor) moveWatermark(snap *snapshot.Snapshot, partition *cache.Partition) error {
	marks := watermark.Shared(snap.Machine, snap.History.ID)
	if marks == nil || partition.Own || !c.destination.IsOrg() {
		return nil
	}
	record := c.ledger.Record(partition.Name)
	mark, err := marks.Read(partition)
	if err != nil || mark.Seq >= highestDealtWith(record) {
		return err
	}
	if err := c.ledger.Save(); err != nil { // first, so that the watermark never claims more than the cursor
		return err
	}
	mark.Exported += record.Sent.GetCardinality() - record.Sent.Rank(mark.Seq)
	mark.Seq = highestDealtWith(record)
	return marks.Write(partition, mark)
}

// highestDealtWith returns the highest number that was sent or withheld, or 0.
func highestDealtWith(record *ledger.Record) (highest uint64) {
	for _, rows := range []statefile.Rows{record.Sent, record.CountedAsWithheld} {
		if !rows.IsEmpty() {
			highest = max(highest, rows.Maximum())
		}
	}
	return highest
}
