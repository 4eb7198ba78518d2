// Package export runs a tick, which sends each destination its pending rows, and plans one.
package export

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hypkit/lib/cache"
	"hypkit/lib/cursor"
	"hypkit/lib/enrol"
	"hypkit/lib/fault"
	"hypkit/lib/seam"
	"hypkit/lib/ship"
	"hypkit/lib/statefile"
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

var errOutOfTime = fault.New(fault.Busy, "--max-time ran out; the next run goes on from here")

type tick struct {
	Request
	view *seam.View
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
	if err := t.look(ctx); err != nil {
		return report, err
	}
	destinations, err := t.view.Machine.Select(request.To)
	if err != nil {
		return report, err
	}
	org, err := t.refreshConfig(ctx)
	if err == nil {
		err = t.holdAdopted(ctx)
	}
	if err == nil && t.view.Reviewing() != nil {
		t.view.LookForMarks(ctx) // a directory could be deleted before the window ends
		err = errors.Join(t.view.Remember(ctx), t.view.Reviewing())
	}
	defer func() { report.describe(t.view) }()
	if err != nil {
		return report, err
	}
	for _, destination := range destinations {
		link, linkErr := org, error(nil)
		if !destination.IsOrg() {
			link, linkErr = ship.Connect(t.view, destination, t.CAFile)
		}
		part := newPart(destination)
		if linkErr == nil {
			linkErr = t.serve(ctx, link, &part)
		}
		err = errors.Join(err, report.add(part, linkErr))
	}
	return report, err
}

// look opens a new view if the policy has changed.
func (t *tick) look(ctx context.Context) error {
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
		return fault.New(fault.Busy, "HypAware's daemon is running, and is this machine's exporter\nStop it with `hyp daemon stop` to export with hypkit.")
	}
	return nil
}

// refreshConfig returns the link to the org, if there is one.
func (t *tick) refreshConfig(ctx context.Context) (*ship.Link, error) {
	machine := t.view.Machine
	if machine.URL == "" {
		return nil, nil
	}
	link, err := ship.Connect(t.view, enrol.Destination{Name: enrol.Central, URL: machine.URL}, t.CAFile)
	if err != nil {
		return nil, err
	}
	if t.unanswered, t.unusable = link.RefreshConfig(ctx, machine); t.unanswered != nil && machine.Answered {
		t.Notify([]string{fmt.Sprintf("The org's config wasn't refreshed, so the last one holds: %v", fault.Headline(t.unanswered))})
	}
	return link, t.look(ctx)
}

// holdAdopted keeps what exports withheld of a newly org-managed client from any later cursor.
func (t *tick) holdAdopted(ctx context.Context) error {
	if !t.view.Adopted() {
		return nil
	}
	var cursors []*cursor.Cursor
	for _, destination := range t.view.Machine.Destinations() {
		c, err := cursor.Open(t.view, destination)
		if err != nil {
			return err
		}
		backlogs, _ := survey(ctx, t.view, c, t.view.Listing.Partitions, false) // the pass reports a bad partition
		for _, backlog := range backlogs {
			c.Of(backlog.Name).Align(backlog.Survey) // or its numbers could be those of a cache since rebuilt
		}
		cursors = append(cursors, c)
	}
	err := t.view.HoldWithheld(ctx, func(partition *cache.Partition, key uint64) bool {
		return slices.ContainsFunc(cursors, func(c *cursor.Cursor) bool { return c.Of(partition.Name).Withheld.Contains(key) })
	})
	return errors.Join(err, t.look(ctx))
}
