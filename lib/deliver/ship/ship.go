// Package ship sends surveyed rows to a destination: it records each batch before it leaves, keeps
// several in flight, retries, and splits a refused one down to the row that is to blame.
package ship

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/seam"
)

// Job is rows of one partition to send.
type Job struct {
	Survey *seam.Survey
	Rows   *roaring64.Bitmap
}

// Shipper is one run's sending to one destination. It outlasts changes of policy.
type Shipper struct {
	Link     *Link
	Send     func(ctx context.Context, id string, batch *seam.Batch) error
	Ledger   *ledger.Ledger
	Progress func(sent, of int64) // rows

	Totals journal.Totals
	Notes  []string

	alone sync.Mutex // batches go one at a time until one is accepted

	mu       sync.Mutex
	accepted bool
	probing  bool
	refusals map[string]int      // by partition, before any batch was accepted
	refusal  error               // the latest
	halted   map[string]bool     // datasets that are not being sent
	failures map[string]error    // by dataset
	faltered []string            // the datasets of the batches that the server has failed on since it last accepted one
	aside    map[string][]uint64 // by partition
	goal     int64
}

// Restart reports whether the error calls for a new view and new surveys, and another Ship.
func Restart(err error) bool { return errors.Is(err, seam.ErrStale) || errors.Is(err, errRewritten) }

// UntilSettled repeats a pass for as long as it calls for a restart, within reason.
func UntilSettled(pass func() error) (err error) {
	for range 100 {
		if err = pass(); !Restart(err) {
			break
		}
	}
	return err
}

// AfterScan makes a restart of a scan's error if compaction or a merge removed a file from under it.
func AfterScan(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errRewritten
	}
	return err
}

var errRewritten = errors.New("the cache kept being rewritten during the run; run it again")

// Ship sends the jobs, which were surveyed with view. One that fails doesn't stop the others.
func (s *Shipper) Ship(ctx context.Context, view *seam.View, jobs []Job) error {
	if s.refusals == nil {
		s.Totals, s.refusals, s.halted = journal.NewTotals(), map[string]int{}, map[string]bool{}
		s.aside, s.failures = map[string][]uint64{}, map[string]error{}
	}
	s.goal = s.Totals.Rows
	for _, job := range jobs {
		s.goal += int64(job.Rows.GetCardinality())
	}
	failed, err := s.pass(ctx, view, jobs)
	if err == nil && len(s.refusals) > 0 && !s.accepted {
		err = s.probe(ctx, view, jobs)
	}
	if err == nil && len(s.refusals) > 0 && s.accepted {
		clear(s.refusals)
		failed, err = s.pass(ctx, view, jobs)
	}
	if Restart(err) {
		return err
	}
	if err == nil && len(s.refusals) > 0 {
		err = s.allRefused(jobs)
	}
	for _, dataset := range slices.Sorted(maps.Keys(s.failures)) {
		failed = append(failed, s.failures[dataset])
	}
	if s.Totals.SetAside > 0 {
		failed = append(failed, fault.New(fault.SetAside, "rows set aside because the destination refuses them: %d\n%w", s.Totals.SetAside, s.refusal))
	}
	return errors.Join(append(failed, err)...)
}

// left returns the job's rows that are neither passed nor set aside by this run. No batch is in flight.
func (s *Shipper) left(job Job) *roaring64.Bitmap {
	left := s.Ledger.Of(job.Survey.Name).Unpassed(job.Rows)
	left.AndNot(roaring64.BitmapOf(s.aside[job.Survey.Name]...))
	return left
}

// pass goes once through the jobs. It returns the failures of single partitions, and what stopped it.
func (s *Shipper) pass(ctx context.Context, view *seam.View, jobs []Job) (failed []error, err error) {
	type plan struct {
		Job
		flights map[string]*roaring64.Bitmap
	}
	var plans []plan
	for _, job := range jobs {
		left := s.left(job)
		plans = append(plans, plan{Job{job.Survey, left}, s.takeFlights(job.Survey, left)})
	}
	p := s.newPipeline(ctx, view)
	for _, job := range plans {
		var err error
		for _, id := range slices.Sorted(maps.Keys(job.flights)) {
			if err == nil {
				err = job.Survey.Rebatch(p.starting, job.flights[id], p.emitter(job.Survey, id))
			}
		}
		if err == nil {
			err = job.Survey.Batches(p.starting, job.Rows, p.emitter(job.Survey, ""))
		}
		if err = AfterScan(err); Restart(err) {
			p.stop(err)
		} else if err != nil && !errors.Is(err, errSkipped) && p.starting.Err() == nil {
			failed = append(failed, job.Survey.Failed(err))
		}
	}
	return failed, p.wait()
}

// takeFlights moves rows that were in flight out of pending and returns them by batch id, so that
// they go again as the same batches. A server must never see other rows under an id, so a batch that
// policy has since thinned is dissolved. A store just replaces the object.
func (s *Shipper) takeFlights(survey *seam.Survey, pending *roaring64.Bitmap) map[string]*roaring64.Bitmap {
	flights := map[string]*roaring64.Bitmap{}
	for id, recorded := range s.Ledger.Of(survey.Name).Flights {
		rows := roaring64.And(recorded.Bitmap, pending)
		if rows.IsEmpty() || s.Link.IsOrg() && rows.GetCardinality() < recorded.AndCardinality(survey.All) {
			s.Ledger.Ground(survey.Name, id)
		} else {
			flights[id] = rows
			pending.AndNot(rows)
		}
	}
	return flights
}
