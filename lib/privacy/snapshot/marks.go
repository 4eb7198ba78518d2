package snapshot

import (
	"context"
	"slices"
	"sync"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/sessions"
)

// SaveMarks stores what the resolver has found since the snapshot was opened, so that it lasts, and
// from then on has Stale watch for a new .hypignore where it looked. A reading command stores nothing.
func (s *Snapshot) SaveMarks(ctx context.Context) error {
	if !s.mode.writes() {
		return nil
	}
	s.newMarks.watch(s.resolver.Searched())
	found := s.resolver.TakeFound()
	if found.IsEmpty() {
		return nil
	}
	return s.state.WithLock(ctx, statefile.PolicyLock, func() error {
		memory, exists, err := dirs.Load(s.state)
		if err != nil {
			return err
		}
		if !exists {
			return vanished(dirs.Path(s.state))
		}
		memory.Add(found)
		return memory.Save(s.state)
	})
}

// MarkDelivered records that none of the snapshot's rows is still pending, so that later commands
// need not look at their directories each time.
func (s *Snapshot) MarkDelivered(ctx context.Context) error {
	if !s.index.HasManyNewDirs() {
		return nil
	}
	return s.state.WithLock(ctx, statefile.PolicyLock, func() error {
		index, exists, err := sessions.Open(s.state)
		if err != nil || !exists {
			return err
		}
		index.Delivered(s.taken)
		return index.Save()
	})
}

// newMarkWatch notices a .hypignore that appears while rows are being sent.
type newMarkWatch struct {
	mu       sync.Mutex
	paths    []string
	nextLook time.Time
	found    bool
}

const markWatchInterval = 200 * time.Millisecond

func (w *newMarkWatch) watch(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paths = paths
	w.nextLook = time.Now().Add(markWatchInterval)
}

// appeared looks five times a second, or less often where that would take a tenth of the time.
func (w *newMarkWatch) appeared() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	began := time.Now()
	if w.found || began.Before(w.nextLook) {
		return w.found
	}
	w.found = slices.ContainsFunc(w.paths, dirs.HasDotfile)
	w.nextLook = time.Now().Add(max(markWatchInterval, 10*time.Since(began)))
	return w.found
}
