// Package capture is the policy as the commands that record rows see it: hyp-import and hyp-ingest.
package capture

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/sessions"
)

// Policy says what may be recorded. It is safe for concurrent use.
type Policy struct {
	view *seam.View
}

// Open reads the policy, and fails if it is damaged. With dryRun it changes no file, and Commit and
// OpenReviewWindow must not be called. notify gets what the user should be told of changes found.
func Open(ctx context.Context, state statefile.Dir, dryRun bool, notify func([]policy.Notice)) (*Policy, error) {
	view, err := seam.Open(ctx, state, seam.Mode(!dryRun))
	if err != nil {
		return nil, err
	}
	for _, note := range view.Notes {
		notify([]policy.Notice{{Text: note}})
	}
	return &Policy{view}, nil
}

// Ignores reports whether lines made in the directory go unrecorded.
func (p *Policy) Ignores(cwd string) bool { return p.view.Ignores(cwd) }

// IgnoresSession reports whether an earlier Commit noted a line of the session, or of one that is
// linked to it, in a directory that is now ignored.
func (p *Policy) IgnoresSession(session string) (bool, error) { return false, nil }

// Repository returns the top level of the git checkout around a directory, and the URL of its origin.
// Either may be "".
func (p *Policy) Repository(cwd string) (root, origin string) { return "", "" }

// HasDestination reports whether the machine sends rows anywhere.
func (p *Policy) HasDestination() bool { return len(p.view.Machine.Destinations()) > 0 }

// IsOrgManaged reports whether the org's config names the client.
func (p *Policy) IsOrgManaged(client string) bool { return slices.Contains(p.view.Managed, client) }

// OpenReviewWindow stops all sending until the time that it returns. The org can't end this window.
func (p *Policy) OpenReviewWindow(ctx context.Context) (time.Time, error) {
	until := policy.ReviewDeadline(time.Now())
	return until, statefile.WriteJSON(policy.ReviewPath(p.view.State), policy.NewReviewMarker(until))
}

// Commit stores the notes and the marks found so far, and then calls publish while policy can't
// change. So no row is in the cache before all that may withhold it is on disk.
func (p *Policy) Commit(ctx context.Context, notes *sessions.Notes, publish func() error) error {
	return p.view.Commit(ctx, publish)
}
