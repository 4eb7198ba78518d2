package cursor

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/privacy/snapshot"
	"hypkit/lib/privacy/watermark"
)

// Left counts the backlog's rows that are still pending, and not set aside.
func (c *Cursor) Left(backlog *Backlog) (rows int64) {
	for _, part := range backlog.Parts {
		rows += size(c.left(part))
	}
	return rows + backlog.Young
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
		isYoung := func(unit uint64) bool { return part.young[unit].Count > 0 }
		record.Done = statefile.NewHashes(slices.DeleteFunc(part.UnitsWithout(unfinished), isYoung))
		record.Stamp = ""
		record.Young = nil
		unfinished.AndNot(part.youngRows)
		if !unfinished.IsEmpty() {
			continue
		}
		record.Young = part.young
		if len(part.young) == 0 {
			record.Stamp = part.Stamp()
			maps.DeleteFunc(record.InFlight, func(_ string, rows statefile.Rows) bool {
				return !rows.Intersects(record.SetAside.Bitmap) // its rows have all been withheld since
			})
		}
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
	highest := highestDealtWith(record)
	mark, err := marks.Read(partition)
	if err != nil || mark.Seq >= highest {
		return err
	}
	if err := c.ledger.Save(); err != nil { // first, so that the watermark never claims more than the cursor
		return err
	}
	mark.Exported += record.Sent.Rank(highest) - record.Sent.Rank(mark.Seq)
	mark.Seq = highest
	return marks.Write(partition, mark)
}

// highestDealtWith returns the highest number that was sent or withheld, below any row that waits, or 0.
func highestDealtWith(record *ledger.Record) (highest uint64) {
	dealtWith := roaring64.Or(record.Sent.Bitmap, record.CountedAsWithheld.Bitmap)
	for _, young := range record.Young {
		dealtWith.RemoveRange(young.Lowest, math.MaxUint64)
	}
	if dealtWith.IsEmpty() {
		return 0
	}
	return dealtWith.Maximum()
}
