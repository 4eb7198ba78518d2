package ship

import (
	"context"
	"errors"
	"sync"
	"time"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// pipeline overlaps encoding with sending.
type pipeline struct {
	*Shipper
	running  context.Context // ends requests that are under way
	starting context.Context // ends first: after it, no request starts
	stop     context.CancelCauseFunc
	slots    chan struct{}
	senders  sync.WaitGroup
	watcher  sync.WaitGroup
}

func (s *Shipper) newPipeline(ctx context.Context, view *seam.View) *pipeline {
	p := &pipeline{Shipper: s, running: ctx, slots: make(chan struct{}, sink.Window)}
	p.starting, p.stop = context.WithCancelCause(ctx)
	p.watcher.Go(func() { // cuts a wait short when policy changes, and saves acknowledgements meanwhile
		for sleep(p.starting, 200*time.Millisecond) == nil {
			if err := s.Ledger.Sync(); err != nil {
				p.stop(err)
			} else if view.Stale() {
				p.stop(seam.ErrStale)
			}
		}
	})
	return p
}

var errSkipped = errors.New("skipped")

// emitter returns what a survey calls with each batch. id is "" for batches that are new.
func (p *pipeline) emitter(survey *seam.Survey, id string) func(*seam.Batch) error {
	return func(batch *seam.Batch) error {
		p.slots <- struct{}{}
		p.senders.Go(func() {
			defer func() { <-p.slots }()
			defer batch.Release()
			if err := p.deliver(survey.Name, id, batch); err != nil {
				p.stop(err)
			}
		})
		if p.skips(survey.Name, survey.Dataset.Name) {
			return errSkipped
		}
		return context.Cause(p.starting)
	}
}

func (p *pipeline) wait() error {
	p.senders.Wait()
	err := context.Cause(p.starting)
	p.stop(nil)
	p.watcher.Wait()
	return err
}

func sleep(ctx context.Context, wait time.Duration) error {
	if wait > 0 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
