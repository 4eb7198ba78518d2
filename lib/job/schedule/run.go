package schedule

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"

	"hypkit/lib/base/fault"
)

// Run does the job once, for a scheduler that can start only one program. The export runs even if the
// import fails, and the error is that of the export, which has said why.
func (j *Job) Run(ctx context.Context, stdout, stderr io.Writer) error {
	run := func(program string, more ...string) error {
		command := exec.CommandContext(ctx, program, append([]string{"--quiet", "--state", string(j.State)}, more...)...)
		command.Stdout = stdout
		command.Stderr = stderr
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // so that it saves its progress
		return command.Run()
	}
	_ = run(j.Import) // it has said why, and status shows it
	err := run(j.Export, "--min-age", AgeInWords(j.MinAge))
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if hasExited && (exit.ExitCode() == int(fault.ExitRefused) || exit.ExitCode() == int(fault.ExitBusy)) {
		return nil // the review window, or another export
	}
	if err != nil {
		return fmt.Errorf("%s: %w", exportProgram, err)
	}
	return nil
}
