// Package scopescreen is the checklist of `hyp-policy scope`: a full screen on Bubble Tea, or a numbered
// prompt on a dumb terminal. It only collects choices. Package review says what they would do, and the
// caller saves them.
//
// No other package imports Bubble Tea, and only hyp-policy imports this one, so a tick doesn't load it.
package scopescreen

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/review"
)

// Run lets the owner choose, and returns the plan that they saved. Any other way out is cli.ErrCancelled.
func Run(ctx context.Context, terminal cli.Terminal, scope *review.Scope) (review.Plan, error) {
	run := runFullScreen
	if show.IsDumbTerminal() {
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
	work, stop := context.WithCancel(ctx) // ends any count or search that is still going
	defer stop()
	m := newModel(work, list, show.StyleOf(terminal.File))
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(),
		tea.WithInput(terminal.File), tea.WithOutput(terminal.File))
	_, err := program.Run()
	switch {
	case err != nil:
		return errors.Join(cli.ErrCancelled, fmt.Errorf("the review screen failed: %w", err))
	case !m.isSaved:
		return cli.ErrCancelled
	}
	return nil
}
