package cursor

import (
	"math"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/sessions"
)

// DeliveryState is what has become of a row at one destination.
type DeliveryState string

// The delivery states. Their names are part of the JSON output.
const (
	Sent             DeliveryState = "sent"
	Replayed         DeliveryState = "replayed"
	Pending          DeliveryState = "pending"
	SetAside         DeliveryState = "set-aside"
	Unnumbered       DeliveryState = "unnumbered"
	Withheld         DeliveryState = "withheld"
	PassedByHypAware DeliveryState = "passed-by-hypaware" // which sent it or withheld it
	Unknown          DeliveryState = "unknown"            // the cursor can't be read
)

// Prepare makes the cursor agree, in memory, with a classification that States will be asked about.
func (c *Cursor) Prepare(rows *seam.Classification, index *sessions.Index) error {
	return c.ledger.Prepare(rows, index)
}

// States divides a group's rows by their state, as the next tick would find them. replayed holds the
// rows that replays have sent. A state that no row has is left out. The sets must not be changed.
func (c *Cursor) States(
	partition string, group *seam.Group, replayed *roaring64.Bitmap,
) map[DeliveryState]*roaring64.Bitmap {
	record := c.ledger.Record(partition)
	states := map[DeliveryState]*roaring64.Bitmap{}
	left := group.Rows
	take := func(state DeliveryState, rows *roaring64.Bitmap) {
		if !left.Intersects(rows) {
			return
		}
		if left.AndCardinality(rows) == left.GetCardinality() { // most groups are in one state, and need no copy
			states[state] = left
			left = roaring64.New()
			return
		}
		states[state] = roaring64.And(left, rows)
		left = roaring64.AndNot(left, rows)
	}
	take(Sent, record.Sent.Bitmap)
	rest := Withheld
	switch {
	case c.purpose.Admits(group.Verdict):
		take(SetAside, record.SetAside.Bitmap)
		take(Pending, numbered(left))
		rest = Unnumbered
	case group.Verdict.Reason == policy.PassedByHypAware:
		rest = PassedByHypAware
	}
	take(Replayed, replayed)
	take(rest, left)
	return states
}

func numbered(rows *roaring64.Bitmap) *roaring64.Bitmap {
	if rows.IsEmpty() || rows.Maximum() < cache.Unnumbered {
		return rows
	}
	rows = rows.Clone()
	rows.RemoveRange(cache.Unnumbered, math.MaxUint64)
	return rows
}
