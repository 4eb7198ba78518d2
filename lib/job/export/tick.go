// Package export runs a tick, which sends each destination its pending rows, and plans one.
package export

import (
	"cmp"
	"context"
	"errors"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

// Request describes a tick.
type Request struct {
	State    statefile.Dir
	To       string // a destination's name, or "" for all
	Retry    bool   // try set-aside rows even if they are not due
	MaxTime  time.Duration
	CAFile   string
	Notify   func(notes []string)
	Progress func(destination string, sent, of int64)
}

var errOutOfTime = fault.New(fault.Locked, "--max-time ran out; the next run goes on from here")

type tick struct {
	Request
	view *seam.View
	look func() error // opens a new view, for the rest of the run, if the policy has changed
	// unanswered is why the org's config couldn't be had, and unusable is why it can't be obeyed.
	unanswered, unusable error
}

// Run runs one tick. One destination's or partition's failure doesn't stop the others.
func Run(ctx context.Context, request Request) (*Report, error) {
	report, t := NewReport(), &tick{Request: request}
	unlock, err := request.State.Lock(ctx, statefile.ExportLock)
	if err != nil {
		return report, err
	}
	defer unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, request.MaxTime, errOutOfTime)
	defer cancel()
	t.look = func() error { return t.open(ctx) }
	destinations, org, err := t.begin(ctx)
	if t.view == nil {
		return report, err
	}
	defer func() { report.describe(t.view) }()
	if err != nil {
		t.view.LookForMarks(ctx) // their directories could be deleted before a tick gets this far
		return report, errors.Join(err, t.view.Remember(ctx))
	}
	for i, destination := range destinations {
		link, part := org, newPart(destination)
		if !destination.IsOrg() {
			link = ship.Connect(t.view, destination, t.CAFile)
		}
		deadline, _ := ctx.Deadline() // each gets a share of what is left, so that one that hangs starves no other
		share, cancel := context.WithTimeoutCause(ctx, time.Until(deadline)/time.Duration(len(destinations)-i), errOutOfTime)
		failed := t.serve(share, link, &part)
		cancel()
		err = errors.Join(err, report.add(part, failed))
	}
	return report, err
}

// begin reads the policy, refreshes the org's config and checks that the tick may send. org is the
// link to the org's server, if there is one.
func (t *tick) begin(ctx context.Context) (destinations []enrol.Destination, org *ship.Link, err error) {
	if err := t.look(); err != nil {
		return nil, nil, err
	}
	machine := t.view.Machine
	if destinations, err = machine.Select(t.To); err != nil {
		return nil, nil, err
	}
	if machine.URL != "" {
		org = ship.Connect(t.view, enrol.Destination{Name: enrol.Central, URL: machine.URL}, t.CAFile)
		if t.unanswered, t.unusable = org.RefreshConfig(ctx, machine); t.unanswered != nil && machine.Answered {
			t.Notify([]string{"The org's config wasn't refreshed, so the last one holds: " + fault.Headline(t.unanswered)})
		}
	}
	return destinations, org, cmp.Or(t.look(), t.view.Reviewing())
}

func (t *tick) open(ctx context.Context) error {
	if t.view != nil && !t.view.Stale() {
		return nil
	}
	view, err := seam.Open(ctx, t.State, seam.Writing)
	if err != nil {
		return err
	}
	t.view = view
	t.Notify(view.Notes)
	return standDown(view)
}

func standDown(view *seam.View) error {
	if view.Machine.DaemonRuns() {
		return fault.New(fault.Locked, "HypAware's daemon is running, and is this machine's exporter\nStop it with `hyp daemon stop` to export with hypkit.")
	}
	return nil
}
