package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/seam"
)

// Withdraw makes the report say that nothing has landed.
func (r *Replay) Withdraw() {
	withheld := r.Report.Withheld
	r.Report.Totals, r.Report.DryRun = journal.NewTotals(), false
	r.Report.Withheld = withheld
}

// Send sends those rows of the preview that policy still allows. The report then counts what landed.
func (r *Replay) Send(ctx context.Context) error {
	r.Withdraw()
	unlock, err := r.State.Lock(ctx, statefile.ReplayLock)
	if err != nil {
		return err
	}
	defer unlock()
	defer r.link.Close()
	progress, err := ledger.Open(r.progressPath())
	if err != nil {
		return err
	}
	replayed, err := ledger.OpenReplayed(r.State, r.link.Key)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.view.Remember(ctx), r.look(ctx)); err != nil {
		return err
	}
	unanswered, err := r.link.RefreshConfig(ctx, r.view.Machine)
	if err != nil {
		return err
	}
	shipper := &ship.Shipper{Link: r.link, Send: r.replayer.Replay, Ledger: progress, Progress: r.Progress}
	err = ship.UntilSettled(func() error {
		if err := r.look(ctx); err != nil {
			return err
		} else if !r.view.Machine.Answered {
			return ship.Unanswered(unanswered)
		}
		return r.pass(ctx, shipper, replayed)
	})
	r.Report.Add(shipper.Totals)
	for name, record := range progress.Partitions {
		replayed.Of(name).Sent.Or(record.Sent.Bitmap)
	}
	finished := err == nil || fault.ExitOf(err) == fault.ExitPartial
	if err = errors.Join(err, progress.Log(ctx, r.State, journal.Replay, r.link.Destination), replayed.Save(), r.link.Outcome.SaveWait(ctx)); !finished {
		return err
	}
	if missed := r.Report.Previewed - r.Report.Rows - r.Report.SetAside; missed > 0 {
		r.Notify([]string{fmt.Sprintf("Rows of the preview that were not sent, because policy or the cache changed since: %d.", missed)})
	}
	return errors.Join(err, statefile.Discard(r.progressPath()))
}

// look reads the policy afresh, and checks that the replay may still run.
func (r *Replay) look(ctx context.Context) error {
	view, err := seam.Open(ctx, r.State, seam.Writing)
	if err != nil {
		return err
	}
	if r.view = view; !view.Has(r.link.Destination, r.link.Key) {
		return fault.New(fault.Declined, "the enrolment changed since the preview, so nothing more was sent")
	}
	return cmp.Or(view.Reviewing(), r.allowed())
}

func (r *Replay) pass(ctx context.Context, shipper *ship.Shipper, replayed *ledger.Ledger) error {
	surveys, err := r.survey(ctx, func(partition string) cache.Witnesses {
		all := cache.Witnesses{}
		maps.Copy(all, r.agreed[partition].witnesses)
		maps.Copy(all, shipper.Ledger.Of(partition).Witnesses)
		maps.Copy(all, replayed.Of(partition).Witnesses)
		return all
	})
	if err = cmp.Or(err, r.view.Remember(ctx)); err != nil {
		return err
	}
	var jobs []ship.Job
	for _, survey := range surveys {
		shipper.Ledger.Of(survey.Name).Align(survey)
		replayed.Of(survey.Name).Align(survey)
		previewed, ok := r.agreed[survey.Name]
		if !ok {
			continue
		}
		rows := roaring64.And(previewed.rows, r.eligible(survey))
		if confirmed, contradicted := previewed.witnesses.Compare(survey.Found); contradicted || !confirmed && !rows.IsEmpty() && rows.Minimum() < cache.Unnumbered {
			return errors.New("the cache was rebuilt since the preview, so nothing more was sent; run it again")
		}
		jobs = append(jobs, ship.Job{Survey: survey, Rows: rows})
	}
	return shipper.Ship(ctx, r.view, jobs)
}
