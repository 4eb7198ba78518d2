package server

import (
	"context"
	"net/http"
)

// lease is one request's share of the backlog.
type lease struct {
	server *server
	held   int64
}

// grow waits a while for room for more bytes, then refuses with 429. A request that needs more
// than the whole backlog runs alone.
func (l *lease) grow(ctx context.Context, bytes int64) error {
	if bytes = min(bytes, l.server.Backlog-l.held); bytes == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, l.server.Wait)
	defer cancel()
	if l.server.backlog.Acquire(ctx, bytes) != nil {
		return refuse(http.StatusTooManyRequests, "overloaded")
	}
	l.held += bytes
	return nil
}

func (l *lease) release() { l.server.backlog.Release(l.held) }
