package ship

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// retries says how a batch is tried again after a 500.
type retries struct {
	count     int
	firstWait time.Duration // doubled each time
}

var (
	patientRetries = retries{3, 200 * time.Millisecond} // also for lost connections and gateways' errors
	briefRetries   = retries{1, 50 * time.Millisecond}  // once a 500 is known to persist
	throttleWaits  = retries{6, 200 * time.Millisecond} // for a 429 or a 503 that names no time
)

// delivery is how the sending of one batch ended.
type delivery int

const (
	accepted delivery = iota
	refused           // a row may be to blame
	givenUp           // for this run, and no row is to blame
)

// deliver records a batch unless it already has an id, sends it, and records how that ended.
//
// A refused batch keeps its id if an attempt may have stored it, since the rows must then go under
// that id or not at all, until the destination has shown that it accepts others.
func (s *shipment) deliver(ctx context.Context, j *job, id string, batch *seam.Batch, on500 retries) delivery {
	if s.halted.Err() != nil {
		return givenUp
	}
	wasInFlight := id != ""
	if !wasInFlight {
		var err error
		id, err = s.Recorder.Begin(j.From.Name, batch)
		if err != nil {
			s.halt(err)
			return givenUp
		}
	}
	inDoubt, err := s.sendWithRetry(ctx, id, batch, on500, wasInFlight)
	if err == nil {
		s.Recorder.Ack(j.From.Name, id, batch)
		s.tally.accept(j, id, batch)
		return accepted
	}
	failure, isFailure := errors.AsType[*sink.Failure](err)
	switch {
	case !isFailure, failure.Kind == sink.ConnectionLost, failure.Kind == sink.Throttled:
		s.halt(err)
	case failure.Kind == sink.GatewayError:
		s.tally.leaveInDoubt(j, batch, failure)
	case !failure.IsRefusal():
		s.tally.closeDataset(batch.Dataset().Name, failure)
	default:
		if on500 == briefRetries || !inDoubt {
			s.Recorder.Abandon(j.From.Name, id)
		}
		s.tally.refuse(j, failure)
		return refused
	}
	return givenUp
}

// sendWithRetry makes attempts until one succeeds, or fails in a way that another would not mend.
// inDoubt says that one which failed, in this run or an earlier one, may have been stored.
func (s *shipment) sendWithRetry(
	ctx context.Context, id string, batch *seam.Batch, on500 retries, wasInFlight bool,
) (inDoubt bool, err error) {
	inDoubt = wasInFlight
	for failures := 0; ; {
		err := s.attempt(ctx, id, batch)
		failure, isFailure := errors.AsType[*sink.Failure](err)
		if !isFailure {
			return inDoubt, err
		}
		if failure.Kind == sink.Throttled && failure.Wait > 0 {
			s.postpone(time.Now().Add(failure.Wait))
			continue
		}
		allowed := retriesAfter(failure.Kind, on500)
		if failure.Kind == sink.Forbidden && inDoubt {
			allowed = on500 // only a firewall that forbids the batch steadily shows that it never got through
		}
		if failure.Kind != sink.Throttled {
			s.tally.countFailedAttempt()
			inDoubt = inDoubt || allowed.count > 0
		}
		if failures >= allowed.count {
			return inDoubt, err
		}
		wait := allowed.firstWait << failures
		failures++
		if cause := sleep(s.halted, wait+rand.N(wait/4)); cause != nil {
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return inDoubt, failure.Err // the run is out of time, and this is why
			}
			return inDoubt, cause
		}
	}
}

func retriesAfter(kind sink.FailureKind, on500 retries) retries {
	switch kind {
	case sink.Throttled:
		return throttleWaits
	case sink.ConnectionLost, sink.GatewayError:
		return patientRetries
	case sink.ServerError:
		return on500
	}
	return retries{}
}

// attempt is the only call of Send. It holds promise 2: no request starts with rows that were judged by
// a policy which has since changed.
func (s *shipment) attempt(ctx context.Context, id string, batch *seam.Batch) error {
	if err := s.awaitTurn(ctx); err != nil {
		return err
	}
	if err := batch.Check(); err != nil {
		return err
	}
	return s.Send(ctx, id, batch)
}

// awaitTurn waits out a Retry-After, or gives up at once if it is longer than the run.
func (s *shipment) awaitTurn(ctx context.Context) error {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		deadline = time.Now().Add(10 * time.Minute)
	}
	for {
		until := s.postpone(time.Time{})
		if !until.After(time.Now()) {
			return context.Cause(s.halted)
		}
		if until.After(deadline) {
			return askedToWait(until)
		}
		if err := sleep(s.halted, time.Until(until)); err != nil {
			return err
		}
	}
}

// postpone records a Retry-After, and returns the latest that is known.
func (s *shipment) postpone(until time.Time) time.Time {
	s.tally.mu.Lock()
	defer s.tally.mu.Unlock()
	s.Health.Postpone(until)
	return s.Health.NotBefore
}
