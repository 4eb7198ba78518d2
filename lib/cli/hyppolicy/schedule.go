package hyppolicy

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/schedule"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/snapshot"
)

const scheduleHelp = `"on" installs and starts a job that runs hyp-import and then hyp-export every
five minutes or so: a systemd user timer, a launchd agent or a crontab line,
whichever this machine has. The job records where the commands and the state
are, and the proxy, CA and AWS settings of this shell, but never a secret. Run
it again when one of those changes. "off" removes the job, and "run" does its
work once, as launchd has it do.

The job leaves a row on the machine until it is an hour old, so that you can
mark its session. --min-age sets another age, which is then kept.`

// notGiven stands for an absent --min-age.
const notGiven time.Duration = -1

func scheduleCommand() *cli.Command {
	minAge := notGiven
	return &cli.Command{
		Name:    "schedule",
		Args:    "[on [--min-age AGE] | off | run]",
		Summary: "show, install or remove the job that imports and exports",
		Help:    scheduleHelp,
		Examples: []cli.Example{
			{Does: "See what would be installed", Line: "hyp-policy schedule on --dry-run"},
			{Does: "Import and export every five minutes", Line: "hyp-policy schedule on"},
		},
		MaxArgs:  1,
		Complete: []string{"on off run"},
		Flags: func(flags *flag.FlagSet) {
			show.AgeFlag(flags, &minAge, "min-age", "have the job send only rows older than `AGE`; at first 1h")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			return runSchedule(ctx, env, args, minAge)
		},
	}
}

func runSchedule(ctx context.Context, env *cli.Env, args []string, minAge time.Duration) error {
	if minAge != notGiven && (len(args) == 0 || args[0] == "off") {
		return fault.New(fault.Usage, "--min-age goes with `schedule on`")
	}
	state, err := env.State()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return showSchedule(ctx, env, state)
	}
	switch args[0] {
	case "on":
		return turnScheduleOn(ctx, env, state, minAge)
	case "off":
		return turnScheduleOff(ctx, env)
	case "run":
		job, err := newJob(state, minAge)
		if err != nil || env.DryRun {
			return err
		}
		return job.Run(ctx, env.Stdout, os.Stderr)
	}
	return fault.New(fault.Usage, "schedule takes on, off or run")
}

func newJob(state statefile.Dir, minAge time.Duration) (schedule.Job, error) {
	job, err := schedule.NewJob(state)
	if minAge != notGiven {
		job.MinAge = minAge
	}
	return job, err
}

func showSchedule(ctx context.Context, env *cli.Env, state statefile.Dir) error {
	found, err := schedule.Installed(ctx, state)
	if err != nil {
		return err
	}
	err = env.Result(found, func(w *cli.Text) {
		if found.Installed {
			w.Line("The schedule is on, with %s: %s", found.Scheduler, found.Place)
			w.Wrap("", show.MinAge(found.MinAge))
		} else {
			w.Line("The schedule is off.")
		}
	})
	switch {
	case !found.Installed:
		env.Note("To import and export every five minutes, run `hyp-policy schedule on`.")
	case found.OtherState:
		env.Note("It works on another state directory. To move it to this one, run `hyp-policy schedule on`.")
	case found.Problem() != "":
		env.Note("%s", found.Problem())
	case !found.Imports:
		env.Note("It doesn't run hyp-import. For one that does, run `hyp-policy schedule on`.")
	}
	return err
}

func turnScheduleOn(ctx context.Context, env *cli.Env, state statefile.Dir, minAge time.Duration) error {
	job, err := newJob(state, minAge)
	if err != nil {
		return err
	}
	plan, err := schedule.PlanOn(ctx, job)
	if err != nil {
		return err
	}
	if len(job.Unrecorded) > 0 {
		plan.Notes = append(plan.Notes, "A schedule records no secret, so the job runs without "+
			strings.Join(job.Unrecorded, ", ")+". If it needs to have one, see Settings in docs/scheduling.md.")
	}
	if !status.RecordingOf(snapshot.Inspect(ctx, state, snapshot.Counting)).Any {
		plan.Notes = append(plan.Notes, "Warning: no client is added, so the job has nothing to import. "+
			"Run `hyp-import add --all`.")
	}
	before, err := schedule.Installed(ctx, state)
	if err == nil && before.OtherState {
		plan.Notes = append(plan.Notes, "A user has one schedule. This replaces that of another state directory.")
	}
	outcome := "The schedule is already on, with " + plan.Scheduler + "."
	if plan.Changed {
		outcome = "The schedule is on: " + plan.Scheduler + " runs hyp-import and hyp-export every five minutes."
	}
	outcome += " " + show.MinAge(schedule.AgeInWords(job.MinAge))
	err = applySchedule(ctx, env, scheduleReport{Plan: plan, Installed: true}, outcome)
	if err != nil || minAge == notGiven || env.DryRun {
		return err
	}
	return schedule.KeepMinAge(ctx, state, minAge)
}

func turnScheduleOff(ctx context.Context, env *cli.Env) error {
	plan, planErr := schedule.PlanOff(ctx)
	if planErr != nil && !plan.Changed {
		return planErr
	}
	outcome := "There is no schedule of hypkit's to remove."
	if plan.Changed {
		outcome = "The schedule is off. A run that has begun may still finish."
	}
	applyErr := applySchedule(ctx, env, scheduleReport{Plan: plan}, outcome)
	return errors.Join(planErr, applyErr)
}

// scheduleReport is the JSON of "on" and "off". Under --dry-run it says what would be so.
type scheduleReport struct {
	schedule.Plan
	Installed bool `json:"installed"`
	DryRun    bool `json:"dry_run"`
}

func applySchedule(ctx context.Context, env *cli.Env, report scheduleReport, outcome string) error {
	defer env.Notes(report.Notes)
	report.DryRun = env.DryRun
	report.Steps = append([]schedule.Step{}, report.Steps...) // an array in JSON, even if empty
	if !env.DryRun {
		if err := report.Apply(ctx); err != nil {
			return err
		}
	}
	return env.Result(report, func(w *cli.Text) {
		if env.DryRun && report.Changed {
			showScheduleSteps(w, report.Steps)
		} else {
			w.Wrap("", outcome)
		}
	})
}

func showScheduleSteps(w *cli.Text, steps []schedule.Step) {
	for _, step := range steps {
		w.Line("Would %s", step.Does)
		for line := range strings.Lines(step.Text) {
			w.Line("%s", strings.TrimRight("    "+line, " \n"))
		}
	}
}
