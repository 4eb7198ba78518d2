package ship

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"hypkit/lib/seam"
	"hypkit/lib/sink"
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
	rows := batch.Keys()
	if id == "" {
		if id, err = p.Ledger.Launch(partition, rows); err != nil {
			return err
		}
	}
	var failure *sink.Failure
	switch err := p.persist(id, batch); {
	case err == nil:
		totals := batch.Totals()
		p.Ledger.Land(partition, id, rows, totals)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.accepted = true
		p.Totals.Add(totals)
		p.Progress(p.Totals.Rows, p.goal)
	case !errors.As(err, &failure), failure.Blame == sink.Dropped, failure.Blame == sink.Throttled:
		return err
	case failure.Blame == sink.Refused:
		p.Ledger.Ground(partition, id)
		return p.split(partition, batch, failure)
	default:
		p.halt(batch.Dataset().Name, failure)
	}
	return nil
}

func (s *Shipper) halt(dataset string, failure *sink.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, already := s.halted[dataset]; already {
		return
	}
	if s.halted[dataset] = failure; failure.Blame == sink.Unregistered {
		s.halted[dataset], s.Notes = nil, append(s.Notes, fmt.Sprintf("Dataset %v.", failure))
	}
}

// persist makes attempts until one succeeds, or fails in a way that another would not mend.
func (p *pipeline) persist(id string, batch *seam.Batch) error {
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
