package ship

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// deliver sends one batch to its end. An error stops all sending to the destination.
func (p *pipeline) deliver(partition, id string, batch *seam.Batch) (err error) {
	p.alone.Lock()
	if p.hasAccepted() {
		p.alone.Unlock()
	} else {
		defer p.alone.Unlock()
		defer func() { // before the next batch has its turn
			if err != nil {
				p.stop(err)
			}
		}()
	}
	if p.starting.Err() != nil || p.skips(partition, batch.Dataset().Name) {
		return nil
	}
	rows, inDoubt := batch.Keys(), id != ""
	if id == "" {
		if id, err = p.Ledger.Launch(partition, rows); err != nil {
			return err
		}
	}
	var failure *sink.Failure
	switch err := p.persist(id, batch, &inDoubt); {
	case err == nil:
		totals := batch.Totals()
		p.Ledger.Land(partition, id, rows, totals)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.accepted, p.faltered = true, nil
		p.Totals.Add(totals)
		p.Progress(p.Totals.Rows, p.goal)
		return nil
	case !errors.As(err, &failure), failure.Blame == sink.Dropped, failure.Blame == sink.Throttled:
		return err
	case failure.Blame == sink.Refused:
		// A server that refuses everything may have stored an earlier attempt, so that id is kept.
		if !inDoubt || p.hasAccepted() {
			p.Ledger.Ground(partition, id)
		}
		return p.split(partition, batch, failure)
	}
	return p.fail(batch.Dataset().Name, failure)
}

// fail leaves a batch in flight for a later run, and decides how much else to leave with it.
func (s *Shipper) fail(dataset string, failure *sink.Failure) error {
	const faltersInAll = 4
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure.Blame == sink.Unregistered {
		if !s.halted[dataset] {
			s.halted[dataset], s.Notes = true, append(s.Notes, fmt.Sprintf("Dataset %v.", failure))
		}
		return nil
	}
	if failure.Blame == sink.Barred || slices.Contains(s.faltered, dataset) {
		s.halted[dataset] = true
	}
	if s.failures[dataset] = failure; failure.Blame == sink.Faltered {
		if s.faltered = append(s.faltered, dataset); len(s.faltered) >= faltersInAll {
			return errors.New("the server keeps failing, so the rest is left for the next run")
		}
	}
	return nil
}

// persist makes attempts until one succeeds, or fails in a way that another would not mend. It sets
// inDoubt if one of them may have been stored.
func (p *pipeline) persist(id string, batch *seam.Batch, inDoubt *bool) error {
	const retries, backoffs = 3, 6
	deadline, ok := p.running.Deadline()
	if !ok {
		deadline = time.Now().Add(10 * time.Minute)
	}
	for failures := 0; ; {
		if err := p.awaitTurn(deadline); err != nil {
			return err
		}
		err := p.Send(p.running, id, batch)
		var failure *sink.Failure
		if !errors.As(err, &failure) {
			return err
		}
		switch {
		case failure.Blame == sink.Throttled && failure.Wait > 0:
			p.mu.Lock()
			p.Link.postpone(failure.Wait)
			p.mu.Unlock()
			continue
		case failure.Blame == sink.Throttled && failures < backoffs:
		case (failure.Blame == sink.Dropped || failure.Blame == sink.Faltered) && failures < retries:
			*inDoubt = true
		default:
			return err
		}
		backoff := 200 * time.Millisecond << failures
		if failures++; sleep(p.starting, backoff+rand.N(backoff/4)) != nil {
			if errors.Is(p.running.Err(), context.DeadlineExceeded) {
				return err
			}
			return context.Cause(p.starting)
		}
	}
}

// awaitTurn waits out a Retry-After, or gives up at once if it is longer than the run.
func (p *pipeline) awaitTurn(deadline time.Time) error {
	for {
		p.mu.Lock()
		until := p.Link.Outcome.NotBefore
		p.mu.Unlock()
		if !until.After(time.Now()) {
			return context.Cause(p.starting)
		} else if until.After(deadline) {
			return askedToWait(until)
		} else if err := sleep(p.starting, time.Until(until)); err != nil {
			return err
		}
	}
}
