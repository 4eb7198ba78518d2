package export

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// exportTo sends one destination its rows, and records how that went.
func (t *tick) exportTo(ctx context.Context, link *ship.Link, part *Part) error {
	defer link.Close()
	err := t.refresh.Unusable
	if err == nil {
		err = t.drain(ctx, link, part)
	}
	if errors.Is(err, errOutOfTime) && part.Rows == 0 {
		err = errors.Join(err, errors.New("no row was acknowledged in that time"))
	}
	if link.IsOrg() {
		err = t.checkCredential(link, part, err)
	}
	link.Health.MinAge = t.MinAge
	link.Health.RecordRun(err, part.Rows > 0)
	return errors.Join(err, link.Health.Save(ctx))
}

// checkCredential fails even a tick that had nothing to send, if the server turned the machine away.
func (t *tick) checkCredential(link *ship.Link, part *Part, err error) error {
	switch {
	case fault.KindOf(err) == fault.BadCredential:
		link.Health.CredentialRefused = true
	case part.Rows > 0:
		link.Health.CredentialRefused = false
	case err == nil && fault.KindOf(t.refresh.Unanswered) == fault.BadCredential:
		return t.refresh.Unanswered
	}
	return err
}

// drain makes passes until one has run to its end under a single policy.
func (t *tick) drain(ctx context.Context, link *ship.Link, part *Part) error {
	c, err := cursor.Open(t.snap, link.Destination)
	if err != nil {
		return err
	}
	reload := t.reloadIfStale
	err = snapshot.UntilSettled(func() error {
		if err := reload(ctx); err != nil {
			return err
		}
		reload = t.reloadPolicy // a rewritten cache needs a new snapshot too
		if err := t.maySendTo(link); err != nil {
			return err
		}
		restoreErr := t.makeGoodRestore(ctx, link, c, part)
		if snapshot.NeedsRestart(restoreErr) {
			return restoreErr
		}
		return errors.Join(restoreErr, t.pass(ctx, link, c, part))
	})
	return errors.Join(err, c.Close(ctx))
}

func (t *tick) maySendTo(link *ship.Link) error {
	if !link.IsIn(t.snap) {
		return fault.New(fault.EnrolmentChanged, "it was left or changed during the run, so nothing more was sent")
	}
	if err := seam.CheckPatterns(t.snap); err != nil {
		return err
	}
	return t.snap.RefuseInReview()
}

// pass finds what is pending, sends it, and moves the cursor past the rest.
func (t *tick) pass(ctx context.Context, link *ship.Link, c *cursor.Cursor, part *Part) error {
	backlog, unreadable := c.Backlog(ctx, t.snap, t.snap.Listing.Partitions, t.Options)
	if snapshot.NeedsRestart(unreadable) || ctx.Err() != nil {
		return unreadable
	}
	if err := t.saveFinds(ctx, backlog.Disk); err != nil {
		return err
	}
	result, unsent := t.send(ctx, link, c, backlog)
	part.Add(result.Totals)
	if snapshot.NeedsRestart(unsent) {
		return unsent
	}
	for _, note := range result.Notes {
		t.note(note)
	}
	part.addBacklog(backlog)
	part.Pending = c.Left(backlog)
	wasAnswered := unsent == nil || fault.KindOf(unsent) == fault.SetAside
	return errors.Join(unreadable, explainWaiting(backlog), unsent, c.Finish(t.snap, backlog, wasAnswered))
}

// saveFinds comes before any row is passed over for a mark that was found just now.
func (t *tick) saveFinds(ctx context.Context, disk *dirs.Resolver) (err error) {
	t.snap, err = snapshot.SaveFinds(ctx, t.snap, disk)
	return err
}

func (t *tick) send(ctx context.Context, link *ship.Link, c *cursor.Cursor, backlog *cursor.Backlog) (
	ship.Result, error,
) {
	var jobs []ship.Job
	for _, part := range backlog.Parts {
		rows := t.agreed.restrict(t.snap, link.Destination, part)
		if !rows.IsEmpty() {
			later := roaring64.Or(part.Waiting, roaring64.AndNot(part.Pending, rows))
			jobs = append(jobs, ship.Job{From: part.Classification, Rows: rows, Retried: part.Retried, ForLaterRun: later})
		}
	}
	if len(jobs) == 0 {
		return ship.Result{}, nil
	}
	if awaitsConfig(t.snap.Machine, link.Destination) {
		return ship.Result{}, t.refresh.AwaitsConfig()
	}
	return ship.Ship(ctx, ship.Request{
		Jobs: jobs, Send: link.Sink.Send, Recorder: c.Recorder(), Health: link.Health,
		ReplacesBatches: !link.IsOrg(), WritesParquet: link.Format == enrol.Parquet, Stale: t.snap.Stale,
		Progress: func(sent, of int64) { t.Progress(link.Name, sent, of) },
	})
}

// awaitsConfig reports whether the org's rules aren't known yet. Where HypAware enrolled the machine
// and has only its seed, that holds up blob destinations too.
func awaitsConfig(machine *enrol.Machine, destination enrol.Destination) bool {
	hasOnlySeed := machine.By == enrol.ByHypAware && machine.HasCentralLayer && machine.URL != ""
	return !machine.Answered && (destination.IsOrg() || hasOnlySeed)
}

// explainWaiting is an error for each reason that rows of the backlog couldn't be judged.
func explainWaiting(backlog *cursor.Backlog) (all error) {
	for _, reason := range backlog.Waiting {
		err := fault.New(fault.Failed, "%s, so rows wait: %d", reason.Verdict, reason.Rows)
		if reason.Reason == policy.Unsearchable {
			err = fault.WithHint(err, "Make it readable, or mark it or the rows' directories with `hyp-policy dir`.")
		}
		if reason.Reason == policy.ImportBehind {
			err = fault.WithHint(err, "Run `hyp-import`, which reads them again, once.")
		}
		all = errors.Join(all, err)
	}
	return all
}
