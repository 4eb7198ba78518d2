// Package cursor says which rows a destination has yet to get by export.
package cursor

import (
	"context"
	"math"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Cursor is one destination's ledger. Nothing is written unless its owner saves it.
type Cursor struct {
	*ledger.Ledger
	audience seam.Audience
	theirs   *watermarks // nil unless HypAware exports to the org, or did
}

// Dir returns the directory of the cursors.
func Dir(state statefile.Dir) string { return state.HypkitPath("cursors") }

// Open reads a destination's cursor.
func Open(view *seam.View, destination enrol.Destination) (*Cursor, error) {
	book, err := ledger.Open(Dir(view.State) + "/" + view.Key(destination) + ".json")
	if err != nil {
		return nil, err
	}
	c := &Cursor{Ledger: book, audience: seam.AudienceOf(destination)}
	if destination.IsOrg() {
		c.theirs = findWatermarks(view)
	}
	for _, partition := range view.Listing.Partitions {
		if book.IsNew && c.theirs != nil && !partition.Own {
			c.Of(partition.Name).Watermark = &ledger.Watermark{FromNow: c.theirs.shared && partition.Dataset.Open && !c.theirs.hasAny(partition)}
		}
	}
	return c, nil
}

// Backlog is what a survey holds for one destination.
type Backlog struct {
	*seam.Survey
	Pending    *roaring64.Bitmap // to be sent, set-aside rows included if they are due
	Withheld   seam.Reasons      // passed over just now
	Undecided  seam.Reasons      // left for a later tick
	Inherited  int64             // found just now to have been passed by HypAware
	Unnumbered int64             // left for a replay

	stamp    string
	retrying bool
}

// Survey reads as much of a partition as the cursor has not dealt with. It returns nil if that is nothing.
func (c *Cursor) Survey(ctx context.Context, view *seam.View, partition *cache.Partition, retry bool) (*Backlog, error) {
	record := c.Of(partition.Name)
	view.AddSensitiveCalls(record.Calls)
	due := time.Since(time.Unix(record.TriedAt, 0)).Abs() >= 24*time.Hour
	backlog := &Backlog{stamp: partition.Stamp(), retrying: !record.Aside.IsEmpty() && (retry || due)}
	query := seam.Query{Audience: c.audience, Watch: record.Witnesses, Sending: true}
	if !backlog.retrying { // only a whole survey shows that a set-aside row has left the cache
		if backlog.stamp != "" && backlog.stamp == record.Stamp {
			return nil, c.inherit(partition, roaring64.New())
		}
		query.Skip = record.Done.Contains
	}
	var err error
	if backlog.Survey, err = view.Survey(ctx, partition, query); err == nil && !backlog.Complete && record.Renumbered(backlog.Survey) {
		query.Skip = nil
		backlog.Survey, err = view.Survey(ctx, partition, query)
	}
	return backlog, err
}

func fliesAside(record *ledger.Partition) bool {
	for _, rows := range record.Flights {
		if rows.Intersects(record.Aside.Bitmap) {
			return true
		}
	}
	return false
}

// Unrecorded returns the backlog's rows that an opt-out withholds and that no tick has passed yet.
func (c *Cursor) Unrecorded(backlog *Backlog) *roaring64.Bitmap {
	if record := c.Of(backlog.Name); !record.Renumbered(backlog.Survey) {
		return record.Unpassed(backlog.KeptLocal())
	}
	return backlog.KeptLocal()
}

// Account passes over the backlog's withheld rows and finds its pending ones. The view must not be
// stale, or a row captured after an opt-in could be passed over.
func (c *Cursor) Account(backlog *Backlog) error {
	record := c.Of(backlog.Name)
	record.Align(backlog.Survey)
	before := record.Inherited.GetCardinality()
	if err := c.inherit(backlog.Partition, backlog.All); err != nil {
		return err
	}
	backlog.Inherited = int64(record.Inherited.GetCardinality() - before)
	backlog.Pending = roaring64.New()
	for class, members := range backlog.Classes {
		rows := record.Unpassed(members)
		all := rows.GetCardinality()
		rows.RemoveRange(cache.Unnumbered, math.MaxUint64)
		count := int64(rows.GetCardinality())
		switch {
		case c.audience.Admits(class.Verdict):
			backlog.Pending.Or(rows)
			backlog.Unnumbered += int64(all) - count
		case class.Rule == policy.Unsearchable:
			backlog.Undecided.Add(class.Verdict, count)
		default:
			record.Withheld.Or(rows)
			record.Aside.AndNot(rows)
			backlog.Withheld.Add(class.Verdict, count)
			c.Unlogged.Withheld += count
		}
	}
	if !backlog.retrying && !fliesAside(record) {
		backlog.Pending.AndNot(record.Aside.Bitmap)
	}
	return nil
}

// Left returns the backlog's rows that are still pending and not set aside.
func (c *Cursor) Left(backlog *Backlog) *roaring64.Bitmap {
	record := c.Of(backlog.Name)
	return roaring64.AndNot(record.Unpassed(backlog.Pending), record.Aside.Bitmap)
}

// Finish spares later ticks the backlog's units, if none of its rows is left, and then moves
// HypAware's watermark on. tried says that the destination answered for the set-aside rows.
func (c *Cursor) Finish(backlog *Backlog, tried bool) error {
	record := c.Of(backlog.Name)
	if record.Aside.IsEmpty() {
		record.TriedAt = 0
	} else if record.TriedAt == 0 || backlog.retrying && tried {
		record.TriedAt = time.Now().Unix()
	}
	if !c.Left(backlog).IsEmpty() || len(backlog.Undecided) > 0 {
		return nil
	}
	// A set-aside row keeps its unit open, so that each tick judges it by the policy of the moment.
	done := backlog.UnitsWithout(record.Aside.Bitmap)
	if record.Done, record.Stamp = statefile.NewHashes(done), backlog.stamp; len(done) < len(backlog.Units) {
		record.Stamp = ""
	}
	return c.moveWatermark(backlog.Partition)
}
