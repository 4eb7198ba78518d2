// Package hypreplay is the flags and wiring of hyp-replay.
package hypreplay

import (
	"context"
	"errors"
	"flag"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/replay"
)

const help = `Opting back in sends only future rows. This sends a client's cached history too,
or the part of it that the filters name, after a preview and your consent. It
covers ai_gateway_messages only. Present policy still applies, and the server
drops rows that it already has.

It sends no row beyond its preview, runs no tick and moves no cursor. After a
failure, run it again: it skips what was acknowledged. --dry-run and --print use
no network and change no file.`

type options struct {
	replay.Request
	filters    show.FilterFlags
	print, yes bool
}

// Command returns hyp-replay.
func Command() *cli.Command {
	var o options
	return &cli.Command{
		Name:    "hyp-replay",
		Args:    "(CLIENT | --all) [FILTER...] [--dry-run | --print | --yes]",
		Summary: "send a client's cached history to the org, with consent",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Preview, ask and send", Line: "hyp-replay codex"},
			{Does: "Send one project's last month", Line: "hyp-replay --all --dir ~/work/api --since 30d"},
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
			o.filters.Define(flags)
		},
		Settings:   []string{"to", "print", "ca-file"},
		Run:        o.run,
		GarbageMiB: 4,
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, args []string) error {
	if err := o.readRequest(env, args); err != nil {
		return err
	}
	r, err := replay.Prepare(ctx, o.Request)
	if err == nil && !o.PreviewOnly {
		err = r.RefuseInReview()
	}
	if fault.ExitOf(err) == fault.ExitRefused {
		_ = env.Result(journal.NewTotals(), nil) // after a failure, by contrast, no count is claimed
	}
	if err != nil {
		return err
	}
	if o.print {
		return printRows(ctx, env, r)
	}
	if err := r.Preview(ctx, nil); err != nil {
		return err
	}
	r.Report.DryRun = env.DryRun
	if env.DryRun || r.Report.Rows == 0 {
		return env.Result(&r.Report, func(w *cli.Text) { writePreview(w, &r.Report) })
	}
	return o.send(ctx, env, r)
}

func (o *options) readRequest(env *cli.Env, args []string) (err error) {
	err = errors.Join(
		cli.AtMostOne(map[string]bool{"dry-run": env.DryRun, "print": o.print, "yes": o.yes}),
		cli.AtMostOne(map[string]bool{"json": env.JSON, "print": o.print}),
	)
	if err != nil {
		return err
	}
	if o.All == (len(args) == 1) {
		err := fault.New(fault.Usage, "name one client, or give --all")
		return fault.WithHint(err, "`hyp-policy client` lists the clients.")
	}
	if !o.All {
		o.Client = args[0]
	}
	o.PreviewOnly = env.DryRun || o.print
	o.Notify = show.Notify(env)
	o.Progress = func(rows, of int64) { env.Progress("%d of %d rows", rows, of) }
	o.Filter, err = o.filters.Filter()
	if err != nil {
		return err
	}
	o.State, err = env.State()
	return err
}

func printRows(ctx context.Context, env *cli.Env, r *replay.Replay) error {
	err := r.Preview(ctx, env.Stdout)
	if err == nil && r.Report.Rows == 0 {
		env.Note("%s", nothingFound)
	}
	return err
}

func (o *options) send(ctx context.Context, env *cli.Env, r *replay.Replay) error {
	report := &r.Report
	if !o.yes {
		if err := confirm(ctx, env, report); err != nil {
			r.ClearTotals()
			return errors.Join(err, env.Result(report, nil))
		}
	} else if len(report.Skipped) > 0 {
		env.Note("Skipped as local-only: %s.", cli.List(report.Skipped))
	}
	err := r.Send(ctx)
	if fault.KindOf(err) != fault.SetAside {
		err = fault.WithHint(err, "It is safe to run this again, and it will skip the rows that landed.")
	}
	return errors.Join(err, env.Result(report, func(w *cli.Text) {
		w.Line("Replayed %s of %s previewed.", show.Amount(report.Totals), humanize.Comma(report.Previewed))
		show.Detail(w, report.Totals, nil, report.WithheldBy)
	}))
}

func confirm(ctx context.Context, env *cli.Env, report *replay.Report) error {
	terminal, err := env.OpenTerminal("See the preview with --dry-run, and consent with --yes.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	terminal.Show(func(w *cli.Text) { writePreview(w, report) })
	return terminal.Confirm(ctx, "What is sent is out of your hands. Send this history?")
}
