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

--dry-run and --print use no network and change no file, and work before you
join. While the review window is open nothing is sent; only --release, on a
terminal, ends it early, and it sends no row beyond the plan that it shows.`

type options struct {
	export.Request
	print, release bool
}

// Command returns hyp-export.
func Command() *cli.Command {
	var o options
	return &cli.Command{
		Name:    "hyp-export",
		Args:    "[--to NAME] [--dry-run | --print | --release] [--min-age AGE]",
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
			show.AgeFlag(flags, &o.MinAge, "min-age", "leave pending the rows that are younger than `AGE`")
			flags.DurationVar(&o.MaxTime, "max-time", 10*time.Minute, "stop after `DURATION`; the next run goes on")
			flags.StringVar(&o.CAFile, "ca-file", "", show.CAFileUsage)
		},
		Settings:   []string{"to", "print", "retry", "min-age", "max-time", "ca-file"},
		Run:        o.run,
		GarbageMiB: 8,
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, _ []string) (err error) {
	_ = env.Result(export.NewReport(), nil) // what JSON shows if this goes no further
	if err := o.checkFlags(env); err != nil {
		return err
	}
	o.State, err = env.State()
	if err != nil {
		return err
	}
	o.MayBeIdle = env.Quiet
	o.Notify = show.Notify(env)
	o.Progress = func(destination string, rows, of int64) { env.Progress("%s: %d of %d rows", destination, rows, of) }
	switch {
	case o.print:
		return o.printRows(ctx, env)
	case env.DryRun:
		report, err := export.Plan(ctx, o.Request, nil)
		return errors.Join(err, env.Result(report, func(w *cli.Text) { writePlan(w, report) }))
	}
	var report *export.Report
	if o.release {
		report, err = export.Release(ctx, o.Request, func(plan *export.Report) error { return o.confirm(ctx, env, plan) })
	} else {
		report, err = export.Run(ctx, o.Request)
	}
	if report.SetAside > 0 {
		env.Note("Set-aside rows are tried again daily, and by `hyp-export --retry`.")
	}
	return errors.Join(err, env.Result(report, func(w *cli.Text) { writeTick(w, report) }))
}

func (o *options) checkFlags(env *cli.Env) error {
	if o.MaxTime <= 0 {
		return fault.New(fault.Usage, "--max-time must be positive, such as 90s or 10m")
	}
	return errors.Join(
		cli.AtMostOne(map[string]bool{"dry-run": env.DryRun, "print": o.print, "release": o.release}),
		cli.AtMostOne(map[string]bool{"json": env.JSON, "print": o.print}),
	)
}

func (o *options) printRows(ctx context.Context, env *cli.Env) error {
	report, err := export.Plan(ctx, o.Request, env.Stdout)
	if report.SetAside > 0 {
		env.Note("Left out %s that can't be encoded or masked.", cli.Count(report.SetAside, "row"))
	} else if err == nil && report.Rows == 0 {
		env.Note("No rows are pending.")
	}
	return err
}
