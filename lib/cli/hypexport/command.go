// Package hypexport is the flags and wiring of hyp-export.
package hypexport

import (
	"context"
	"errors"
	"flag"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/export"
)

const help = `One run is one tick: it refreshes the org's config, then sends each destination
the rows that it has not had and that policy allows, with secrets masked. It
never prompts, and is meant for cron with --quiet.

--dry-run and --print use no network and change no file. While the review window
is open nothing is sent; only --release, on a terminal, ends it early.`

type options struct {
	export.Request
	print, release bool
}

// Command returns hyp-export.
func Command() *cli.Command {
	var o options
	return &cli.Command{
		Name:    "hyp-export",
		Args:    "[--to NAME] [--dry-run | --print | --release] [--retry]",
		Summary: "send each destination its pending rows",
		Help:    help,
		Examples: []cli.Example{
			{Does: "See what would leave, and what would stay", Line: "hyp-export --dry-run"},
			{Does: "Read the rows themselves", Line: "hyp-export --print | less"},
			{Does: "Send them, as cron does", Line: "hyp-export --quiet"},
		},
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&o.To, "to", "", "send only to the destination `NAME`; the org's server is central")
			flags.BoolVar(&o.print, "print", false, "write the pending rows to stdout as they would leave")
			flags.BoolVar(&o.release, "release", false, "show the plan, ask, and end the review window")
			flags.BoolVar(&o.Retry, "retry", false, "try set-aside rows now, not daily")
			flags.DurationVar(&o.MaxTime, "max-time", 10*time.Minute, "stop after `DURATION`; the next run goes on")
			flags.StringVar(&o.CAFile, "ca-file", "", show.CAFileUsage)
		},
		Settings: []string{"to", "print", "retry", "max-time", "ca-file"},
		Run:      o.run,
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, _ []string) (err error) {
	_ = env.Result(export.NewReport(), nil)
	if err := errors.Join(
		cli.AtMostOne(map[string]bool{"dry-run": env.DryRun, "print": o.print, "release": o.release}),
		cli.AtMostOne(map[string]bool{"json": env.JSON, "print": o.print}),
	); err != nil {
		return err
	}
	if o.MaxTime <= 0 {
		return fault.New(fault.Usage, "--max-time must be positive, such as 90s or 10m")
	}
	if o.State, err = env.State(); err != nil {
		return err
	}
	o.Notify = env.Notes
	o.Progress = func(destination string, rows, of int64) { env.Progress("%s: %d of %d rows", destination, rows, of) }
	if o.print {
		report, err := export.Plan(ctx, o.Request, env.Stdout)
		if err == nil && report.Rows == 0 {
			env.Note("No rows are pending.")
		}
		return err
	}
	if env.DryRun {
		report, err := export.Plan(ctx, o.Request, nil)
		return errors.Join(err, env.Result(report, func(w *cli.Text) { writePlan(w, report) }))
	}
	if o.release {
		if err := export.Release(ctx, o.Request, func(plan *export.Report) error { return confirm(ctx, env, plan) }); err != nil {
			return err
		}
	}
	report, err := export.Run(ctx, o.Request)
	if report.SetAside > 0 {
		env.Note("Set-aside rows are tried again daily, and by `hyp-export --retry`.")
	}
	return errors.Join(err, env.Result(report, func(w *cli.Text) { writeTick(w, report) }))
}

func confirm(ctx context.Context, env *cli.Env, plan *export.Report) error {
	terminal, err := env.OpenTerminal("Run `hyp-export --release` on one, or wait for the review window to end.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	plan.ReviewUntil = nil
	terminal.Show(func(w *cli.Text) { writePlan(w, plan) })
	return terminal.Confirm(ctx, "What is sent can't be taken back. End the review window and send?")
}

func writePlan(w *cli.Text, plan *export.Report) {
	if len(plan.Destinations) == 0 {
		return
	}
	for _, part := range plan.Destinations {
		w.Line("Would send %s to %s, %s", show.Amount(part.Totals), part.Name, part.URL)
		show.Detail(w, part.Totals, part.WithheldBy)
		writeLeftOut(w, part)
	}
	w.Wrap("", "Clients kept local: "+show.List(plan.LocalClients))
	w.Wrap("", "Directories kept local: "+show.List(plan.LocalDirs))
	if len(plan.NeverSent) > 0 {
		w.Wrap("", "Datasets never sent: "+show.List(plan.NeverSent))
	}
	show.Review(w, plan.ReviewUntil)
}

func writeTick(w *cli.Text, report *export.Report) {
	for _, part := range report.Destinations {
		if part.IsZero() && part.Pending+part.Inherited == 0 {
			if part.Error == "" {
				w.Line("Nothing new for %s.", part.Name)
			}
			continue
		}
		if part.Rows > 0 {
			w.Line("Sent %s to %s.", show.Amount(part.Totals), part.Name)
		} else {
			w.Line("Nothing was sent to %s.", part.Name)
		}
		show.Detail(w, part.Totals, part.WithheldBy)
		if writeLeftOut(w, part); part.Pending > 0 {
			w.Line("  %s still pending.", cli.Count(part.Pending, "row"))
		}
	}
}

func writeLeftOut(w *cli.Text, part export.Part) {
	if part.Inherited > 0 {
		w.Line("  %s skipped, since HypAware's exporter has sent or withheld them.", cli.Count(part.Inherited, "row"))
	}
	if part.Unnumbered > 0 {
		w.Line("  %s with no sequence number can leave only by `hyp-replay`.", cli.Count(part.Unnumbered, "row"))
	}
}
