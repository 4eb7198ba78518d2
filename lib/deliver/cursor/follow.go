package cursor

import (
	"cmp"
	"math"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
)

// inherit passes the rows at or below a watermark that HypAware has moved.
func (c *Cursor) inherit(partition *cache.Partition, present *roaring64.Bitmap) error {
	record := c.Of(partition.Name)
	if !c.shares(partition) && (c.theirs == nil || record.Watermark == nil) {
		return nil
	}
	mark, theirs, err := c.theirs.read(partition)
	if err != nil {
		return err
	}
	before := cmp.Or(record.Watermark, &ledger.Watermark{})
	if mark.V == 0 && before.FromNow && !present.IsEmpty() {
		theirs = new(min(present.Maximum(), cache.Unnumbered-1))
	}
	if record.Watermark = nil; c.theirs.shared {
		record.Watermark = &ledger.Watermark{Seen: cmp.Or(theirs, before.Seen)}
	}
	if theirs == nil || before.Seen != nil && *before.Seen == *theirs {
		return nil
	}
	passed := roaring64.AndNot(record.Unpassed(present), record.Aside.Bitmap)
	passed.RemoveRange(*theirs+1, math.MaxUint64)
	record.Inherited.Or(passed)
	return nil
}

// highestPassed returns 0 if no row has been passed.
func highestPassed(record *ledger.Partition) uint64 {
	if passed := roaring64.FastOr(record.Sent.Bitmap, record.Withheld.Bitmap, record.Inherited.Bitmap); !passed.IsEmpty() {
		return passed.Maximum()
	}
	return 0
}

// moveWatermark lets HypAware's exporter take over from here.
func (c *Cursor) moveWatermark(partition *cache.Partition) error {
	if !c.shares(partition) {
		return nil
	}
	record := c.Of(partition.Name)
	mark, theirs, err := c.theirs.read(partition)
	if err != nil || mark.seq >= highestPassed(record) {
		return err
	}
	if err := c.Save(); err != nil { // first, so that the watermark never claims more than the cursor
		return err
	}
	exported := mark.ExportedRowCount + record.Sent.GetCardinality() - record.Sent.Rank(mark.seq)
	return statefile.WriteJSON(c.theirs.path(partition), c.theirs.signed(highestPassed(record), exported, cmp.Or(theirs, record.Watermark.Seen)))
}
