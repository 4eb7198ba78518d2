package hyppolicy

import (
	"context"
	"maps"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

func scopeCommand() *cli.Command {
	return &cli.Command{
		Name:    "scope",
		Summary: "choose which clients sync, on the terminal",
		Help: `States what syncs and what stays local. Enter accepts that; otherwise you get a
checklist in which checked means syncs. Org-managed clients can't be unchecked.`,
		Examples: []cli.Example{{Does: "Go through the clients", Line: "hyp-policy scope"}},
		Run:      runScope,
	}
}

// split is what syncs and what stays local.
type split struct {
	Managed []string `json:"org_managed"`
	Syncs   []string `json:"sync"`
	Local   []string `json:"local_only"`
	Dirs    []string `json:"local_only_directories"`
}

func splitOf(ctx context.Context, view *seam.View) *split {
	s := &split{[]string{}, []string{}, []string{}, view.LocalDirs()}
	lists := map[string]*[]string{seam.OrgManaged: &s.Managed, seam.Syncs: &s.Syncs, seam.LocalOnly: &s.Local}
	for _, source := range policy.SortedSet(append(view.Sources(ctx), view.Stored...)) {
		state, _ := view.ClientState(source)
		*lists[state] = append(*lists[state], source)
	}
	return s
}

func (s *split) write(w *cli.Text) {
	if len(s.Managed) > 0 {
		w.Wrap("  ", "Always syncs, as your org manages it: "+show.List(s.Managed))
	}
	if len(s.Syncs) > 0 {
		w.Wrap("  ", "Syncs: "+show.List(s.Syncs)+", and any client that you use later")
	} else {
		w.Wrap("  ", "Syncs: any client that you use later")
	}
	w.Wrap("  ", "Stays local: "+show.List(slices.Concat(s.Local, s.Dirs)))
}

// askScope returns the clients whose state the user changed, with true for local-only.
func askScope(ctx context.Context, terminal cli.Terminal, s *split, url string) (map[string]bool, error) {
	terminal.Show(func(w *cli.Text) {
		w.Line("What goes from this machine to %s:", url)
		s.write(w)
	})
	answer, err := terminal.Ask(ctx, "Press Enter to accept, or type c to choose:")
	if err != nil || slices.Contains([]string{"", "y", "yes"}, strings.ToLower(answer)) {
		return nil, err
	}
	offered := policy.SortedSet(slices.Concat(s.Syncs, s.Local))
	if len(offered) == 0 { // a new machine
		offered = slices.DeleteFunc(slices.Clone(catalog.Sources), func(source string) bool { return slices.Contains(s.Managed, source) })
	}
	checked, err := checklist(ctx, terminal, s.Managed, offered, s.Local)
	changes := map[string]bool{}
	for _, source := range offered {
		if local := !slices.Contains(checked, source); local != slices.Contains(s.Local, source) {
			changes[source] = local
		}
	}
	return changes, err
}

func runScope(ctx context.Context, env *cli.Env, _ []string) error {
	view, err := read(ctx, env)
	if err != nil {
		return err
	}
	terminal, err := env.OpenTerminal("Set each client with `hyp-policy client ID local-only` or `sync`.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	changes, err := askScope(ctx, terminal, splitOf(ctx, view), "its destinations")
	if err != nil {
		return err
	}
	if view, err = edit(ctx, env, func(e *seam.Editor) error { return e.SetClients(changes) }); err != nil {
		return err
	}
	result := struct {
		*split
		*behind
	}{split: splitOf(ctx, view)}
	freed := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), func(source string) bool { return changes[source] })
	if len(freed) > 0 {
		result.behind = leftBehind(ctx, env, view, func(row *cache.Row) bool { return wasWithheld(row, freed) })
	}
	err = env.Result(result, func(w *cli.Text) {
		if len(changes) == 0 {
			w.Line("Nothing was changed.")
			return
		}
		w.Line("Saved.")
		if result.split.write(w); result.behind != nil {
			result.behind.write(w, freed[0])
		}
	})
	if len(freed) < len(changes) {
		env.Notes(limitsOfOptOut(view, ""))
	}
	return err
}
