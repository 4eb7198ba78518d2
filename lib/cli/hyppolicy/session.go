package hyppolicy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/shell"
	"hypkit/lib/base/sorted"
	"hypkit/lib/cli"
	"hypkit/lib/job/account"
	"hypkit/lib/job/filter"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

func sessionCommand() *cli.Command {
	return &cli.Command{
		Name:    "session",
		Args:    "[ID [local-only|sync]]",
		Summary: "list, show or set a session",
		Help: `A local-only session goes to no destination, even if your org manages its client.
Its forks and subagents stay with it, and so do sessions that draw on it. ID may be
the start of an id. Going back to sync sends only rows from then on.

sync also frees a session that stays only because it may have seen other sessions,
as one does that ran hyp-status sessions.`,
		Examples: []cli.Example{
			{Does: "List the sessions that you keep local", Line: "hyp-policy session"},
			{Does: "Keep one session on this machine", Line: "hyp-policy session 6f1d0c52 local-only"},
		},
		MaxArgs:  2,
		Complete: []string{"", "local-only sync"},
		Run:      runSession,
	}
}

type markedSession struct {
	ID    string `json:"id"`
	State string `json:"state"`
}

func sessionOf(settings policy.Settings, id string) markedSession {
	switch {
	case sorted.Has(settings.Recalled, id):
		return markedSession{id, review.Recalled}
	case sorted.Has(settings.Sessions, id):
		return markedSession{id, snapshot.LocalOnly}
	}
	return markedSession{id, snapshot.Syncs}
}

type sessionReport struct {
	markedSession
	account.Counts
	// WithheldBy is set if something other than its own mark keeps it local.
	WithheldBy *policy.Verdict `json:"withheld_by,omitempty"`
	*account.Behind
}

func runSession(ctx context.Context, env *cli.Env, args []string) (err error) {
	var localOnly bool
	if len(args) == 2 {
		localOnly, err = parseState("session", args[1])
	}
	if err != nil {
		return err
	}
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return listSessions(env, snap.Policy.Settings)
	}
	id, err := findSession(ctx, env, snap, args[0])
	if err != nil {
		return err
	}
	if len(args) == 2 {
		snap, err = edit(ctx, env, func(e *snapshot.Editor) error { return setSessionIn(e, id, localOnly) })
	}
	if err != nil {
		return err
	}
	report := describeSession(ctx, env, snap, id)
	err = env.Result(report, report.write)
	if localOnly {
		noteRecall(env, snap, count(ctx, env, snap, nil)[0], isCoveredBy(policy.LocalSession, id))
	}
	return err
}

// findSession also takes a whole UUID of which there is no trace, since a session may be marked before
// it is imported.
func findSession(ctx context.Context, env *cli.Env, snap *snapshot.Snapshot, prefix string) (string, error) {
	const uuidLength = 36
	id, err := filter.FindSession(ctx, snap, prefix)
	if errors.Is(err, filter.ErrNoSession) && len(prefix) == uuidLength && uuid.Validate(prefix) == nil {
		env.Note("Warning: no cached row is of that session. If it isn't new, check the id.")
		return strings.ToLower(prefix), nil
	}
	return id, err
}

func setSessionIn(e *snapshot.Editor, id string, localOnly bool) error {
	if !sorted.Has(e.Policy.Recalled, id) {
		e.SetSession(id, localOnly)
		return nil
	}
	if localOnly {
		return nil
	}
	return fault.New(fault.LocalOnly, "session %s was recalled, so it stays local for good", id)
}

func describeSession(ctx context.Context, env *cli.Env, snap *snapshot.Snapshot, id string) *sessionReport {
	report := &sessionReport{markedSession: sessionOf(snap.Policy.Settings, id)}
	accounts := count(ctx, env, snap, filter.Filter{Session: id}.Pick(snap))
	if snap.HasLoosened {
		report.Behind = account.LeftBehind(snap, count(ctx, env, snap, nil)) // with its forks and subagents
	}
	for _, entry := range accounts[0].Entries {
		report.Add(entry)
		verdict := entry.Group.Verdict
		if report.State == snapshot.Syncs && verdict.Reason != policy.None && !verdict.Reason.IsCutoff() {
			report.WithheldBy = &verdict
		}
	}
	return report
}

func (r *sessionReport) write(w *cli.Text) {
	w.Line("%s: %s", r.ID, r.State)
	w.Wrap("", fmt.Sprintf("It has %s: %s sent, %s pending and %s withheld.", cli.Count(r.Cached, "cached row"),
		humanize.Comma(r.Sent), humanize.Comma(r.Pending), humanize.Comma(r.Withheld)))
	if r.WithheldBy != nil {
		w.Wrap("", fmt.Sprintf("Something else keeps it local: %s.", r.WithheldBy))
	}
	if r.Behind != nil {
		writeBehind(w, r.Behind, replayCommand(r.Clients, "--session "+shell.Quote(r.ID)))
		r.writeForks(w)
	}
}

func (r *sessionReport) writeForks(w *cli.Text) {
	var ids []string
	for _, entry := range r.Entries {
		ids = append(ids, entry.Group.Session)
	}
	if forks := sorted.Without(ids, []string{r.ID}); len(forks) > 0 {
		w.Wrap("", "Its relatives each need a --session of their own: "+cli.List(forks)+".")
	}
}

func listSessions(env *cli.Env, settings policy.Settings) error {
	sessions := []markedSession{}
	rows := [][]any{{"STATE", "SESSION"}}
	for _, id := range sorted.Union(settings.Sessions, settings.Recalled) {
		sessions = append(sessions, sessionOf(settings, id))
		rows = append(rows, []any{sessionOf(settings, id).State, id})
	}
	return env.Result(map[string]any{"sessions": sessions}, func(w *cli.Text) {
		if len(sessions) == 0 {
			w.Line("No session is marked. `hyp-status sessions` lists them all.")
		} else {
			w.Table(rows)
		}
	})
}
