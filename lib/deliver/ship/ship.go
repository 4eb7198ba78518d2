// Package ship sends classified rows to one destination, under one policy.
//
// A shipment goes through three phases, and most end after the first:
//
//  1. Stream (stream.go). Every batch is recorded, and then sent, several at once. A batch that is
//     refused is left behind.
//  2. Probe (refusal.go). If nothing was accepted, single rows are tried, to learn whether the
//     destination refuses everything. If it does, all rows stay pending.
//  3. Isolate (refusal.go). Refused batches are halved down to the rows that are to blame, which are set aside.
//
// Say that a firewall forbids row c of the batch [a b c d]. Streaming sends [a b c d], which is refused.
// Probing sends [d], which is accepted. Isolating sends [a b c], [a], [b c], [b] and [c], and sets c aside
// once it has seen that the destination still accepts other rows.
//
// Every attempt, in any phase, goes through attempt.go, which first checks that the policy is unchanged.
package ship

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/deliver/health"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Recorder keeps what becomes of each batch. It is safe for concurrent use.
type Recorder interface {
	// Begin gives a batch its id, and returns once both are on disk.
	Begin(partition string, batch *seam.Batch) (id string, err error)
	Ack(partition, id string, batch *seam.Batch)
	Abandon(partition, id string)
	SetAside(partition string, key uint64)
	// InFlight returns the rows of each batch that was begun, and neither acknowledged nor abandoned.
	InFlight(partition string) map[string]*roaring64.Bitmap
	// Sync returns once all of that is on disk.
	Sync() error
}

// Job is rows of one partition to send.
type Job struct {
	From *seam.Classification
	Rows *roaring64.Bitmap
	// Retried are those of Rows that were set aside before. It may be nil.
	Retried *roaring64.Bitmap
	// ForLaterRun are other rows that a later run will send. A batch in flight that has one waits for it. It may be nil.
	ForLaterRun *roaring64.Bitmap
}

// Request describes a shipment.
type Request struct {
	Jobs     []Job
	Send     func(ctx context.Context, id string, batch *seam.Batch) error
	Recorder Recorder
	Health   *health.Record
	// ReplacesBatches says that sending an id again replaces what was stored under it, as in a blob store.
	ReplacesBatches bool
	WritesParquet   bool
	// Stale reports whether the policy has changed. It cuts waits short.
	Stale    func() bool
	Progress func(sent, of int64) // rows
}

// Result says what a shipment did, whether or not it failed.
type Result struct {
	journal.Totals
	Notes []string
}

// shipment is a Request under way.
type shipment struct {
	Request
	jobs  []*job
	tally *tally

	// halted ends when no more requests may start. Those under way are left to finish.
	halted context.Context
	halt   context.CancelCauseFunc
}

// Ship sends the jobs. One that fails doesn't stop the others. If the error needs a restart, it says
// nothing else, since the next shipment meets again whatever is still wrong.
func Ship(ctx context.Context, request Request) (Result, error) {
	s := &shipment{Request: request}
	for _, given := range request.Jobs {
		s.jobs = append(s.jobs, newJob(given))
	}
	s.tally = newTally(s.jobs, request.Progress)
	s.halted, s.halt = context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		s.watch()
	}()

	for _, phase := range []func(context.Context){s.stream, s.probe, s.isolate} {
		if s.halted.Err() == nil {
			phase(ctx)
		}
	}
	stopped := context.Cause(s.halted)
	s.halt(nil)
	<-watched

	if snapshot.NeedsRestart(stopped) {
		return s.tally.result, stopped
	}
	failed := s.outcome(stopped)
	return s.tally.result, failed
}

// watch saves acknowledgements as they come, and halts the shipment if the policy changes during a wait.
func (s *shipment) watch() {
	for sleep(s.halted, 200*time.Millisecond) == nil {
		if err := s.Recorder.Sync(); err != nil {
			s.halt(err)
		}
		if s.Stale() {
			s.halt(snapshot.ErrStale)
		}
	}
}

// outcome joins what went wrong with each job to what stopped the shipment, if anything did.
func (s *shipment) outcome(stopped error) (err error) {
	for _, j := range s.jobs {
		err = errors.Join(err, j.failure)
		if stopped != nil || j.isClosed || j.left.IsEmpty() {
			continue
		}
		refusal := s.tally.refusalOf(j)
		switch {
		case refusal == nil && j.failure == nil:
			err = errors.Join(err, errors.New("the server keeps failing, so the rest is left for the next run"))
		case refusal == nil:
		case j.hasOnlyRetriedLeft():
			s.tally.result.SetAside += int64(j.left.GetCardinality())
			s.tally.whySetAside = refusal
		default:
			err = errors.Join(err, fmt.Errorf("every batch of %s was refused, so its rows stay pending: %w",
				j.From.Dataset.Name, refusal))
		}
	}
	if count := s.tally.result.SetAside; count > 0 {
		setAside := fault.New(fault.SetAside, "rows set aside: %d; the last because %w", count, s.tally.whySetAside)
		err = errors.Join(err, setAside)
	}
	return errors.Join(err, stopped)
}

func sleep(ctx context.Context, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
