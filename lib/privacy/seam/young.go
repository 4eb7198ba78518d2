package seam

import (
	"context"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
)

// Young is the rows of one unit that are too new to leave.
type Young struct {
	Rows   *roaring64.Bitmap
	Oldest int64 // the earliest of their dates, in microseconds
	Newest int64
}

// DatedAfter finds, by unit, those of some rows that are dated after a time. A row that is undated or
// dated ahead goes by when it was first seen.
func (c *Classification) DatedAfter(ctx context.Context, rows *roaring64.Bitmap, after time.Time) (
	map[uint64]*Young, error,
) {
	index := c.snap.Index
	if index.GoesByDatesAlone() {
		rows = roaring64.And(rows, c.Rows(func(group *Group) bool { return group.Last > after.UnixMicro() }))
	}
	byUnit := map[uint64]*Young{}
	err := c.table.Scan(ctx, c.filesWith(rows), 1, func(_ int, row *cache.Row) error {
		if !rows.Contains(row.Key) {
			return nil
		}
		date, err := index.DateOf(row)
		if err != nil || date <= after.UnixMicro() {
			return err
		}
		unit := row.Group.File.Unit
		if byUnit[unit] == nil {
			byUnit[unit] = &Young{roaring64.New(), date, date}
		}
		young := byUnit[unit]
		young.Rows.Add(row.Key)
		young.Oldest = min(young.Oldest, date)
		young.Newest = max(young.Newest, date)
		return nil
	})
	return byUnit, err
}
