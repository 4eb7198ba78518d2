package hypcentral

import (
	"cmp"
	"context"
	"flag"
	"path"
	"slices"

	"hypkit/lib/cli"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/server/answers"
	"hypkit/lib/server/store"
)

const sessionsHelp = `Lists sessions, newest first. One that two machines sent has a line for each.
Filters choose rows, so the counts and dates are those of the rows that fit.

--match reads every row that fits, and shows each session's best hit, in a prompt
before any other. --secrets shows what kinds of secret a machine masked before it
sent the session. The model's provider saw them, so their owner should change them.

WHEN is an age such as 30d, a local date, or RFC 3339.`

type sessionsOptions struct {
	questionFlags
	match   string
	secrets bool
}

func sessionsCommand(db *database) *cli.Command {
	var o sessionsOptions
	return &cli.Command{
		Name:    "sessions",
		Args:    "ORG [FILTER...] [--match TEXT] [--secrets]",
		Summary: "list and search an org's sessions",
		Help:    sessionsHelp,
		Examples: []cli.Example{
			{Does: "Find the sessions that ran a command", Line: "hyp-central sessions acme --match 'terraform apply'"},
			{Does: "See whose secrets to change", Line: "hyp-central sessions acme --secrets --since 7d"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			o.define(flags)
			textFlag(flags, &o.match, "match", "only sessions whose text or tool arguments contain `TEXT`, in any case")
			flags.BoolVar(&o.secrets, "secrets", false, "only sessions in which something was masked")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := o.check(args); err != nil {
				return err
			}
			org := args[0]
			return db.useOrg(ctx, env, org, func(db *store.Store) error { return o.list(ctx, env, db, org) })
		},
	}
}

func (o *sessionsOptions) find(ctx context.Context, db *store.Store, org string) ([]*answers.Session, error) {
	q, err := o.question(ctx, db, org)
	if err != nil {
		return nil, err
	}
	sessions, err := answers.Sessions(ctx, db, q)
	if err != nil {
		return nil, err
	}
	if o.secrets {
		sessions = slices.DeleteFunc(sessions, func(s *answers.Session) bool { return len(s.Masks) == 0 })
	}
	if o.match == "" {
		return sessions, nil
	}
	return answers.Match(ctx, db, q, sessions, o.match)
}

func (o *sessionsOptions) list(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	sessions, err := o.find(ctx, db, org)
	if err != nil {
		return err
	}
	report := map[string]any{"sessions": sessions}
	if len(sessions) == 0 {
		env.Note("No session matches.")
	}
	if len(sessions) == 0 || env.JSON {
		return env.Result(report, nil)
	}
	if err := answers.Shorten(ctx, db, org, sessions); err != nil {
		return err
	}
	err = env.Result(report, func(w *cli.Text) { o.write(w, cli.StyleOf(env.Stdout), sessions) })
	if env.Attended() {
		env.Note("Read one with `hyp-central show %s SESSION`.", org)
	}
	return err
}

func (o *sessionsOptions) write(w *cli.Text, style cli.Style, sessions []*answers.Session) {
	table := cli.FittedTable{
		Rows:  [][]any{{"SESSION", "LAST", "ROWS", "MACHINE", "CLIENT", "REPO", "TITLE"}},
		Spare: []string{"ROWS", "CLIENT", "REPO", "LAST"},
		Cut:   cli.Cut,
		Notes: map[int][]string{},
	}
	for _, s := range sessions {
		line := len(table.Rows)
		table.Rows = append(table.Rows, []any{
			s.ShortID, cli.Date(new(s.Last.Instant())), s.Rows, cell(s.Machine, style.Width/4), cell(s.Source, 14),
			cell(path.Base(cmp.Or(s.Repo, "-")), style.Width/7), cmp.Or(s.Title, dialogue.NoTitle),
		})
		if s.Hit != "" {
			table.Notes[line] = append(table.Notes[line], s.Hit)
		}
		if o.secrets {
			table.Notes[line] = append(table.Notes[line], "Masked: "+cli.Masks(s.Masks))
		}
	}
	table.Write(w, style)
}
