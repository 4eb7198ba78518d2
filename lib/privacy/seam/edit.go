package seam

import (
	"context"
	"reflect"
	"slices"
	"time"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
)

// reconcile reads the policy and records it as the last one seen. The caller holds the policy lock.
func reconcile(ctx context.Context, state statefile.Dir, with loading) (*View, error) {
	v := load(ctx, state, with)
	if v.Damage != nil {
		return nil, v.Damage
	}
	if v.upgrading {
		if err := statefile.WriteJSON(policy.ClientsPath(state), policy.NewClientStore(v.Stored)); err != nil {
			return nil, err
		}
		v.watch.Accept(policy.ClientsPath(state))
	}
	if err := v.history.Save(); err != nil {
		return nil, err
	}
	v.watch.Accept(holdback.Path(state))
	return v, journal.Append(ctx, state, journal.Changes(v.change.Log...)...)
}

// Editor changes policy under its lock.
type Editor struct {
	*View  // the policy before the edit
	forget string
	log    []string
}

// Edit calls edit under the policy lock, and returns the policy after it. Whatever was loosened is
// held back by then. No export can miss the edit, since it checks the files before each request.
func Edit(ctx context.Context, state statefile.Dir, notify func(notes []string), edit func(*Editor) error) (*View, error) {
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	before, err := reconcile(ctx, state, loading{})
	if err != nil {
		return nil, err
	}
	notify(before.Notes)
	editor, began := &Editor{View: before}, time.Now()
	if err := edit(editor); err != nil {
		return nil, err
	}
	after, err := reconcile(ctx, state, loading{began: began, forget: editor.forget})
	if err != nil {
		return nil, err
	}
	notify(after.Notes)
	return after, journal.Append(ctx, state, journal.Changes(editor.log...)...)
}

// Log records a change that is not to a client or a directory.
func (e *Editor) Log(change string) { e.log = append(e.log, change) }

// SetClients stores each given client as local-only or not. It creates the store if there is none.
func (e *Editor) SetClients(localOnly map[string]bool) error {
	sources := slices.DeleteFunc(slices.Clone(e.Stored), func(source string) bool {
		_, given := localOnly[source]
		return given
	})
	for source, local := range localOnly {
		if local {
			sources = append(sources, source)
		}
	}
	if e.HasStore && slices.Equal(policy.SortedSet(sources), e.Stored) {
		return nil
	}
	return statefile.WriteJSON(policy.ClientsPath(e.State), policy.NewClientStore(sources))
}

// SetDir marks a directory. The class "" removes its entry, and any mark remembered from a
// .hypignore or a symlink that is no longer there.
func (e *Editor) SetDir(dir string, class policy.Class) error {
	marks := slices.DeleteFunc(slices.Clone(e.Marks.Listed), func(mark policy.Mark) bool { return policy.SameDir(mark.Dir, dir) })
	if class != "" {
		marks = append(marks, policy.Mark{Dir: dir, Class: class})
	} else if e.forget = dir; len(marks) == len(e.Marks.Listed) {
		return nil
	}
	return statefile.WriteJSON(policy.DirsPath(e.State), policy.NewDirList(marks))
}

// Remember records the marks that the view's scans have found, so that they outlive their directories.
func (v *View) Remember(ctx context.Context) error {
	marks, known := v.policy.Places.Seen()
	if reflect.DeepEqual(marks, v.history.Last.Marks) && slices.Equal(known, v.history.Last.Known) {
		return nil
	}
	return v.Commit(ctx, func() error { return nil })
}

// Commit remembers the view's marks, and calls publish while policy can't change.
func (v *View) Commit(ctx context.Context, publish func() error) error {
	unlock, err := v.State.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return err
	}
	defer unlock()
	wasStale := v.Stale()
	now, err := reconcile(ctx, v.State, loading{sighted: v})
	if err != nil {
		return err
	}
	if err := publish(); err != nil {
		return err
	}
	if listing, err := cache.List(v.State); err == nil {
		now.history.AddLandmarks(ctx, listing)
		_ = now.history.Save() // the rows are in, and the next writing command tries again
	}
	if !wasStale && !now.change.Loosened {
		v.watch.Accept(holdback.Path(v.State))
	}
	return nil
}
