package snapshot

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/base/journal"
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
) (*Snapshot, error) {
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	l := load(ctx, state, Writing, nil)
	if l.damage != nil {
		return nil, l.damage
	}
	if !found.IsEmpty() {
		l.memory.Add(found)
		l.hasMemory = false
	}
	if err := l.index.Add(notes, l.resolver, l.taken); err != nil {
		return nil, err
	}
	if err := l.save(); err != nil {
		return nil, err
	}
	if err := journal.Append(ctx, state, journal.Changes(l.log...)...); err != nil {
		return nil, err
	}
	if err := publish(); err != nil {
		return nil, err
	}
	l.indexPublished(ctx)
	return l.Snapshot, nil
}

// restartExports changes the history if a session that a running export may be sending has been found
// to be withheld. That export then judges its rows again before its next request.
func (l *loading) restartExports() error {
	survey := l.index.NewSurvey(l.resolver)
	var grown []*policy.Session
	for _, key := range l.index.TakeGrown() {
		session, err := survey.Session(key)
		if err != nil {
			return err
		}
		grown = append(grown, session)
	}
	if err := survey.Finish(); err != nil || len(grown) == 0 {
		return err
	}
	rules := policy.Compile(l.now.Settings, l.memory.Marks())
	if slices.ContainsFunc(grown, func(s *policy.Session) bool { return len(rules.CoveringSession(s)) > 0 }) {
		l.history.SessionsTakenLocal++
	}
	return nil
}

// indexPublished saves the next command the work. The rows are in, so a failure here is left for that one to meet.
func (l *loading) indexPublished(ctx context.Context) {
	listing, err := cache.List(l.state)
	if err != nil {
		return
	}
	if l.index.CatchUp(ctx, listing, l.resolver, sessions.CatchUpOptions{Now: time.Now()}) == nil {
		_ = l.save()
	}
}
