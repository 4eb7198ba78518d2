// Package cursor says which rows a destination has yet to get by export.
//
// A cursor records what was sent, and which units need not be read again. It holds no verdict: a row is
// pending if the seam lets it leave and the cursor doesn't have it.
//
//	c, err := cursor.Open(snap, destination)
//	backlog, err := c.Backlog(ctx, snap, snap.Listing.Partitions, cursor.Options{}) // reads only what is new
//	// send each part's Pending rows, recording them in c.Recorder()
//	err = c.Finish(snap, backlog, true)
//	err = c.Close(ctx)
//
// A withheld row never becomes pending, since every loosening leaves a cutoff. That is why a unit with
// no pending row is done for good.
package cursor

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Cursor is one destination's record. Nothing is written unless rows are sent or it is closed.
type Cursor struct {
	ledger      *ledger.Ledger
	state       statefile.Dir
	destination enrol.Destination
	purpose     seam.Purpose
	isNew       bool
}

// Open reads a destination's cursor. One with no URL stands for an org that hasn't been joined yet.
func Open(snap *snapshot.Snapshot, destination enrol.Destination) (*Cursor, error) {
	book, found, err := ledger.Open(snap.CursorPath(destination))
	if err != nil {
		return nil, err
	}
	book.LogsBatches = destination.IsOrg()
	return &Cursor{book, snap.State, destination, seam.PurposeOf(destination), !found}, nil
}

// IsNew reports whether no export has run to the destination.
func (c *Cursor) IsNew() bool { return c.isNew }

// Recorder returns where a shipment records its batches.
func (c *Cursor) Recorder() ship.Recorder { return c.ledger }

// SentBatch is a batch that the org has acknowledged.
type SentBatch = ledger.SentBatch

// RecentBatches returns those of the last 90 days' exports, and counts the records that are damaged.
func (c *Cursor) RecentBatches() (batches []SentBatch, damaged int, err error) {
	return c.ledger.RecentBatches()
}

// Sent returns the rows of a partition that exports have delivered, as far as Backlog or Prepare has read it.
func (c *Cursor) Sent(partition string) *roaring64.Bitmap {
	return c.ledger.Record(partition).Sent.Bitmap
}

// MayHaveSent reports whether an export may have sent any row of the session, even one that is no longer cached.
func (c *Cursor) MayHaveSent(session string) bool { return c.ledger.MayHaveSent(session) }

// Close logs what was sent, and saves the cursor. The caller holds the export lock.
func (c *Cursor) Close(ctx context.Context) error {
	archiveErr := c.ledger.Archive()
	return errors.Join(archiveErr, c.ledger.Close(ctx, c.state, journal.Export, c.destination))
}
