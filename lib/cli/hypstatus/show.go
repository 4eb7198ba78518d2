package hypstatus

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/conversation"
	"hypkit/lib/cli/show"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/job/account"
	"hypkit/lib/job/filter"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/snapshot"
)

func showCommand() *cli.Command {
	var full bool
	return &cli.Command{
		Name:    "show",
		Args:    "SESSION [--full]",
		Summary: "print a session as a conversation, masked as it would leave",
		Help: `Ends by saying what became of the session at each destination. Long tool calls,
tool output and reasoning are folded, though all of each would leave.`,
		Examples: []cli.Example{
			{Does: "Read a session, by the start of its id", Line: "hyp-status show 6f1d0c52"},
			{Does: "Read all of it in a pager", Line: "hyp-status show 6f1d0c52 --full | less"},
		},
		MaxArgs: 1,
		Flags:   func(flags *flag.FlagSet) { flags.BoolVar(&full, "full", false, "fold nothing") },
		Run:     func(ctx context.Context, env *cli.Env, args []string) error { return runShow(ctx, env, args, full) },
	}
}

type shownSession struct {
	*review.Session
	Parts        []dialogue.Part `json:"parts"`
	Destinations []destination   `json:"destinations"`

	outcome *explanation
}

func runShow(ctx context.Context, env *cli.Env, args []string, full bool) error {
	if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
		return fault.WithHint(fault.New(fault.Usage, "show needs a session id"), "`hyp-status sessions` lists them.")
	}
	state, err := env.StateToShow()
	if err != nil {
		return err
	}
	var c *shownSession
	failed := snapshot.UntilSettled(func() (err error) {
		c, err = readConversation(ctx, snapshot.Inspect(ctx, state, snapshot.Previewing), args[0])
		return err
	})
	if c == nil || ctx.Err() != nil {
		return failed
	}
	var folded bool
	err = env.Result(c, func(w *cli.Text) { folded = c.write(w, cli.StyleOf(env.Stdout), full) })
	if folded {
		env.Note("Some parts are folded. --full shows all of each.")
	}
	return errors.Join(failed, err)
}

// readConversation finds the session and counts its rows in one pass. It returns nil if there is none.
func readConversation(ctx context.Context, snap *snapshot.Snapshot, prefix string) (*shownSession, error) {
	start := strings.TrimSpace(prefix)
	accounts, failed := account.Take(ctx, snap, func(row *cache.Row) bool {
		id := row.Origin.Session
		return id == prefix || len(id) >= len(start) && strings.EqualFold(id[:len(start)], start)
	})
	failed = errors.Join(snap.Damage, failed)
	var ids []string
	for _, entry := range accounts[0].Entries {
		ids = append(ids, entry.Group.Session)
	}
	if len(ids) == 0 && failed != nil {
		return nil, failed
	}
	id, err := filter.ChooseSession(ids, prefix)
	if err != nil {
		return nil, err
	}
	for _, a := range accounts {
		a.Entries = slices.DeleteFunc(a.Entries, func(entry account.Entry) bool { return entry.Group.Session != id })
	}
	c := &shownSession{Session: review.NewOverview(snap, accounts[0]).Sessions[0], outcome: explain(id, accounts)}
	c.Destinations = c.outcome.Destinations
	c.Parts, err = c.Read(ctx)
	c.Title = dialogue.TitleOf(c.Parts)
	return c, errors.Join(failed, err)
}

func (c *shownSession) write(w *cli.Text, style cli.Style, full bool) (folded bool) {
	w.Line("Session %s", c.ID)
	var projects []string
	for _, dir := range c.Dirs {
		projects = append(projects, show.Project(dir))
	}
	about := show.Source(c.Source) + ", " + cli.Count(c.Cached, "row")
	if len(projects) > 0 {
		about += ", in " + cli.List(projects)
	}
	lines, folded := conversation.Lines(c.Parts, style, full)
	for _, line := range slices.Concat(cli.Lines(cli.Escape(about), style.Width), lines) {
		w.WriteString(line + "\n")
	}
	w.Line("")
	c.outcome.write(w)
	return folded
}
