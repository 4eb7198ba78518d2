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

// SaveFinds stores what a writing command has found on disk while it judged rows by the snapshot, so that
// it lasts. It returns the snapshot with those finds. From then on, both are stale once a .hypignore
// appears where the resolver looked.
func SaveFinds(ctx context.Context, s *Snapshot, disk *dirs.Resolver) (*Snapshot, error) {
	newMarks := &newMarkWatch{paths: disk.Searched(), nextLook: time.Now().Add(markWatchInterval)}
	s.watch.Also(newMarks.appeared)
	found := disk.TakeFound()
	if found.IsEmpty() {
		return s, nil
	}
	after := *s
	after.disk = disk.Copy()
	return &after, s.State.WithLock(ctx, statefile.PolicyLock, func() error {
		memory, exists, err := dirs.Load(s.State)
		if err != nil {
			return err
		}
		if !exists {
			return vanished(dirs.Path(s.State))
		}
		memory.Add(found)
		return memory.Save(s.State)
	})
}

// MarkDelivered records that none of the snapshot's rows is still pending, so that later commands
// need not look at their directories each time.
func MarkDelivered(ctx context.Context, s *Snapshot) error {
	if !s.Index.HasManyNewDirs() {
		return nil
	}
	return s.State.WithLock(ctx, statefile.PolicyLock, func() error {
		index, exists, err := sessions.Open(s.State)
		if err != nil || !exists {
			return err
		}
		index.Delivered(s.Taken)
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
