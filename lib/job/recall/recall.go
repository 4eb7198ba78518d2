// Package recall takes sessions back: it keeps them local for good, and asks the org's server to delete them.
//
// A session's text is also in its forks and subagents, in a session that was handed its plan, and in
// another client's copy of it. So a recall takes those too. The server is told only of the ones that may
// have left, since even an id would say what the machine keeps local.
package recall

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/privacy/snapshot"
)

// Request describes a recall.
type Request struct {
	State    statefile.Dir
	Sessions []string // whole ids
	CAFile   string
	Notify   snapshot.Notify
}

// Run marks the sessions, and then asks the server. They stay local whatever the server says.
func Run(ctx context.Context, request Request) (*Report, error) {
	snap, err := snapshot.Edit(ctx, request.State, false, request.Notify, func(editor *snapshot.Editor) error {
		ids, err := withRelatives(editor.Snapshot, request.Sessions)
		for _, id := range ids {
			editor.Recall(id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Only now, so that it knows of any batch that was begun before the mark.
	report, err := Survey(ctx, snap, request.Sessions)
	if err != nil {
		return report, fault.WithHint(err, "The sessions stay local. Run this again once that is mended.")
	}
	if !report.MayHaveLeft {
		return report, nil
	}
	if snap.Machine.URL == "" {
		err := fault.New(fault.NoDestination, "this machine has left the org to which it sent them")
		return report, askAdmin(err, report.ids(func(s *Session) bool { return s.MayHaveLeft }))
	}
	link := ship.NewOrgLink(snap, request.CAFile)
	defer link.Close()
	return report, report.Purge(ctx, request.State, link.Client)
}

// Purge asks the server to delete each session that may have left, and fails if it still has rows of one.
func (r *Report) Purge(ctx context.Context, state statefile.Dir, server *central.Client) error {
	for _, session := range r.Sessions {
		if !session.MayHaveLeft {
			continue
		}
		purged, err := server.Purge(ctx, session.ID)
		if errors.Is(err, central.ErrNoRecall) {
			return askAdmin(fault.New(fault.RecallRefused, "%w", err), r.ids(func(s *Session) bool { return s.MayHaveLeft }))
		}
		if err != nil {
			return fault.WithHint(err, "The sessions stay local. Run this again to have the server delete them.")
		}
		session.Deleted, session.Remaining = purged.Deleted, purged.Remaining
		r.Deleted += purged.Deleted
		r.Remaining += purged.Remaining
		change := fmt.Sprintf("the org deleted %d rows of session %s", purged.Deleted, session.ID)
		if err := journal.Append(ctx, state, journal.Changes(change)...); err != nil {
			return err
		}
	}
	if r.Remaining == 0 {
		return nil
	}
	err := fault.New(fault.RecallRefused,
		"the server still has rows that another machine sent, or this one before it joined again: %d", r.Remaining)
	return askAdmin(err, r.ids(func(s *Session) bool { return s.Remaining > 0 }))
}

func askAdmin(err error, ids []string) error {
	return fault.WithHint(err, "Nothing more will leave. Ask your org's admin to delete: %s.", strings.Join(ids, ", "))
}
