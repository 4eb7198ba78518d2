package hyppolicy

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/shell"
	"hypkit/lib/base/sorted"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/account"
	"hypkit/lib/job/recall"
	"hypkit/lib/privacy/policy"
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
		Args:    "SESSION... [--yes]",
		Summary: "keep sessions local for good, and ask the org's server to delete them",
		Help: `The sessions never sync again, whatever the server says. Nor do their forks and
subagents, or sessions that were handed their plans or copy them. hyp-central
deletes the rows of all those that this machine sent, and the command fails if it
has any left. It is told nothing of a session that never left.

A recall can't reach a directory or S3 destination, the server's backups, or copies
that others have made.`,
		Examples: []cli.Example{
			{Does: "Take one session back", Line: "hyp-policy recall 6f1d0c52"},
			{Does: "Find those that have left and would now stay", Line: "hyp-status sessions --only recallable"},
		},
		MaxArgs: -1,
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
	for _, prefix := range args {
		id, err := findSession(ctx, env, snap, prefix)
		if err != nil {
			return err
		}
		o.Sessions = append(o.Sessions, id)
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
	report, err := recall.Survey(ctx, snap, o.Sessions)
	if err != nil {
		return err
	}
	write := func(w *cli.Text) {
		writeSessionsToRecall(w, report, o.Sessions)
		switch {
		case !report.MayHaveLeft:
			w.Wrap("", "A recall keeps these local for good. None went to the org from here, so it is told nothing.")
		case snap.Machine.AllowsRecall():
			w.Wrap("", "A recall keeps these local for good, and asks the org's server to delete those that it has.")
		default:
			w.Wrap("", "A recall keeps these local for good, but won't delete them. "+show.Recall(false))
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
	return terminal.Confirm(ctx, "This can't be undone. Recall?")
}

func writeSessionsToRecall(w *cli.Text, report *recall.Report, named []string) {
	rows := [][]any{{"SESSION", "CACHED", "SENT", "WHY"}}
	for _, session := range report.Sessions {
		why := "a fork, subagent, parent or copy, or was handed a plan"
		if slices.Contains(named, session.ID) {
			why = "you named it"
		}
		rows = append(rows, []any{session.ID, session.Cached, session.Sent, why})
	}
	w.Table(rows)
}

func writeRecalled(w *cli.Text, report *recall.Report, failed error) {
	for _, session := range report.Sessions {
		text := session.ID + ": recalled, and local for good. "
		switch {
		case !session.MayHaveLeft && !session.IsKnown:
			text += "This machine has never read it, so the server was told nothing. If another sent it, recall it there."
		case !session.MayHaveLeft:
			text += "It had not gone to the org from here, so the server was told nothing."
		case session.Remaining > 0:
			text += fmt.Sprintf("The org's server deleted %s, and still has %d.",
				cli.Count(session.Deleted, "row"), session.Remaining)
		case failed == nil || session.Deleted > 0:
			text += "The org's server deleted " + cli.Count(session.Deleted, "row") + ", and has none left."
		default:
			text += "The org may still have it."
		}
		w.Wrap("", text)
	}
	writeOutOfReach(w, report)
}

func writeOutOfReach(w *cli.Text, report *recall.Report) {
	if report.MayHaveLeft {
		w.Wrap("", "A recall can't reach the server's backups, or copies that others have made.")
	}
	if len(report.Stores) > 0 {
		w.Wrap("", "These destinations keep their rows until you delete them there: "+cli.List(report.Stores)+".")
	}
}

// noteRecall points to a recall if the org has rows that present policy would keep local, of those that
// concerns accepts.
func noteRecall(env *cli.Env, snap *snapshot.Snapshot, a *account.Account, concerns func(account.Entry) bool) {
	const most = 3
	var ids []string
	for _, entry := range a.Entries {
		if a.IsOrg() && entry.IsRecallable(snap) && concerns(entry) {
			ids = append(ids, shell.Quote(entry.Group.Session))
		}
	}
	ids = sorted.Union(ids)
	if len(ids) == 0 {
		return
	}
	next := "To have it delete them, run `hyp-policy recall " + strings.Join(ids, " ") + "`."
	if len(ids) > most {
		next = "`hyp-status sessions --only recallable` lists them, and `hyp-policy recall` has it delete them."
	}
	if !snap.Machine.AllowsRecall() {
		next = "It doesn't allow `hyp-policy recall`, so ask its admin. `hyp-status sessions --only recallable` lists them."
	}
	env.Note("The org already has rows of %s that this covers. %s", cli.Count(len(ids), "session"), next)
}

// isCoveredBy returns a test of whether a rule on one client, directory or session covers an entry.
func isCoveredBy(reason policy.Reason, name string) func(account.Entry) bool {
	return func(entry account.Entry) bool {
		matches, _ := entry.From.Covering(entry.Group)
		return slices.ContainsFunc(matches, func(m policy.Match) bool { return m.Reason == reason && m.By == name })
	}
}
