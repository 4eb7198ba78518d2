package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/snapshot"
)

// ClearTotals makes the report say that nothing has landed.
func (r *Replay) ClearTotals() {
	withheld := r.Report.Withheld
	r.Report.Totals = journal.NewTotals()
	r.Report.Withheld = withheld
	r.Report.DryRun = false
}

// Send sends those rows of the preview that policy still allows. The report then counts what landed.
func (r *Replay) Send(ctx context.Context) error {
	r.ClearTotals()
	unlock, err := r.State.Lock(ctx, statefile.ReplayLock)
	if err != nil {
		return err
	}
	defer unlock()
	defer r.link.Close()
	snap, err := r.reloadPolicy(ctx)
	if err != nil {
		return err
	}
	log, err := replaylog.Open(snap, r.link.Destination)
	if err != nil {
		return err
	}
	refresh := r.link.RefreshConfig(ctx, snap.Machine)
	if refresh.Unusable != nil {
		return refresh.Unusable
	}
	err = snapshot.UntilSettled(func() error { return r.pass(ctx, log, refresh) })
	if err == nil || fault.KindOf(err) == fault.SetAside {
		r.finish(log)
	}
	return errors.Join(err, log.Close(ctx, r.Report.Withheld), r.link.Health.SaveWait(ctx))
}

// reloadPolicy reads the policy afresh, and checks that the replay may still run.
func (r *Replay) reloadPolicy(ctx context.Context) (*snapshot.Snapshot, error) {
	snap, err := snapshot.Open(ctx, r.State, snapshot.Writing, r.Notify)
	if err != nil {
		return nil, err
	}
	if !r.link.IsIn(snap) {
		return nil, fault.New(fault.EnrolmentChanged, "the enrolment changed since the preview, so nothing more was sent")
	}
	if err := snap.RefuseInReview(); err != nil {
		return nil, err
	}
	return snap, r.refuseLocalClient(snap)
}

// pass sends what is left of the preview, under the policy of the moment.
func (r *Replay) pass(ctx context.Context, log *replaylog.Log, refresh ship.Refresh) error {
	snap, err := r.reloadPolicy(ctx)
	if err != nil {
		return err
	}
	if !snap.Machine.Answered {
		return refresh.AwaitsConfig()
	}
	disk := snap.NewResolver()
	all, err := r.classify(ctx, snap, disk)
	if err != nil {
		return err
	}
	if _, err := snapshot.SaveFinds(ctx, snap, disk); err != nil {
		return err
	}
	var jobs []ship.Job
	for _, rows := range all {
		if r.agreed[rows.Name] == nil {
			continue
		}
		if err := log.Prepare(rows, snap.Index); err != nil {
			return err
		}
		left := roaring64.And(r.agreed[rows.Name], r.eligible(rows))
		left.AndNot(log.Unfinished(rows.Name))
		left = snap.Index.UnchangedNumbers(rows.Name, r.previewed.Index, left)
		jobs = append(jobs, ship.Job{From: rows, Rows: left})
	}
	result, err := ship.Ship(ctx, ship.Request{
		Jobs: jobs, Send: r.replayer.Replay, Recorder: log.Recorder(),
		Health: r.link.Health, Stale: snap.Stale, Progress: r.Progress,
	})
	if snapshot.NeedsRestart(err) {
		result.SetAside = 0 // the next pass tries those again
	}
	r.Report.Add(result.Totals)
	return err
}

func (r *Replay) finish(log *replaylog.Log) {
	for partition, rows := range r.wanted {
		log.Finished(partition, rows)
	}
	if missed := r.Report.Previewed - r.Report.Rows - r.Report.SetAside; missed > 0 {
		r.note(fmt.Sprintf("Rows of the preview that were not sent, because policy or the cache changed since: %d.", missed))
	}
}
