// Package scopescreen is the checklist of `hyp-policy scope`: a full screen on Bubble Tea, or a numbered
// prompt on a dumb terminal. It only collects choices. Package review says what they would do, and the
// caller saves them.
//
// No other package imports Bubble Tea, and only hyp-policy imports this one, so a tick doesn't load it.
package scopescreen

import (
	"context"
	"fmt"
	"os"

	tea "charm.land/bubbletea/v2"

	"hypkit/lib/cli"
	"hypkit/lib/job/review"
)

// Run lets the owner choose, and returns the plan that they saved. Any other way out is cli.ErrCancelled.
func Run(ctx context.Context, terminal cli.Terminal, scope *review.Scope) (review.Plan, error) {
	run := runFullScreen
	if cli.IsDumbTerminal() {
		run = runNumbered
	}
	list := newChecklist(scope)
	err := run(ctx, terminal, list)
	if err == nil && !list.isCounted() {
		list.outcome, err = scope.Preview(ctx, list.choices)
	}
	if ctx.Err() != nil {
		return review.Plan{}, cli.ErrCancelled
	}
	if err != nil {
		return review.Plan{}, err
	}
	return list.outcome.Plan, nil
}

// runFullScreen returns nil only if the owner saved.
func runFullScreen(ctx context.Context, terminal cli.Terminal, list *checklist) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop() // ends any count or search that is still going
	m := newModel(ctx, list, cli.StyleOf(terminal.File))
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(),
		tea.WithInput(watchedInput{terminal.File, stop}), tea.WithOutput(terminal.File))
	_, err := program.Run()
	switch {
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("the review screen failed, and nothing was changed: %w", err)
	case err != nil || !m.isSaved:
		return cli.ErrCancelled
	}
	return nil
}

// watchedInput tells of the end of a terminal's input, after which Bubble Tea would wait for ever.
type watchedInput struct {
	*os.File
	onEnd func()
}

func (w watchedInput) Read(buffer []byte) (int, error) {
	n, err := w.File.Read(buffer)
	if err != nil {
		w.onEnd()
	}
	return n, err
}
