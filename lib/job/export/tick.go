// Package export runs a tick, which sends each destination its pending rows, and plans one.
package export

import (
	"context"
	"errors"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/deliver/sink/blob"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Request describes a tick.
type Request struct {
	State statefile.Dir
	To    string // a destination's name, or "" for all
	cursor.Options
	// MayBeIdle makes it no failure that a machine which has left its org has no destination.
	MayBeIdle bool
	MaxTime   time.Duration
	CAFile    string
	Notify    snapshot.Notify
	Progress  func(destination string, sent, of int64)
}

func (r *Request) note(text string) { r.Notify([]policy.Notice{{Text: text}}) }

var errOutOfTime = fault.New(fault.OutOfTime, "--max-time ran out; the next run goes on from here")

type tick struct {
	Request
	snap    *snapshot.Snapshot // the latest
	org     *ship.OrgLink      // nil if there is no org
	refresh ship.Refresh
	agreed  *agreement // nil unless this is a release
}

// Run runs one tick. One destination's or partition's failure doesn't stop the others.
func Run(ctx context.Context, request Request) (*Report, error) {
	return (&tick{Request: request}).run(ctx)
}

func (t *tick) run(ctx context.Context) (*Report, error) {
	report := NewReport()
	unlock, err := t.State.Lock(ctx, statefile.ExportLock)
	if err != nil {
		return report, err
	}
	defer unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, t.MaxTime, errOutOfTime)
	defer cancel()

	destinations, err := t.begin(ctx)
	if err == nil {
		err = t.snap.RefuseInReview()
	}
	if err == nil {
		err = t.exportToEach(ctx, destinations, report)
	} else if t.org != nil {
		t.noteUnanswered()
		err = errors.Join(err, t.org.Health.Save(ctx))
	}
	if t.snap != nil {
		report.describe(t.snap)
	}
	return report, err
}

// begin reads the policy, refreshes the org's config, and returns the destinations to send to.
func (t *tick) begin(ctx context.Context) ([]enrol.Destination, error) {
	if err := t.reloadPolicy(ctx); err != nil {
		return nil, err
	}
	machine := t.snap.Machine
	if t.MayBeIdle && t.snap.Policy.Left && len(machine.Destinations()) == 0 {
		return nil, nil
	}
	destinations, err := machine.Select(t.To)
	if err != nil || machine.URL == "" {
		return destinations, err
	}
	t.org = ship.NewOrgLink(t.snap, t.CAFile)
	t.refresh = t.org.RefreshConfig(ctx, machine)
	return destinations, t.reloadIfStale(ctx)
}

func (t *tick) reloadIfStale(ctx context.Context) error {
	if !t.snap.Stale() {
		return nil
	}
	return t.reloadPolicy(ctx)
}

func (t *tick) reloadPolicy(ctx context.Context) error {
	snap, err := snapshot.Open(ctx, t.State, snapshot.Writing, t.Notify)
	if err != nil {
		return err
	}
	t.snap = snap
	return checkDaemon(snap.Machine)
}

func checkDaemon(machine *enrol.Machine) error {
	if !machine.DaemonRuns() {
		return nil
	}
	err := fault.New(fault.DaemonRuns, "HypAware's daemon is running, and is this machine's exporter")
	return fault.WithHint(err, "Stop it with `hyp daemon stop` to export with hypkit.")
}

func (t *tick) exportToEach(ctx context.Context, destinations []enrol.Destination, report *Report) (failed error) {
	deadline, _ := ctx.Deadline()
	isOrgExplained := false
	for i, destination := range destinations {
		// Each gets a share of the time that is left, so that one which hangs starves no other.
		share := time.Until(deadline) / time.Duration(len(destinations)-i)
		within, cancel := context.WithTimeoutCause(ctx, share, errOutOfTime)
		part := newPart(destination)
		err := t.exportTo(within, t.linkTo(destination), &part)
		cancel()
		isOrgExplained = isOrgExplained || destination.IsOrg() && fault.ExitOf(err) == fault.ExitFailed
		failed = errors.Join(failed, report.add(part, err))
	}
	if !isOrgExplained {
		t.noteUnanswered()
	}
	if fault.ExitOf(failed) != fault.ExitFailed && t.To == "" && len(destinations) > 0 && report.isDrained() {
		failed = errors.Join(failed, snapshot.MarkDelivered(ctx, t.snap))
	}
	return failed
}

func (t *tick) noteUnanswered() {
	if t.refresh.Unanswered != nil && t.snap.Machine.Answered {
		t.note("The org's config wasn't refreshed, so the last one holds: " + fault.Headline(t.refresh.Unanswered))
	}
}

// linkTo is where each kind of destination gets its sink.
func (t *tick) linkTo(destination enrol.Destination) *ship.Link {
	if destination.IsOrg() {
		return t.org.Link
	}
	return ship.NewLink(t.snap, destination, t.CAFile, func(transport *sink.Transport) sink.Sink {
		return blob.New(destination, transport)
	})
}
