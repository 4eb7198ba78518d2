package status

import (
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/deliver/cursor"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// describeBacklog says which of the pending rows are too new to leave, and since when the rest could have.
func (d *Destination) describeBacklog(
	ctx context.Context, snap *snapshot.Snapshot, a *account.Account, minAge time.Duration,
) error {
	pending := map[*seam.Classification][]*roaring64.Bitmap{}
	for _, entry := range a.Entries {
		if entry.State == cursor.Pending {
			pending[entry.From] = append(pending[entry.From], entry.Rows)
		}
	}
	var ready []time.Time // for each partition, when its first pending row was there and old enough
	for from, parts := range pending {
		rows := roaring64.FastOr(parts...)
		if err := d.takeOutTooNew(ctx, from, rows, minAge); err != nil {
			return from.Failed(err)
		}
		if !rows.IsEmpty() {
			ready = append(ready, readyAt(from, rows, minAge))
		}
	}
	if len(ready) > 0 {
		d.WaitingSince = new(d.waitingSince(snap, slices.MinFunc(ready, time.Time.Compare)))
	}
	return nil
}

func (d *Destination) takeOutTooNew(
	ctx context.Context, from *seam.Classification, rows *roaring64.Bitmap, minAge time.Duration,
) error {
	if minAge <= 0 {
		return nil
	}
	byUnit, err := from.DatedAfter(ctx, rows, time.Now().Add(-minAge))
	for _, young := range byUnit {
		rows.AndNot(young.Rows)
		d.TooNew += int64(young.Rows.GetCardinality())
		first, last := time.UnixMicro(young.Oldest).Add(minAge), time.UnixMicro(young.Newest).Add(minAge)
		if d.FirstOfAge == nil || first.Before(*d.FirstOfAge) {
			d.FirstOfAge = &first
		}
		if d.LastOfAge == nil || last.After(*d.LastOfAge) {
			d.LastOfAge = &last
		}
	}
	return err
}

// readyAt returns when the first of some rows had both arrived and come of age.
func readyAt(from *seam.Classification, rows *roaring64.Bitmap, minAge time.Duration) time.Time {
	arrived := from.Arrived(rows)
	oldest := arrived.UnixMicro() // no row counts as newer than its arrival
	for _, group := range from.Groups {
		if group.Rows.Intersects(rows) {
			oldest = min(oldest, group.First)
		}
	}
	return slices.MaxFunc([]time.Time{arrived, time.UnixMicro(oldest).Add(minAge)}, time.Time.Compare)
}

// waitingSince returns the time from which an export could have sent a row that was ready then, and hasn't.
func (d *Destination) waitingSince(snap *snapshot.Snapshot, ready time.Time) time.Time {
	moments := []time.Time{ready, snap.Machine.JoinedAt}
	if !d.IsOrg() {
		moments[1] = snap.Machine.StoresChanged()
	}
	if d.LastSuccess != nil {
		moments = append(moments, *d.LastSuccess)
	}
	if windowEnd := snap.Policy.Window.Until(); windowEnd.Before(time.Now()) {
		moments = append(moments, windowEnd)
	}
	return slices.MaxFunc(moments, time.Time.Compare)
}
