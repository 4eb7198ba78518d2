// Package hypstatus is the flags and wiring of hyp-status.
package hypstatus

import (
	"context"
	"errors"
	"flag"
	"io"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/job/status"
)

const help = `Shows the enrolment, the schedule, each client and mark, and each destination's
backlog and health. It is offline, changes no file, runs beside an export, and
still reports when something is damaged.

--check exits 1 when history is not getting out: damage, no destination, a
refused credential, a failed export or import, rows set aside, a job that has
stopped, a backlog, spool or unread transcript older than --stale-after, an empty
cache that nothing fills, or a client of your org's that nothing records.`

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
			{Does: "Ask whether a session was sent", Line: "hyp-status explain 6f1d0c52"},
		},
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&o.check, "check", false, "exit 1 if something needs attention")
			flags.BoolVar(&o.prometheus, "prometheus", false, "print metrics for node_exporter's textfile collector")
			flags.DurationVar(&o.staleAfter, "stale-after", 24*time.Hour, "how long a backlog may wait, as a `DURATION`")
		},
		Settings:   []string{"stale-after"},
		Run:        o.run,
		GarbageMiB: 16,
		Sub:        []*cli.Command{projectsCommand(), sessionsCommand(), showCommand(), logCommand(), explainCommand()},
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, _ []string) error {
	err := errors.Join(
		cli.AtMostOne(map[string]bool{"check": o.check, "prometheus": o.prometheus}),
		cli.AtMostOne(map[string]bool{"json": env.JSON, "prometheus": o.prometheus}),
	)
	if err != nil {
		return err
	}
	state, err := env.StateToShow()
	if err != nil {
		return err
	}
	report := status.Collect(ctx, state, o.staleAfter)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case o.prometheus:
		_, err := io.WriteString(env.Stdout, report.Prometheus())
		return err
	case o.check && len(report.Problems) == 0:
		return env.Result(report, func(w *cli.Text) { w.Line("All is well.") })
	case o.check:
		for _, problem := range report.Problems {
			err = errors.Join(err, fault.New(fault.CheckFailed, "%s", problem))
		}
		return errors.Join(err, env.Result(report, nil))
	}
	return env.Result(report, func(w *cli.Text) { writeStatus(w, report) })
}
