package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"hypkit/lib/server/store"
)

const (
	eraseWait  = 5 * time.Second // how long a recall's answer waits for the erasure
	restFactor = 10              // the eraser rests this many times as long as it worked
)

// eraser runs Store.Erase after recalls. That holds up batches, so it rests between runs, and one
// run serves all the recalls that came meanwhile: however many there are, batches get most of the time.
type eraser struct {
	store *store.Store
	log   *slog.Logger

	wake    chan struct{}
	stopped context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	next chan struct{} // closed when the next run ends; nil if none is owed
}

func startEraser(db *store.Store, log *slog.Logger) *eraser {
	e := &eraser{store: db, log: log, wake: make(chan struct{}, 1)}
	e.stopped, e.cancel = context.WithCancel(context.Background())
	e.running.Go(e.loop)
	return e
}

// erase asks for a run, and waits a while for it to end.
func (e *eraser) erase(ctx context.Context) {
	select {
	case <-e.schedule():
	case <-time.After(eraseWait):
	case <-ctx.Done():
	}
}

// schedule returns a channel that is closed when a run that has not yet begun ends.
func (e *eraser) schedule() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.next == nil {
		e.next = make(chan struct{})
	}
	select {
	case e.wake <- struct{}{}:
	default: // it has been woken already
	}
	return e.next
}

// stop does any run that is owed, and ends the eraser.
func (e *eraser) stop() {
	e.cancel()
	e.running.Wait()
	_ = e.runIfOwed() // it is logged
}

func (e *eraser) loop() {
	for {
		select {
		case <-e.wake:
		case <-e.stopped.Done():
			return
		}
		began := time.Now()
		rest := time.Duration(0)
		if err := e.runIfOwed(); err != nil {
			e.schedule()
			rest = time.Minute
		}
		select {
		case <-time.After(rest + restFactor*time.Since(began)):
		case <-e.stopped.Done():
			return
		}
	}
}

// runIfOwed logs its error as well as returning it.
func (e *eraser) runIfOwed() error {
	e.mu.Lock()
	ended := e.next
	e.next = nil
	e.mu.Unlock()
	if ended == nil {
		return nil
	}
	defer close(ended)
	err := e.store.Erase(context.Background())
	if err != nil {
		e.log.Error("the text of recalled rows may still be in the database's files", "error", err)
	}
	return err
}
