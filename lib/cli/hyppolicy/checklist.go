package hyppolicy

import (
	"context"
	"io"
	"os"
	"slices"

	"charm.land/huh/v2"
	"github.com/charmbracelet/colorprofile"

	"hypkit/lib/cli"
)

// checklist returns the offered clients that the user leaves checked. Managed ones are shown above
// them, checked and out of reach.
func checklist(ctx context.Context, terminal cli.Terminal, managed, offered, local []string) (checked []string, err error) {
	var options []huh.Option[string]
	for _, source := range offered {
		options = append(options, huh.NewOption(cli.Escape(source), source).Selected(!slices.Contains(local, source)))
	}
	title := "Checked clients sync. Unchecked ones stay local."
	for _, source := range managed {
		title += "\n  [x] " + source + " (org-managed)"
	}
	keys := huh.NewDefaultKeyMap()
	keys.Quit.SetKeys("ctrl+c", "ctrl+d", "esc")
	keys.MultiSelect.Toggle.SetHelp("space", "toggle")
	list := huh.NewMultiSelect[string]().Title(title).Options(options...).Filterable(false).Value(&checked)
	list.Height(len(offered) + len(managed) + 2) // left alone, it hides a row for each line of the title
	form := huh.NewForm(huh.NewGroup(list)).WithKeyMap(keys).WithTheme(huh.ThemeFunc(plainTheme))
	if os.Getenv("TERM") == "dumb" {
		err = runPlain(ctx, form, terminal)
	} else {
		err = form.WithInput(terminal.File).WithOutput(terminal.File).RunWithContext(ctx)
	}
	if err != nil {
		return nil, cli.ErrCancelled
	}
	return checked, nil
}

func plainTheme(dark bool) *huh.Styles {
	theme := huh.ThemeBase(dark)
	theme.Focused.SelectedPrefix = theme.Focused.SelectedPrefix.SetString("[x] ")
	return theme
}

// runPlain runs the form a line at a time. In that mode the library takes the end of input for
// consent, and doesn't heed Ctrl-C.
func runPlain(ctx context.Context, form *huh.Form, terminal cli.Terminal) error {
	input := &watchedReader{Reader: terminal}
	_, err := cli.Interruptible(ctx, func() ([]byte, error) {
		_ = form.WithAccessible(true).WithInput(input).WithOutput(&colorprofile.Writer{Forward: terminal, Profile: colorprofile.NoTTY}).Run()
		return nil, input.err
	})
	if ctx.Err() != nil {
		_, _ = terminal.WriteString("\n")
	}
	return err
}

type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Reader.Read(p)
	}
	return n, w.err
}
