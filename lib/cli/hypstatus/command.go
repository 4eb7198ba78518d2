// Package hypstatus is the flags and wiring of hyp-status.
package hypstatus

import (
	"context"
	"errors"
	"flag"
	"io"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/seam"
)

const help = `Shows the enrolment, each client and marked directory, and each destination's
backlog and health. It is offline, changes no file, runs beside an export, and
still reports when something is damaged.

--check exits 1 on damage, a failed last run, rows set aside, or a backlog with
no success within --stale-after.`

type options struct {
	check, prometheus bool
	staleAfter        time.Duration
}

// Command returns hyp-status.
func Command() *cli.Command {
	var o options
	return &cli.Command{
		Name:    "hyp-status",
		Args:    "[--check | --prometheus]",
		Summary: "show what your org sees, and whether export is working",
		Help:    help,
		Examples: []cli.Example{
			{Does: "See everything on one screen", Line: "hyp-status"},
			{Does: "Alert from cron", Line: "hyp-status --check --quiet"},
			{Does: "Ask whether a session was sent", Line: "hyp-status explain 6f1d0c52-session"},
		},
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&o.check, "check", false, "exit 1 if something needs attention")
			flags.BoolVar(&o.prometheus, "prometheus", false, "print metrics for node_exporter's textfile collector")
			flags.DurationVar(&o.staleAfter, "stale-after", 24*time.Hour, "how long a backlog may wait for a success, as a `DURATION`")
		},
		Settings: []string{"stale-after"},
		Run:      o.run,
		Sub: []*cli.Command{{
			Name: "log", Summary: "list what left the machine, and each policy change", Run: o.alone(runLog),
			Examples: []cli.Example{{Does: "See the latest entries", Line: "hyp-status log | tail"}},
		}, {
			Name: "explain", Args: "SESSION_OR_PART_ID", MaxArgs: 1, Run: o.alone(runExplain),
			Summary:  "say whether a session or row was sent, and if not, by which rule",
			Examples: []cli.Example{{Does: "Explain one session", Line: "hyp-status explain 6f1d0c52-session"}},
		}},
	}
}

type run = func(ctx context.Context, env *cli.Env, args []string) error

// alone keeps a subcommand from seeming to pass a check that it doesn't make.
func (o *options) alone(sub run) run {
	return func(ctx context.Context, env *cli.Env, args []string) error {
		if o.check || o.prometheus {
			return fault.New(fault.Usage, "--check and --prometheus don't go with log or explain")
		}
		return sub(ctx, env, args)
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, _ []string) error {
	if err := errors.Join(
		cli.AtMostOne(map[string]bool{"check": o.check, "prometheus": o.prometheus}),
		cli.AtMostOne(map[string]bool{"json": env.JSON, "prometheus": o.prometheus}),
	); err != nil {
		return err
	}
	state, err := env.State()
	if err != nil {
		return err
	}
	view := seam.Inspect(ctx, state)
	report := status.Collect(ctx, view, o.staleAfter)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case o.prometheus:
		_, err := io.WriteString(env.Stdout, report.Prometheus())
		return err
	case o.check && len(report.Problems) > 0:
		return errors.Join(env.Result(report, nil), errors.New(strings.Join(report.Problems, "\n")))
	case o.check:
		return env.Result(report, func(w *cli.Text) { w.Line("All is well.") })
	}
	env.Notes(view.Notes)
	return env.Result(report, func(w *cli.Text) { writeStatus(w, report) })
}
