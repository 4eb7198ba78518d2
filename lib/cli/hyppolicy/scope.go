package hyppolicy

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/sorted"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/account"
	"hypkit/lib/job/join"
	"hypkit/lib/privacy/snapshot"
)

func scopeCommand() *cli.Command {
	var choose bool
	return &cli.Command{
		Name:    "scope",
		Summary: "review and choose what syncs, on the terminal",
		Help: `States what syncs and what stays local. Enter accepts that; otherwise you get a
checklist in which checked means syncs. Org-managed clients can't be unchecked.`,
		Examples: []cli.Example{{Does: "Go through the clients", Line: "hyp-policy scope"}},
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&choose, "choose", false, "go straight to the list")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) error { return runScope(ctx, env, choose) },
	}
}

// split is what syncs and what stays local.
type split struct {
	Managed  []string `json:"org_managed"`
	Syncs    []string `json:"sync"`
	Local    []string `json:"local_only"`
	Dirs     []string `json:"local_only_directories"`
	Sessions []string `json:"local_only_sessions"`
	account.Counts
}

func splitOf(snap *snapshot.Snapshot, accounts []*account.Account) *split {
	settings, clients := snap.History().Last, snap.Clients()
	s := &split{Managed: []string{}, Syncs: []string{}, Local: []string{}, Dirs: snap.Resolver().LocalDirs()}
	s.Sessions = append([]string{}, sorted.Union(settings.Sessions, settings.Recalled)...)
	lists := map[string]*[]string{snapshot.OrgManaged: &s.Managed, snapshot.Syncs: &s.Syncs, snapshot.LocalOnly: &s.Local}
	for _, id := range clients.Present {
		state, _ := clients.State(id)
		*lists[state] = append(*lists[state], id)
	}
	for _, entry := range accounts[0].Entries {
		s.Add(entry)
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
	local := slices.Concat(s.Local, s.Dirs)
	if len(s.Sessions) > 0 {
		local = append(local, cli.Count(len(s.Sessions), "session"))
	}
	w.Wrap("  ", "Stays local: "+show.List(local))
	w.Wrap("  ", fmt.Sprintf("Of %s, %s would leave and %s would stay.",
		cli.Count(s.Cached, "cached row"), humanize.Comma(s.Pending), humanize.Comma(s.Withheld)))
}

// choices are the clients whose state the owner changed, with true for local-only.
type choices map[string]bool

func (c choices) apply(e *snapshot.Editor) error {
	for id, localOnly := range c {
		if err := setClientIn(e, id, localOnly); err != nil {
			return err
		}
	}
	return nil
}

// offerScope is the scope step of a join. The machine isn't enrolled yet, so the org's config comes from the proof.
func offerScope(ctx context.Context, env *cli.Env, before *snapshot.Snapshot, proof *join.Proof) (choices, error) {
	terminal, err := env.OpenTerminal("")
	if err != nil {
		return nil, nil // it is only an offer
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	joined := snapshot.AsIfJoined(ctx, before.State(), proof.Record, proof.Config)
	return askScope(ctx, terminal, splitOf(joined, count(ctx, env, joined, nil)), proof.Record.URL, false)
}

func askScope(ctx context.Context, terminal cli.Terminal, s *split, to string, choose bool) (choices, error) {
	if !choose {
		terminal.Show(func(w *cli.Text) {
			w.Line("What goes from this machine to %s:", to)
			s.write(w)
		})
		answer, err := terminal.Ask(ctx, "Press Enter to accept, or type c to choose:")
		if err != nil || slices.Contains([]string{"", "y", "yes"}, strings.ToLower(answer)) {
			return nil, err
		}
	}
	offered := sorted.Union(s.Syncs, s.Local)
	checked, err := checklist(ctx, terminal, s.Managed, offered, s.Local)
	changes := choices{}
	for _, source := range offered {
		if local := !slices.Contains(checked, source); local != slices.Contains(s.Local, source) {
			changes[source] = local
		}
	}
	return changes, err
}

func runScope(ctx context.Context, env *cli.Env, choose bool) error {
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	terminal, err := env.OpenTerminal("Use `hyp-policy client`, `dir` and `session` instead.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	chosen, err := askScope(ctx, terminal, splitOf(snap, count(ctx, env, snap, nil)), "its destinations", choose)
	if err != nil {
		return err
	}
	after, err := edit(ctx, env, chosen.apply)
	if err != nil {
		return err
	}
	accounts := count(ctx, env, after, nil)
	result := struct {
		*split
		*account.Behind
	}{splitOf(after, accounts), account.LeftBehind(after, accounts)}
	return env.Result(result, func(w *cli.Text) {
		if len(chosen) == 0 {
			w.Line("Nothing was changed.")
			return
		}
		w.Line("Saved.")
		result.write(w)
		if result.Behind != nil {
			writeBehind(w, result.Behind, replayCommand(result.Clients, ""))
		}
	})
}
