package schedule

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

const (
	maxCronCommand = 990             // Vixie cron and its heirs cut or refuse a command of about 1,000 bytes
	listTimeout    = 3 * time.Second // status waits for this
)

// These are compiled on first use, so that a command that never asks pays nothing.
var (
	exportLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*[*@0-9].*[\s/;'"]hyp-export([\s;'"]|$)`)
	})
	shippedLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`PATH="\$HOME/\.local/bin:.* hyp-export( --min-age 1h)? --quiet'?( >/dev/null 2>&1)?\s*$`)
	})
)

// cron schedules by a line of the user's crontab. It leaves every other line as it is.
type cron struct{}

func (cron) name() string { return "cron" }

func (cron) available(context.Context) bool { return onPath("crontab") }

// escape spells text for a crontab, where a bare % would end the command.
func (cron) escape(text string) string { return strings.ReplaceAll(text, "%", `\%`) }

func (c cron) spellState(state statefile.Dir) string { return c.escape(arguments(state) + ";") }

// isStopped can't be told of cron. Transcripts that lie unread show it.
func (cron) isStopped(context.Context) bool { return false }

// lines returns the user's crontab, each line with its ending. A table that can't be read is an error
// and never empty, since writing it back would then erase it.
func (cron) lines(ctx context.Context) ([]string, error) {
	if !onPath("crontab") {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	table, err := call(ctx, "", "crontab", "-l")
	if table == "" && (err == nil || meansNoTable(err)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return slices.Collect(strings.Lines(strings.TrimSuffix(table, "\n") + "\n")), nil
}

// meansNoTable reports whether crontab failed only because the user has none yet.
func meansNoTable(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != 1 {
		return false
	}
	failure, _ := errors.AsType[*callError](err)
	said := strings.ToLower(failure.said)
	return said == "" || strings.Contains(said, "no crontab") || strings.Contains(said, "no such file") // BusyBox's
}

// runsExport reports whether a line is a job that runs hyp-export, whoever wrote it.
func runsExport(line string) bool { return exportLine().MatchString(line) }

// isOurs reports whether a line is this package's, or a copy of scripts/hyp-export.crontab. A line
// that gives hyp-export other flags is the user's own.
func isOurs(line string) bool {
	return runsExport(line) && (strings.Contains(line, marker) || shippedLine().MatchString(line))
}

func (c cron) installed(ctx context.Context) (place, definition string, err error) {
	lines, err := c.lines(ctx)
	if err != nil {
		return "", "", err
	}
	at := slices.IndexFunc(lines, isOurs)
	if at < 0 {
		at = slices.IndexFunc(lines, runsExport)
	}
	if at < 0 {
		return "", "", nil
	}
	return "crontab", lines[at], nil
}

func (c cron) planOn(ctx context.Context, job Job) (Plan, error) {
	command := c.escape(job.command()) + " # " + marker
	if len(command) > maxCronCommand {
		return Plan{}, fault.WithHint(fault.New(fault.BadInput, "the job's paths and settings are too long for a crontab"),
			"Unset the variables that it doesn't need, such as NO_PROXY, and set those in the crontab yourself.")
	}
	return c.planLine(ctx, "*/5 * * * * "+command+"\n")
}

func (c cron) planOff(ctx context.Context) (Plan, error) { return c.planLine(ctx, "") }

// planLine plans to make wanted the only line of ours, or to leave none if it is empty. The line
// keeps its place, since variables set above it apply to it.
func (c cron) planLine(ctx context.Context, wanted string) (Plan, error) {
	lines, err := c.lines(ctx)
	if err != nil {
		return Plan{}, err
	}
	at := slices.IndexFunc(lines, isOurs)
	others := slices.DeleteFunc(slices.Clone(lines), isOurs)
	if at < 0 {
		at = len(others)
	}
	plan := Plan{Scheduler: c.name()}
	if slices.ContainsFunc(others, runsExport) {
		plan.Notes = []string{"A line of your own in the crontab runs hyp-export too, and stays. See `crontab -e`."}
	}
	table := strings.Join(slices.Insert(others, at, wanted), "")
	if table == strings.Join(lines, "") {
		return plan, nil
	}
	// The step shows only this line, since the others may hold secrets.
	step := Step{Does: "put this line in the crontab", Text: wanted}
	if wanted == "" {
		step.Does = "take the job's line out of the crontab"
	}
	step.do = func(ctx context.Context) error {
		_, err := call(ctx, table, "crontab", "-")
		return err
	}
	plan.Steps = []Step{step}
	plan.Changed = true
	return plan, nil
}
