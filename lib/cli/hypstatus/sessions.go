package hypstatus

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/snapshot"
)

type sessionsOptions struct {
	listFlags
	match   *string // nil unless given
	only    string
	secrets bool
}

func sessionsCommand() *cli.Command {
	var o sessionsOptions
	return &cli.Command{
		Name:    "sessions",
		Args:    "[FILTER...] [--match TEXT] [--only STATE] [--secrets]",
		Summary: "list the sessions, newest first",
		Help: `A title is the client's own, or else the start of the first request. --match shows
each session's best hit, in what you typed before any other. Both are masked. The
state is pending if the next export would send any of the session, and else sent,
stays, partial, unsent or recalled. One is recallable if rows of it have left that
would now stay. Filters choose rows, so the counts are those of the rows that fit.
--secrets counts each session's masks by rule, and never shows what they hide.`,
		Examples: []cli.Example{
			{Does: "Find the sessions that mention a word", Line: "hyp-status sessions --match salary"},
			{Does: "Find the sessions whose secrets may need rotating", Line: "hyp-status sessions --secrets"},
			{Does: "List last week's sessions in one project", Line: "hyp-status sessions --dir ~/work/api --since 7d"},
		},
		Flags: func(flags *flag.FlagSet) {
			o.define(flags)
			flags.Func("only", "only sessions whose state is `STATE`, or that are recallable", o.setOnly)
			flags.BoolVar(&o.secrets, "secrets", false, "only sessions in which something would be masked")
			defineOnce(flags, &o.match, "match", "only sessions whose text or tool arguments contain `TEXT`, in any case")
		},
		Run: o.run,
	}
}

type sessionList struct {
	Sessions  []*review.Session `json:"sessions"`
	NoSession []*review.Session `json:"no_session"`
}

func (o *sessionsOptions) run(ctx context.Context, env *cli.Env, _ []string) error {
	take := func(snap *snapshot.Snapshot, pick func(*cache.Row) bool) (*review.Overview, error) {
		overview, err := review.Take(ctx, snap, pick)
		overview.Sessions = slices.DeleteFunc(overview.Sessions, o.leavesOut)
		if o.secrets {
			err = errors.Join(err, review.CountMasks(ctx, overview.Sessions))
			overview.Sessions = slices.DeleteFunc(overview.Sessions, func(s *review.Session) bool { return len(s.Masks) == 0 })
		}
		if o.match == nil {
			return overview, err
		}
		matches, hits, matchErr := overview.Match(ctx, *o.match)
		for _, session := range matches {
			session.Hit = hits[session]
		}
		overview.Sessions = matches
		return overview, errors.Join(err, matchErr)
	}
	overview, failed := o.list(ctx, env, snapshot.Previewing, take)
	if overview == nil {
		return failed
	}
	list := sessionList{[]*review.Session{}, []*review.Session{}}
	for _, session := range overview.Sessions {
		if session.ID == "" {
			list.NoSession = append(list.NoSession, session)
		} else {
			list.Sessions = append(list.Sessions, session)
		}
	}
	if len(overview.Sessions) == 0 {
		if o.only != "" || o.secrets || o.match != nil {
			env.Note("No cached row fits.")
		} else {
			noteNoRows(env)
		}
		return errors.Join(failed, env.Result(list, nil))
	}
	err := env.Result(list, func(w *cli.Text) { writeSessions(w, cli.StyleOf(env.Stdout), overview.Sessions) })
	if env.Attended() {
		env.Note("Read one with `hyp-status show SESSION`, and keep it here with `hyp-policy session SESSION local-only`.")
	}
	return errors.Join(failed, err)
}

func writeSessions(w *cli.Text, style cli.Style, sessions []*review.Session) {
	rows := [][]any{{"SESSION", "LAST", "ROWS", "STATE", "PROJECT", "TITLE"}}
	notes := map[int][]string{}
	for _, s := range sessions {
		project := "-"
		if s.Dir != "" {
			project = show.CutStart(cli.Escape(lastTwo(show.Project(s.Dir))), style.Width/5)
		}
		id := cmp.Or(s.ShortID, "-")
		rows = append(rows, []any{id, cli.Date(s.Last), s.Cached, s.State, project, s.Name()})
		if s.Hit != "" {
			notes[len(rows)-1] = []string{s.Hit}
		}
		if len(s.Masks) > 0 {
			notes[len(rows)-1] = append(notes[len(rows)-1], "masked: "+cli.Masks(s.Masks))
		}
	}
	cli.FittedTable{Rows: rows, Spare: []string{"ROWS", "PROJECT", "LAST"}, Cut: cli.Cut, Notes: notes}.Write(w, style)
}

// recallable is what --only takes beside the states.
const recallable = "recallable"

func (o *sessionsOptions) setOnly(word string) error {
	o.only = strings.ToLower(strings.TrimSpace(word))
	if o.only == "withheld" { // as the counts call it
		o.only = review.Stays
	}
	if o.only != recallable && !slices.Contains(review.States, o.only) {
		return fmt.Errorf("it is one of %s or %s", strings.Join(review.States, ", "), recallable)
	}
	return nil
}

func (o *sessionsOptions) leavesOut(session *review.Session) bool {
	if o.only == recallable {
		return !session.Recallable
	}
	return o.only != "" && session.State != o.only
}

// lastTwo returns the end of a path. One element alone, such as src, often says nothing.
func lastTwo(path string) string {
	elements := strings.Split(path, "/")
	return strings.Join(elements[max(len(elements)-2, 0):], "/")
}
