package schedule

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
)

// commandTimeout bounds each call to a scheduler.
const commandTimeout = 2 * time.Minute

// Plan is the steps that turn the schedule on or off.
type Plan struct {
	Scheduler string   `json:"scheduler"`
	Changed   bool     `json:"changed"` // false if the schedule is already as it is wanted
	Steps     []Step   `json:"steps"`
	Notes     []string `json:"-"` // what the user should know besides
}

// Step is one change to a file, or one call to a scheduler.
type Step struct {
	Does string `json:"does"`           // such as "write /path" or "run systemctl --user daemon-reload"
	Text string `json:"text,omitempty"` // what it writes

	do   func(context.Context) error
	undo func() error // nil if there is nothing to put back
}

func (p *Plan) add(other Plan) {
	if p.Scheduler == "" && other.Changed {
		p.Scheduler = other.Scheduler
	}
	p.Changed = p.Changed || other.Changed
	p.Steps = append(p.Steps, other.Steps...)
	p.Notes = append(p.Notes, other.Notes...)
}

// Apply takes the steps. If one fails, it puts back the files that it wrote, so that a job that
// never started doesn't pass for an installed one.
func (p Plan) Apply(ctx context.Context) error {
	for i, step := range p.Steps {
		if err := step.do(ctx); err != nil {
			return errors.Join(err, undo(p.Steps[:i]))
		}
	}
	return nil
}

func undo(done []Step) error {
	var failures []error
	for i := len(done) - 1; i >= 0; i-- {
		if done[i].undo != nil {
			failures = append(failures, done[i].undo())
		}
	}
	return errors.Join(failures...)
}

// write plans to give a file this text, unless it has it. A file that a person wrote is kept as NAME.bak.
func (p *Plan) write(path, text string) error {
	old, err := readIfPresent(path)
	if err != nil || old == text {
		return err
	}
	p.keepIfByHand(path, old)
	step := writeStep(path, text)
	step.undo = func() error {
		if old == "" {
			return statefile.Remove(path)
		}
		return statefile.Write(path, []byte(old))
	}
	p.Steps = append(p.Steps, step)
	p.Changed = true
	return nil
}

// remove plans to delete a file, if it is there. A file that a person wrote is kept as NAME.bak.
func (p *Plan) remove(path string) error {
	if !exists(path) {
		return nil
	}
	old, err := readIfPresent(path)
	if err != nil {
		return err
	}
	p.keepIfByHand(path, old)
	p.Steps = append(p.Steps, removeStep(path))
	p.Changed = true
	return nil
}

func (p *Plan) keepIfByHand(path, text string) {
	if text == "" || strings.Contains(text, marker) {
		return
	}
	step := writeStep(path+".bak", text)
	step.Text = "" // it may hold a secret
	p.Steps = append(p.Steps, step)
	p.Notes = append(p.Notes, fmt.Sprintf("%s was installed by hand. Its copy is %s.bak.", path, filepath.Base(path)))
}

func (p *Plan) run(command ...string) { p.Steps = append(p.Steps, runStep(command...)) }

func writeStep(path, text string) Step {
	do := func(context.Context) error { return statefile.Write(path, []byte(text)) }
	return Step{Does: "write " + path, Text: text, do: do}
}

func removeStep(path string) Step {
	return Step{Does: "remove " + path, do: func(context.Context) error { return statefile.Remove(path) }}
}

func runStep(command ...string) Step {
	do := func(ctx context.Context) error {
		_, err := call(ctx, "", command...)
		return err
	}
	return Step{Does: "run " + strings.Join(command, " "), do: do}
}

// exists reports whether there is a file, or a symlink even to nothing.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readIfPresent(path string) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// callError is a scheduler's failure.
type callError struct {
	command []string
	cause   error
	said    string // its stderr, on one line
}

func (e *callError) Error() string {
	return fmt.Sprintf("`%s` failed (%v): %.300s", strings.Join(e.command, " "), e.cause, e.said)
}

func (e *callError) Unwrap() error { return e.cause }

// call runs a scheduler's command, and returns its stdout.
func call(ctx context.Context, stdin string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env = append(os.Environ(), "LC_ALL=C") // crontab's message for an absent table must be recognised
	// A shell from su, sudo or a management tool lacks this, by which systemctl finds the user's manager.
	if runtimeDir := fmt.Sprint("/run/user/", os.Getuid()); os.Getenv("XDG_RUNTIME_DIR") == "" && exists(runtimeDir) {
		process.Env = append(process.Env, "XDG_RUNTIME_DIR="+runtimeDir)
	}
	process.Stdin = strings.NewReader(stdin)
	process.Stdout = &stdout
	process.Stderr = &stderr
	process.WaitDelay = time.Second
	if err := process.Run(); err != nil {
		return stdout.String(), &callError{command, err, strings.Join(strings.Fields(stderr.String()), " ")}
	}
	return stdout.String(), nil
}
