package snapshot

import (
	"context"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

// Commit is how rows enter the cache. Under the policy lock it stores the notes and the marks that a
// recording command has found, calls publish, and has the index read what that added. So no row is in
// the cache before all that may withhold it is on disk.
func Commit(
	ctx context.Context, state statefile.Dir, found *dirs.Memory, notes *sessions.Notes, publish func() error,
) ([]policy.Notice, error) {
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, changes := load(ctx, state, Writing, nil)
	if s.Damage != nil {
		return nil, s.Damage
	}
	s.disk.Memory().Add(found)
	changes.memory = changes.memory || !found.IsEmpty()
	if err := s.Index.Add(notes, s.disk, s.Taken); err != nil {
		return nil, err
	}
	if err := changes.save(ctx, s); err != nil {
		return nil, err
	}
	if err := publish(); err != nil {
		return nil, err
	}
	// This only saves the next command the work. The rows are in, so a failure is left for that one to meet.
	listing, err := cache.List(state)
	if err == nil && s.Index.CatchUp(ctx, listing, s.disk, sessions.CatchUpOptions{Now: time.Now()}) == nil {
		_ = changes.save(ctx, s)
	}
	return s.Notices, nil
}
