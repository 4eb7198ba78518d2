package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"hypkit/lib/base/fault"
)

// ErrCancelled is the refusal of a user who gave no answer.
var ErrCancelled = fault.New(fault.Declined, "cancelled; nothing was changed")

// Terminal is the controlling terminal. Prompts use it alone, so a pipe can't give consent.
type Terminal struct{ *os.File }

// OpenTerminal returns the controlling terminal, or a refusal that ends with otherwise.
func (e *Env) OpenTerminal(otherwise string) (Terminal, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clearProgress()
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return Terminal{}, fault.WithHint(fault.New(fault.NoTerminal, "this needs a terminal to ask on"), "%s", otherwise)
	}
	return Terminal{file}, nil
}

// Attended reports whether a person seems to be watching, and so may be offered a choice.
func (e *Env) Attended() bool {
	return !e.JSON && !e.Quiet && (IsTerminal(e.Stdout) || IsTerminal(e.stderr))
}

// Show writes text to the terminal.
func (t Terminal) Show(text func(*Text)) {
	var w Text
	text(&w)
	_, _ = w.WriteTo(t)
}

// Ask shows the prompt and returns the line typed. End of input and Ctrl-C are refusals.
func (t Terminal) Ask(ctx context.Context, prompt string) (string, error) {
	return t.answer(ctx, prompt, func() ([]byte, error) {
		var line []byte
		one := make([]byte, 1) // so that nothing typed ahead is taken from the next prompt
		for {
			_, err := io.ReadFull(t, one)
			if err != nil || one[0] == '\n' {
				return line, err
			}
			line = append(line, one[0])
		}
	})
}

// AskSecret is Ask with no echo.
func (t Terminal) AskSecret(ctx context.Context, prompt string) (string, error) {
	fd := int(t.Fd())
	if before, err := term.GetState(fd); err == nil {
		defer term.Restore(fd, before) //nolint:errcheck // nothing more can be done for the terminal
	}
	return t.answer(ctx, prompt, func() ([]byte, error) {
		defer t.WriteString("\n") //nolint:errcheck // cosmetic
		return term.ReadPassword(fd)
	})
}

func (t Terminal) answer(ctx context.Context, prompt string, read func() ([]byte, error)) (string, error) {
	_, _ = t.WriteString(prompt + " ")
	line, err := Interruptible(ctx, read)
	if err != nil {
		_, _ = t.WriteString("\n")
		return "", ErrCancelled
	}
	return strings.TrimSpace(string(line)), nil
}

// Interruptible runs a blocking read, and gives it up when ctx ends.
func Interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Confirm asks for consent. Anything but yes is a refusal.
func (t Terminal) Confirm(ctx context.Context, question string) error {
	answer, err := t.Ask(ctx, question+" [y/N]")
	if err != nil {
		return err
	}
	return Consent(answer)
}

// Consent returns nil for an answer of yes, and a refusal for any other.
func Consent(answer string) error {
	if strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
		return nil
	}
	return fault.New(fault.Declined, "declined; nothing was done")
}
