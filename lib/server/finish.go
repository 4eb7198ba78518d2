package server

import (
	"context"
	"time"

	"hypkit/lib/server/store"
)

// finishDeletions finishes, until ctx ends, the deletions and recalls that were interrupted: at once those
// from before the server started, and later ones once they are too old to be under way still. To take
// up one that is under way costs only some work.
func (s *Server) finishDeletions(ctx context.Context, started time.Time) {
	for before := started; ; before = time.Now().Add(-s.options.Finish) {
		if err := s.store.FinishDeletions(ctx, store.TimeOf(before)); err != nil && ctx.Err() == nil {
			s.options.Log.Error("a deletion is unfinished, and will be tried again", "error", err)
		}
		select {
		case <-time.After(s.options.Finish):
		case <-ctx.Done():
			return
		}
	}
}
