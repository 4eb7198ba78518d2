package snapshot

import (
	"context"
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
	if err := l.addNotes(notes); err != nil {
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

// addNotes also has a running export start again, if the notes take a session that it may be sending
// into a marked directory.
func (l *loading) addNotes(notes *sessions.Notes) error {
	touched := notes.Sessions()
	wereFree, err := l.freeSessions(touched)
	if err != nil {
		return err
	}
	if err := l.index.Add(notes, l.resolver); err != nil {
		return err
	}
	l.resolver.RememberRepos()
	stillFree, err := l.freeSessions(wereFree)
	if len(stillFree) < len(wereFree) {
		l.history.SessionsTakenLocal++
	}
	return err
}

// freeSessions returns those of the sessions that are known, and that no rule on sessions withholds.
func (l *loading) freeSessions(keys []policy.SessionKey) (free []policy.SessionKey, err error) {
	var rules *policy.Rules
	isFree := map[*sessions.Family]bool{}
	for _, key := range keys {
		family, err := l.index.Family(key)
		if err != nil {
			return nil, err
		}
		if len(family.Places) == 0 {
			continue
		}
		if rules == nil {
			rules = policy.Compile(l.now.Settings, l.memory.Marks())
		}
		if _, judged := isFree[family]; !judged {
			isFree[family] = len(rules.CoveringSession(family.Resolve(l.memory))) == 0
		}
		if isFree[family] {
			free = append(free, key)
		}
	}
	return free, nil
}

// indexPublished saves the next command the work. The rows are in, so a failure here is left for that one to meet.
func (l *loading) indexPublished(ctx context.Context) {
	listing, err := cache.List(l.state)
	if err != nil {
		return
	}
	if l.index.CatchUp(ctx, listing, l.resolver, sessions.CatchUpOptions{Now: time.Now()}) != nil {
		return
	}
	if l.resolver.TakeFound().IsEmpty() || l.memory.Save(l.state) == nil {
		_ = l.index.Save()
	}
}
