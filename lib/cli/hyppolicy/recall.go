package hyppolicy

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/recall"
	"hypkit/lib/privacy/snapshot"
)

type recallOptions struct {
	recall.Request
	yes bool
}

func recallCommand() *cli.Command {
	var o recallOptions
	return &cli.Command{
		Name:    "recall",
		Args:    "SESSION [--yes]",
		Summary: "keep a session local for good, and ask the org's server to delete it",
		Help: `The session never syncs again, whatever the server says. hyp-central deletes the
rows of it that this machine sent. A recall can't reach blob destinations, the
server's backups, or copies that others have made. If none of the session has
left, the server is told nothing.`,
		Examples: []cli.Example{{Does: "Take one session back", Line: "hyp-policy recall 6f1d0c52"}},
		MaxArgs:  1,
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&o.yes, "yes", false, "recall without asking")
			flags.StringVar(&o.CAFile, "ca-file", "", show.CAFileUsage)
		},
		Settings: []string{"ca-file"},
		Run:      o.run,
	}
}

func (o *recallOptions) run(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 0 {
		return fault.WithHint(fault.New(fault.Usage, "recall needs a session"), "`hyp-status sessions` lists them.")
	}
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	o.State = snap.State
	o.Notify = show.Notify(env)
	o.Session, o.IsKnown, err = findSession(ctx, env, snap, args[0])
	if err != nil {
		return err
	}
	if env.DryRun || !o.yes {
		if err := o.preview(ctx, env, snap); err != nil || env.DryRun {
			return err
		}
	}
	report, err := recall.Run(ctx, o.Request)
	if report == nil {
		return err
	}
	if note := snap.Machine.HypAwareNote(); note != "" {
		env.Note("%s", note)
	}
	return errors.Join(err, env.Result(report, func(w *cli.Text) { writeRecalled(w, report, err) }))
}

// preview says what a recall would do and, unless this is a dry run, asks for consent.
func (o *recallOptions) preview(ctx context.Context, env *cli.Env, snap *snapshot.Snapshot) error {
	report, err := recall.Survey(ctx, snap, o.Session, o.IsKnown)
	if report == nil {
		return err
	}
	write := func(w *cli.Text) {
		w.Wrap("", fmt.Sprintf("Session %s has %s, of which %s went to the org.",
			report.Session, cli.Count(report.Cached, "cached row"), humanize.Comma(report.Sent)))
		if report.MayHaveLeft {
			w.Line("A recall keeps it local for good, and asks the org's server to delete it.")
		} else {
			w.Line("A recall keeps it local for good. The org never had it, and is told nothing.")
		}
		writeOutOfReach(w, report)
	}
	if env.DryRun {
		return env.Result(report, write)
	}
	terminal, err := env.OpenTerminal("See what it would do with --dry-run, and consent with --yes.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	terminal.Show(write)
	return terminal.Confirm(ctx, "This can't be undone. Recall it?")
}

func writeRecalled(w *cli.Text, report *recall.Report, failed error) {
	w.Line("%s: %s, and local for good.", report.Session, recalled)
	switch {
	case !report.MayHaveLeft:
		w.Line("No row with that id had gone to the org, so the server was told nothing.")
	case failed == nil || report.Deleted > 0:
		w.Line("The org's server deleted %s of it.", cli.Count(report.Deleted, "row"))
	}
	writeOutOfReach(w, report)
}

func writeOutOfReach(w *cli.Text, report *recall.Report) {
	if report.MayHaveLeft {
		w.Wrap("", "A recall can't reach the server's backups, any data lake, or copies that others have made.")
	}
	if len(report.Relatives) > 0 {
		w.Wrap("", "The org also has rows of its forks, subagents or parents, which may hold the same text. They stay "+
			"local from now on, but each is deleted only by its own recall: "+cli.List(report.Relatives)+".")
	}
	if len(report.Stores) > 0 {
		w.Wrap("", "These blob destinations keep their rows of it until you delete them there: "+cli.List(report.Stores)+".")
	}
}
