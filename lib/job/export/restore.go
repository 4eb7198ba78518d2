package export

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/sorted"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/job/recall"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// This file makes good what the org's server lost when it was restored from a backup. Only batches that it
// had acknowledged go again, under their own ids, so nothing leaves that had not, and nothing is stored twice.

// makeGoodRestore does nothing unless the server's answers have shown a loss. Until it has run to its end,
// every tick tries again.
func (t *tick) makeGoodRestore(ctx context.Context, link *ship.Link, c *cursor.Cursor, part *Part) error {
	if !link.IsOrg() || t.agreed != nil || t.refresh.Unanswered != nil {
		return nil
	}
	restore := t.org.Client.Restore()
	if restore == nil {
		return nil
	}
	if err := t.recallAgain(ctx); err != nil {
		return err
	}
	lost, err := t.lostBatches(ctx, restore, c)
	if err != nil {
		return err
	}
	rows, err := t.resend(ctx, link, c, lost)
	part.Add(rows)
	part.Resent += rows.Rows
	if err != nil {
		return err
	}
	text := "the org's server was restored from a backup, and was sent " + humanize.Comma(rows.Rows) + " rows again"
	t.note(strings.ToUpper(text[:1]) + text[1:] + ".")
	return errors.Join(journal.Append(ctx, t.State, journal.Changes(text)...), restore.Finish(ctx))
}

// recallAgain comes first, since the backup may have sessions that were recalled after it was made.
func (t *tick) recallAgain(ctx context.Context) error {
	if len(t.snap.Policy.Recalled) == 0 {
		return nil
	}
	recalled, err := recall.Survey(ctx, t.snap, t.snap.Policy.Recalled)
	if err == nil {
		err = recalled.Purge(ctx, t.State, t.org.Client)
	}
	if fault.KindOf(err) == fault.RecallRefused { // as the owner was told the first time
		t.note("After the server's restore, a recall was refused: " + fault.Headline(err) + ".")
		return nil
	}
	return err
}

// lostBatch is a batch that the server no longer has.
type lostBatch struct {
	cursor.SentBatch
	purpose seam.Purpose // for which it was first sent
}

func (t *tick) lostBatches(ctx context.Context, restore *central.Restore, c *cursor.Cursor) ([]lostBatch, error) {
	replays, _ := replaylog.Open(t.snap, t.org.Destination) // its batches are in other files, which may be whole
	exported, damagedExports, exportsErr := c.RecentBatches()
	replayed, damagedReplays, replaysErr := replays.RecentBatches()
	if err := errors.Join(exportsErr, replaysErr); err != nil {
		return nil, err
	}
	if damaged := damagedExports + damagedReplays; damaged > 0 {
		t.note(fmt.Sprintf("The records of %d batches are damaged, so only `hyp-replay` can send those again.", damaged))
	}
	byID := map[string]lostBatch{}
	for _, batch := range exported {
		byID[batch.ID] = lostBatch{batch, seam.ToOrg}
	}
	for _, batch := range replayed {
		byID[batch.ID] = lostBatch{batch, seam.ForReplay}
	}
	missing, err := restore.Missing(ctx, sorted.Keys(byID))
	var lost []lostBatch
	for _, id := range missing {
		lost = append(lost, byID[id])
	}
	return lost, err
}

// resend sends what is still cached of the batches, and still let out by policy.
func (t *tick) resend(
	ctx context.Context, link *ship.Link, c *cursor.Cursor, lost []lostBatch,
) (journal.Totals, error) {
	totals := journal.NewTotals()
	if len(lost) == 0 {
		return totals, nil
	}
	query := seam.Query{Purpose: seam.ToOrg, Disk: t.snap.NewResolver(), Partitions: t.snap.Listing.Partitions}
	asExport, unreadable := seam.Classify(ctx, t.snap, query)
	query.Purpose = seam.ForReplay
	asReplay, _ := seam.Classify(ctx, t.snap, query) // it fails as the first did
	if snapshot.NeedsRestart(unreadable) {
		return totals, unreadable
	}
	if err := t.saveFinds(ctx, query.Disk); err != nil {
		return totals, err
	}
	for _, from := range slices.Concat(asExport, asReplay) {
		again := &resending{Recorder: c.Recorder(), batches: t.sendable(lost, from, asExport)}
		rows := roaring64.FastOr(slices.Collect(maps.Values(again.batches))...)
		if rows.IsEmpty() {
			continue
		}
		result, err := ship.Ship(ctx, ship.Request{
			Jobs: []ship.Job{{From: from, Rows: rows}}, Send: link.Sink.Send, Recorder: again, Health: link.Health,
			ReplacesBatches: true, Stale: t.snap.Stale, Progress: func(sent, of int64) { t.Progress(link.Name, sent, of) },
		})
		totals.Add(result.Totals)
		if err != nil {
			return totals, err
		}
	}
	return totals, unreadable
}

// sendable returns, by id, the rows that may go again of the lost batches that belong to a classification.
func (t *tick) sendable(
	lost []lostBatch, from *seam.Classification, asExport []*seam.Classification,
) map[string]*roaring64.Bitmap {
	i := slices.IndexFunc(asExport, func(c *seam.Classification) bool { return c.Name == from.Name })
	if i < 0 {
		return nil
	}
	mayLeave := from.MayLeave()
	batches := map[string]*roaring64.Bitmap{}
	for _, batch := range lost {
		if batch.Partition != from.Name || batch.purpose != from.Purpose() {
			continue
		}
		rows := t.snap.Index.UnchangedSince(from.Name, batch.Rebuilds, roaring64.And(batch.Rows.Bitmap, mayLeave))
		if batch.purpose == seam.ForReplay {
			rows.AndNot(heldSince(asExport[i], batch.At))
		}
		batches[batch.ID] = rows
	}
	return batches
}

// heldSince returns the rows that a cutoff made after a time may hold. The owner's consent to a replay
// overrode only the cutoffs before it.
func heldSince(rows *seam.Classification, at time.Time) *roaring64.Bitmap {
	return rows.Rows(func(group *seam.Group) bool {
		_, cutoffs := rows.Covering(group)
		return group.Verdict.Reason.IsCutoff() && cutoffs.Latest() > at.UnixMicro()
	})
}

// resending has a shipment take the lost batches for batches in flight, and so send them under their ids.
type resending struct {
	ship.Recorder
	batches map[string]*roaring64.Bitmap
}

func (r *resending) InFlight(string) map[string]*roaring64.Bitmap { return r.batches }
