// Package schedule installs the job that runs hyp-import and then hyp-export every few minutes.
//
// A user has one schedule: a systemd user timer, a launchd agent or a crontab line. It has the names
// of the files in scripts/, so it replaces a copy of those that was installed by hand.
//
//	job, err := schedule.NewJob(state)
//	plan, err := schedule.PlanOn(ctx, job) // changes nothing, so a dry run can print it
//	err = plan.Apply(ctx)
package schedule

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

// marker is in everything that this package installs, and tells it from what a person wrote.
const marker = "written by hyp-policy schedule"

// scheduler is one of the programs that can run the job.
type scheduler interface {
	name() string
	// available reports whether the machine has this scheduler, in working order.
	available(ctx context.Context) bool
	// installed returns where the job is defined, and that definition. The place is "" if there is no job.
	installed(ctx context.Context) (place, definition string, err error)
	// spellState spells the job's state directory as the definition would.
	spellState(state statefile.Dir) string
	// isStopped reports whether the installed job is known not to be running.
	isStopped(ctx context.Context) bool
	planOn(ctx context.Context, job Job) (Plan, error)
	planOff(ctx context.Context) (Plan, error)
}

// schedulers returns them all, the preferred one first.
func schedulers() ([]scheduler, error) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		return nil, errors.New("HOME is not set to a directory, so there is no place for a schedule")
	}
	return []scheduler{newSystemd(home), launchd{home}, cron{}}, nil
}

// Status says whether a schedule is installed. If none is, the other fields are zero.
type Status struct {
	Installed bool   `json:"installed"`
	Scheduler string `json:"scheduler"` // systemd, launchd or cron
	Place     string `json:"place"`     // a file's path, or "crontab"
	ByHand    bool   `json:"by_hand"`   // `hyp-policy schedule on` didn't write it
	Imports   bool   `json:"imports"`   // it runs hyp-import too
	MinAge    string `json:"min_age"`   // that it exports with, or "" for none
	// OtherState means that `schedule on` installed it for a state directory other than this one.
	OtherState bool `json:"other_state"`
	Stopped    bool `json:"stopped"` // it is installed, and the scheduler isn't running it
	// MissingProgram is one that it runs by its path, and that is no longer there.
	MissingProgram string `json:"missing_program"`
}

// Installed finds the user's schedule, whether it was installed by PlanOn or by hand. It changes
// nothing and uses no network. It asks a scheduler only whether it runs the job, or for the crontab.
func Installed(ctx context.Context, state statefile.Dir) (Status, error) {
	all, err := schedulers()
	if err != nil {
		return Status{}, err
	}
	for _, s := range all {
		place, definition, err := s.installed(ctx)
		if err != nil {
			return Status{}, err
		}
		if place == "" {
			continue
		}
		byHand := !strings.Contains(definition, marker)
		return Status{
			Installed:      true,
			Scheduler:      s.name(),
			Place:          place,
			ByHand:         byHand,
			Imports:        strings.Contains(definition, importProgram) || strings.Contains(definition, "<string>run</string>"),
			Stopped:        s.isStopped(ctx),
			MissingProgram: missingProgram(definition),
			MinAge:         minAgeIn(definition),
			OtherState: !byHand && !strings.Contains(definition, s.spellState(state)) &&
				!strings.Contains(definition, arguments(state)+";"), // as in a launch agent that still starts a shell
		}, nil
	}
	return Status{}, nil
}

// missingProgram returns a program of ours that a definition names by a path that has gone, or "". It passes
// over a path that had to be escaped.
func missingProgram(definition string) string {
	const name = `/hyp-(?:import|export|policy)`
	const (
		bare   = `[\s"=](/[\w./:,+-]*` + name + `)\s`
		quoted = `[\s"]'(/[^'"\\%$&]*` + name + `)'`
		inXML  = `>(/[^<&]*` + name + `)<`
	)
	paths := regexp.MustCompile(bare + "|" + quoted + "|" + inXML)
	for _, match := range paths.FindAllStringSubmatch(definition, -1) {
		path := cmp.Or(match[1:]...)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

// PlanOn returns what would install and start the job. It keeps to the scheduler that already has
// one, so that a user never ends up with two.
func PlanOn(ctx context.Context, job Job) (Plan, error) {
	all, err := schedulers()
	if err != nil {
		return Plan{}, err
	}
	for _, s := range all {
		// A scheduler that can't be asked, such as a cron that the user may not use, has no job to keep.
		place, _, err := s.installed(ctx)
		if err == nil && place != "" {
			return s.planOn(ctx, job)
		}
	}
	for _, s := range all {
		if s.available(ctx) {
			return s.planOn(ctx, job)
		}
	}
	return Plan{}, fault.WithHint(fault.New(fault.NotFound, "this machine has no systemd user session, launchd or cron"),
		"Install cron, or have a scheduler of your own run `hyp-import --quiet; hyp-export --quiet`.")
}

// PlanOff returns what would stop and remove the job, in every scheduler that has it. If one of them
// can't be asked, it returns the plan for the others along with the error.
func PlanOff(ctx context.Context) (Plan, error) {
	all, err := schedulers()
	if err != nil {
		return Plan{}, err
	}
	var whole Plan
	var failures []error
	for _, s := range all {
		part, err := s.planOff(ctx)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		whole.add(part)
	}
	return whole, errors.Join(failures...)
}

// Problem says why the installed job isn't doing its work, or is "".
func (s Status) Problem() string {
	switch {
	case s.MissingProgram != "":
		return "The scheduled job runs " + s.MissingProgram + ", which is gone. Run `hyp-policy schedule on`."
	case s.Stopped:
		return "The scheduled job is installed, but " + s.Scheduler + " isn't running it. Run `hyp-policy schedule on`."
	}
	return ""
}
