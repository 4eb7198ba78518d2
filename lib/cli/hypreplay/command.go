// Package hypreplay is the flags and wiring of hyp-replay.
package hypreplay

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/replay"
)

const help = `Opting back in sends only future rows. This sends a client's cached history too,
after a preview and your consent. It covers ai_gateway_messages only. Present
policy still applies, and the server drops rows that it already has.

It sends no row beyond its preview, runs no tick and moves no cursor. After a
failure, run it again: it skips what was acknowledged. --dry-run and --print use
no network and change no file.`

type options struct {
	replay.Request
	print, yes bool
}

// Command returns hyp-replay.
func Command() *cli.Command {
	var o options
	return &cli.Command{
		Name:    "hyp-replay",
		Args:    "(CLIENT | --all) [--to NAME] [--dry-run | --print | --yes]",
		Summary: "send a client's cached history to the org, with consent",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Preview, ask and send", Line: "hyp-replay codex"},
			{Does: "Count what could be replayed, for a script", Line: "hyp-replay --all --dry-run --json"},
		},
		MaxArgs:  1,
		Complete: []string{"@clients"},
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&o.All, "all", false, "replay every client that is not local-only")
			flags.StringVar(&o.To, "to", "", "replay only to the destination `NAME`")
			flags.BoolVar(&o.print, "print", false, "write the rows to stdout as they would leave")
			flags.BoolVar(&o.yes, "yes", false, "send without asking")
			flags.StringVar(&o.CAFile, "ca-file", "", show.CAFileUsage)
		},
		Settings: []string{"to", "print", "ca-file"},
		Run:      o.run,
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, args []string) (err error) {
	if err := errors.Join(
		cli.AtMostOne(map[string]bool{"dry-run": env.DryRun, "print": o.print, "yes": o.yes}),
		cli.AtMostOne(map[string]bool{"json": env.JSON, "print": o.print}),
	); err != nil {
		return err
	}
	if o.All == (len(args) == 1) {
		return fault.New(fault.Usage, "name one client, or give --all\n`hyp-policy client` lists the clients.")
	} else if !o.All {
		o.Client = args[0]
	}
	if o.State, err = env.State(); err != nil {
		return err
	}
	o.Notify, o.Progress = env.Notes, func(rows, of int64) { env.Progress("%d of %d rows", rows, of) }
	return o.replay(ctx, env)
}

func (o *options) replay(ctx context.Context, env *cli.Env) error {
	r, err := replay.Prepare(ctx, o.Request)
	if err == nil && !env.DryRun && !o.print {
		err = r.Reviewing()
	}
	if fault.ExitOf(err) == fault.ExitRefused {
		_ = env.Result(journal.NewTotals(), nil) // after a failure, by contrast, no count is claimed
	}
	if err != nil {
		return err
	}
	report := &r.Report
	if o.print {
		if err = r.Preview(ctx, env.Stdout); err == nil && report.Rows == 0 {
			env.Note("%s", nothingFound)
		}
		return err
	}
	if err := r.Preview(ctx, nil); err != nil {
		return err
	}
	if report.DryRun = env.DryRun; env.DryRun || report.Rows == 0 {
		return env.Result(report, func(w *cli.Text) { writePreview(w, report) })
	}
	if !o.yes {
		err = confirm(ctx, env, report)
	} else if len(report.Skipped) > 0 {
		env.Note("Skipped as local-only: %s.", show.List(report.Skipped))
	}
	if err != nil {
		r.Withdraw()
		return errors.Join(err, env.Result(report, nil))
	}
	if err = r.Send(ctx); err != nil && fault.ExitOf(err) != fault.ExitPartial {
		err = fmt.Errorf("%w\nIt is safe to run this again, and it will skip the rows that landed.", err)
	}
	return errors.Join(err, env.Result(report, func(w *cli.Text) {
		w.Line("Replayed %s of %s previewed.", show.Amount(report.Totals), humanize.Comma(report.Previewed))
		show.Detail(w, report.Totals, report.WithheldBy)
	}))
}

func confirm(ctx context.Context, env *cli.Env, report *replay.Report) error {
	terminal, err := env.OpenTerminal("See the preview with --dry-run, and consent with --yes.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	terminal.Show(func(w *cli.Text) { writePreview(w, report) })
	return terminal.Confirm(ctx, "What is sent can't be taken back. Send this history?")
}

const nothingFound = "No rows to replay. Only ai_gateway_messages can be replayed; no other dataset was searched."

func writePreview(w *cli.Text, report *replay.Report) {
	for _, destination := range report.Destinations {
		if destination.CanReplay && report.Rows > 0 {
			w.Line("Would replay %s to %s, %s", show.Amount(report.Totals), destination.Name, destination.URL)
		}
	}
	if report.Rows == 0 {
		w.Wrap("", nothingFound)
	} else if report.First != nil {
		w.Line("  Dated %s to %s.", report.First.Format(time.DateOnly), report.Last.Format(time.DateOnly))
	}
	show.Detail(w, report.Totals, report.WithheldBy)
	if report.AlreadySent > 0 {
		w.Line("  %s landed in an earlier attempt, and won't be sent again.", cli.Count(report.AlreadySent, "row"))
	}
	if report.Unattributed > 0 {
		w.Line("  %s with no client can't be replayed.", cli.Count(report.Unattributed, "row"))
	}
	if len(report.Skipped) > 0 {
		w.Wrap("", "Skipped as local-only: "+show.List(report.Skipped)+".")
	}
	show.Review(w, report.ReviewUntil)
}
