// Package capture is the policy as the commands that record rows see it: hyp-import and hyp-ingest.
//
// They leave out what is under an ignore directory, and tell the index of every line that they read,
// recorded or not, so that the rest of its session is withheld:
//
//	notes.Saw(session, dirs.Place{Cwd: cwd})
//	if !policy.Ignores(cwd) { /* add the line's rows to a segment */ }
//	err = policy.Commit(ctx, &notes, publishSegment)
package capture

import (
	"context"
	"slices"
	"sync"
	"time"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
)

// Policy says what may be recorded. It is safe for concurrent use.
type Policy struct {
	notify snapshot.Notify

	mu      sync.Mutex
	snap    *snapshot.Snapshot
	disk    *dirs.Resolver
	ignored map[string]bool // by cwd
}

// Open reads the policy, and fails if it is damaged. With dryRun it changes no file, and Commit and
// OpenReviewWindow must not be called. notify gets what the user should be told of changes found.
func Open(ctx context.Context, state statefile.Dir, dryRun bool, notify snapshot.Notify) (*Policy, error) {
	mode := snapshot.Writing
	if dryRun {
		mode = snapshot.Counting
	}
	snap, err := snapshot.Open(ctx, state, mode, notify)
	if err != nil {
		return nil, err
	}
	return &Policy{notify: notify, snap: snap, disk: snap.NewResolver(), ignored: map[string]bool{}}, nil
}

// Ignores reports whether lines made in the directory go unrecorded.
func (p *Policy) Ignores(cwd string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ignores(cwd)
}

func (p *Policy) ignores(cwd string) bool {
	ignored, known := p.ignored[cwd]
	if known || cwd == "" {
		return ignored
	}
	class := p.disk.Govern(cwd).Class
	isAsked := p.snap.Policy.FolderAsk && class == "" && !p.disk.IsExcepted(cwd)
	p.ignored[cwd] = class == policy.Ignore || isAsked
	return p.ignored[cwd]
}

// IgnoresSession reports whether an earlier Commit noted a line of the session, or of one that is
// linked to it, in a directory that is now ignored.
func (p *Policy) IgnoresSession(session string) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isKnown, err := p.snap.Index.Knows(policy.KeyOf(session)); !isKnown {
		return false, err
	}
	family, err := p.snap.Index.Family(policy.KeyOf(session))
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(family.Places, func(place dirs.Place) bool { return p.ignores(place.Cwd) }), nil
}

// Repository returns the top level of the checkout in which a directory lies or lay, and the URL of its origin.
// Either may be "".
func (p *Policy) Repository(cwd string) (root, origin string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.disk.Repository(cwd)
}

// Blocked returns a .hypignore, git file or directory over a cwd that can't be opened, or "". Until it can,
// it isn't known whether lines made there may be recorded, nor in which repository.
func (p *Policy) Blocked(cwd string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.disk.IsExcepted(cwd) {
		return ""
	}
	return p.disk.LookAtCwd(cwd).Blocked
}

// HasDestination reports whether the machine sends rows anywhere.
func (p *Policy) HasDestination() bool { return len(p.snap.Machine.Destinations()) > 0 }

// IsOrgManaged reports whether the org's config names the client.
func (p *Policy) IsOrgManaged(client string) bool {
	return sorted.Has(p.snap.Machine.Managed(), client)
}

// OpenReviewWindow stops all sending until the time that it returns. The org can't end this window.
func (p *Policy) OpenReviewWindow(ctx context.Context) (time.Time, error) {
	after, err := snapshot.Edit(ctx, p.snap.State, false, p.notify, func(editor *snapshot.Editor) error {
		editor.OpenWindow(true)
		return nil
	})
	if err != nil {
		return time.Time{}, err
	}
	return after.Policy.Window.Until(), nil
}

// Commit stores the notes and the marks found so far, and then calls publish while policy can't
// change. So no row is in the cache before all that may withhold it is on disk.
func (p *Policy) Commit(ctx context.Context, notes *sessions.Notes, publish func() error) error {
	p.mu.Lock()
	found := p.disk.TakeFound()
	p.mu.Unlock()
	notices, err := snapshot.Commit(ctx, p.snap.State, found, notes, publish)
	if err != nil {
		return err
	}
	p.notify(notices)
	return nil
}
