package export

import (
	"cmp"
	"context"
	"errors"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/seam"
)

// serve sends one destination its rows, and records how that went.
func (t *tick) serve(ctx context.Context, link *ship.Link, part *Part) error {
	defer link.Close()
	err := t.unusable
	if err == nil {
		err = t.drain(ctx, link, part)
	}
	if errors.Is(err, errOutOfTime) && part.Rows == 0 {
		err = errors.Join(err, errors.New("no row was acknowledged in that time"))
	}
	outcome, now := link.Outcome, time.Now().UTC().Truncate(time.Millisecond)
	switch code := fault.ExitOf(err); {
	case code == fault.ExitFailed:
		outcome.Failed, outcome.LastError, outcome.LastErrorAt = true, fault.Headline(err), now
	case code == fault.ExitOK, code == fault.ExitPartial, part.Rows > 0:
		outcome.Failed, outcome.LastSuccess = false, now
	}
	outcome.LastRun = now
	return errors.Join(err, outcome.Save(ctx))
}

// drain makes passes until one has run to its end under a single policy.
func (t *tick) drain(ctx context.Context, link *ship.Link, part *Part) error {
	var c *cursor.Cursor
	shipper := &ship.Shipper{Link: link, Send: link.Sink.Send, Progress: func(sent, of int64) { t.Progress(link.Name, sent, of) }}
	err := ship.UntilSettled(func() (err error) {
		if err := cmp.Or(t.look(), t.view.Reviewing()); err != nil {
			return err
		}
		if !t.view.Has(link.Destination, link.Key) {
			return fault.New(fault.Declined, "it was left or changed during the run, so nothing more was sent")
		}
		if c == nil {
			if c, err = cursor.Open(t.view, link.Destination); err != nil {
				return err
			}
			shipper.Ledger = c.Ledger
		}
		return t.pass(ctx, c, shipper, part)
	})
	part.Add(shipper.Totals)
	if t.Notify(shipper.Notes); c == nil {
		return err
	}
	return errors.Join(err, c.Log(ctx, t.State, journal.Export, link.Destination))
}

func (t *tick) pass(ctx context.Context, c *cursor.Cursor, shipper *ship.Shipper, part *Part) error {
	backlogs, failed := survey(ctx, t.view, c, t.view.Listing.Partitions, t.Retry)
	if err := cmp.Or(t.view.Remember(ctx), context.Cause(ctx)); err != nil {
		return err
	}
	for _, backlog := range backlogs {
		if err := backlog.RecordWithheld(ctx, c.Unrecorded(backlog)); err != nil {
			return ship.AfterScan(err)
		}
	}
	if t.view.Stale() {
		return seam.ErrStale
	}
	backlogs, unaccounted := account(c, backlogs, part)
	var jobs []ship.Job
	for _, backlog := range backlogs {
		if !backlog.Pending.IsEmpty() {
			jobs = append(jobs, ship.Job{Survey: backlog.Survey, Rows: backlog.Pending})
		}
	}
	var err error
	switch {
	case len(jobs) == 0:
	case shipper.Link.IsOrg() && !t.view.Machine.Answered:
		err = ship.Unanswered(t.unanswered)
	default:
		if err = shipper.Ship(ctx, t.view, jobs); ship.Restart(err) {
			return err
		}
	}
	tried := err == nil || fault.ExitOf(err) == fault.ExitPartial
	for _, backlog := range backlogs {
		err = errors.Join(err, c.Finish(backlog, tried))
		part.Pending += int64(c.Left(backlog).GetCardinality())
	}
	return errors.Join(failed, unaccounted, err)
}
