package server

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// requestsPerGateway is how many requests of one gateway are served at once. It keeps one gateway
// from filling the queue for the database.
const requestsPerGateway = 8

// turns holds each gateway to requestsPerGateway.
type turns struct {
	wait time.Duration

	mu        sync.Mutex
	byGateway map[string]*semaphore.Weighted // no larger than the table of gateways
}

func newTurns(wait time.Duration) *turns {
	return &turns{wait: wait, byGateway: map[string]*semaphore.Weighted{}}
}

// take waits a while for one of the gateway's turns, and then refuses with 429.
func (t *turns) take(ctx context.Context, gateway string) (release func(), err error) {
	own := t.of(gateway)
	ctx, cancel := context.WithTimeout(ctx, t.wait)
	defer cancel()
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, errOverloaded
	}
	return func() { own.Release(1) }, nil
}

func (t *turns) of(gateway string) *semaphore.Weighted {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byGateway[gateway] == nil {
		t.byGateway[gateway] = semaphore.NewWeighted(requestsPerGateway)
	}
	return t.byGateway[gateway]
}
