package hypcentral

import (
	"cmp"
	"context"
	"flag"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
	"hypkit/lib/cli"
	"hypkit/lib/cli/conversation"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/server/answers"
	"hypkit/lib/server/store"
)

func showCommand(db *database) *cli.Command {
	var full bool
	return &cli.Command{
		Name:    "show",
		Args:    "ORG SESSION [--full]",
		Summary: "print a session as a conversation",
		Help:    "A unique prefix will do for the session's id. Long tool calls, tool output and\nreasoning are folded.",
		Examples: []cli.Example{
			{Does: "Read a session", Line: "hyp-central show acme 3f2a91"},
			{Does: "Read all of it in a pager", Line: "hyp-central show acme 3f2a91 --full | less"},
		},
		MaxArgs: 2,
		Flags:   func(flags *flag.FlagSet) { flags.BoolVar(&full, "full", false, "fold nothing") },
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := needArgs(args, "ORG", "SESSION"); err != nil {
				return err
			}
			org, id := args[0], args[1]
			if strings.TrimSpace(id) == "" || !store.ValidText(id) {
				return fault.New(fault.Usage, "show needs a session's id")
			}
			return db.useOrg(ctx, env, org, func(db *store.Store) error { return show(ctx, env, db, org, id, full) })
		},
	}
}

// shownSession is the JSON of show. Where several machines sent the session, Session has the client, machine and
// repository with which it began.
type shownSession struct {
	answers.Session
	Machines []string        `json:"machines"`
	Parts    []dialogue.Part `json:"parts"`
}

func readSession(ctx context.Context, db *store.Store, org, prefix string) (*shownSession, error) {
	id, err := findSession(ctx, db, org, prefix)
	if err != nil {
		return nil, err
	}
	parts, err := answers.Read(ctx, db, org, id)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		err := fault.New(fault.UnknownID, "the server has no row of a session with that id")
		return nil, fault.WithHint(err, "`hyp-central sessions %s` lists them.", org)
	}
	shares, err := answers.Sessions(ctx, db, store.Question{Org: org, Session: id})
	shown := &shownSession{Machines: []string{}, Parts: parts}
	for _, share := range shares {
		shown.Machines = sorted.Union(shown.Machines, []string{share.Machine})
		if shown.First == "" || share.First < shown.First {
			shown.Session = *share
		}
	}
	shown.ID = id
	shown.Title = dialogue.TitleOf(parts)
	shown.Rows = int64(len(parts))
	shown.First = store.TimeOf(*parts[0].Time)
	shown.Last = store.TimeOf(*parts[len(parts)-1].Time)
	return shown, err
}

func show(ctx context.Context, env *cli.Env, db *store.Store, org, prefix string, full bool) error {
	s, err := readSession(ctx, db, org, prefix)
	if err != nil {
		return err
	}
	about := cmp.Or(s.Source, "(no client)") + ", " + cli.Count(s.Rows, "row")
	if s.Repo != "" {
		about += ", in " + s.Repo
	}
	if len(s.Machines) > 0 {
		about += ", from " + cli.List(s.Machines)
	}
	var folded bool
	err = env.Result(s, func(w *cli.Text) {
		style := cli.StyleOf(env.Stdout)
		var lines []string
		lines, folded = conversation.Lines(s.Parts, style, full)
		w.Line("Session %s", s.ID)
		for _, line := range slices.Concat(cli.Lines(about, style.Width), lines) {
			w.WriteString(line + "\n")
		}
	})
	if folded {
		env.Note("Some parts are folded. --full shows all of each.")
	}
	return err
}
