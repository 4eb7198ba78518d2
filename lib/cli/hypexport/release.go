package hypexport

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"hypkit/lib/cli"
	"hypkit/lib/job/export"
)

// confirm shows the plan of a release, and asks. The owner may review it first.
func (o *options) confirm(ctx context.Context, env *cli.Env, plan *export.Report) error {
	terminal, err := env.OpenTerminal("Run `hyp-export --release` on one, or wait for the review window to end.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	plan.ReviewUntil = nil
	terminal.Show(func(w *cli.Text) {
		writePlan(w, plan)
		w.Line("What is sent is out of your hands. Type r to review projects and sessions first.")
	})
	answer, err := terminal.Ask(ctx, "End the review window and send? [y/N]")
	if err != nil {
		return err
	}
	if !strings.EqualFold(answer, "r") {
		return cli.Consent(answer)
	}
	if err := o.review(terminal); err != nil {
		return err
	}
	return export.ErrPlanAgain
}

// review runs `hyp-policy scope`. It is another program, so that a tick doesn't pay to load a screen.
func (o *options) review(terminal cli.Terminal) error {
	program := "hyp-policy"
	if self, err := os.Executable(); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), program)); err == nil {
			program = beside
		}
	}
	scope := exec.Command(program, "scope", "--choose", "--state", string(o.State), "--json=false", "--quiet=false")
	scope.Stdin = terminal.File
	scope.Stdout = terminal.File
	scope.Stderr = terminal.File
	err := scope.Run()
	if err != nil && scope.ProcessState == nil {
		return fmt.Errorf("can't open the review screen: %w", err)
	}
	return nil // if it was cancelled or failed, it has said so, and the plan is as it was
}
