package hyppolicy

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/shell"
	"hypkit/lib/base/sorted"
	"hypkit/lib/cli"
	"hypkit/lib/cli/scopescreen"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/account"
	"hypkit/lib/job/join"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

func scopeCommand() *cli.Command {
	var choose bool
	return &cli.Command{
		Name:    "scope",
		Summary: "review and choose what syncs, on the terminal",
		Help: `States what syncs and what stays local. Enter accepts that. Otherwise you get one
list of clients, projects and sessions, in which checked means syncs. Space
checks, Enter opens a project or reads a session, and / searches. Nothing changes
until you press s to save. With TERM=dumb the list is a numbered prompt.`,
		Examples: []cli.Example{
			{Does: "Review what would leave", Line: "hyp-policy scope"},
			{Does: "Try some choices out, and save none", Line: "hyp-policy scope --choose --dry-run"},
		},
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
	settings, clients := snap.Policy, snap.Clients
	s := &split{Managed: []string{}, Syncs: []string{}, Local: []string{}, Dirs: accounts[0].Disk.LocalDirs()}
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
		w.Wrap("  ", "Always syncs, as your org manages it: "+cli.List(s.Managed))
	}
	if len(s.Syncs) > 0 {
		w.Wrap("  ", "Syncs: "+cli.List(s.Syncs)+", and any client that you use later")
	} else {
		w.Wrap("  ", "Syncs: any client that you use later")
	}
	local := slices.Concat(s.Local, s.Dirs)
	if len(s.Sessions) > 0 {
		local = append(local, cli.Count(len(s.Sessions), "session"))
	}
	w.Wrap("  ", "Stays local: "+cli.List(local))
	w.Wrap("  ", fmt.Sprintf("Of %s, %s would leave and %s would stay.",
		cli.Count(s.Cached, "cached row"), humanize.Comma(s.Pending), humanize.Comma(s.Withheld)))
}

// choices are what the owner saved. The zero value changes nothing.
type choices struct{ review.Plan }

func (c choices) apply(e *snapshot.Editor) error { return c.Apply(e) }

// offerScope is the scope step of a join. The machine isn't enrolled yet, so the org's config comes from the proof.
func offerScope(ctx context.Context, env *cli.Env, before *snapshot.Snapshot, proof *join.Proof) (choices, error) {
	terminal, err := env.OpenTerminal("")
	if err != nil {
		return choices{}, nil // it is only an offer
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	joined := snapshot.AsIfJoined(ctx, before.State, proof.Record, proof.Config)
	return askScope(ctx, env, terminal, joined, false)
}

// askScope states the split, unless choose is set, and opens the list if the owner doesn't accept it.
func askScope(
	ctx context.Context, env *cli.Env, terminal cli.Terminal, snap *snapshot.Snapshot, choose bool,
) (choices, error) {
	if !choose {
		accounts := count(ctx, env, snap, nil)
		s := splitOf(snap, accounts)
		s.Syncs = sorted.Without(review.ClientsHere(snap), sorted.Union(s.Managed, s.Local))
		terminal.Show(func(w *cli.Text) {
			w.Line("What goes from this machine to %s:", cmp.Or(accounts[0].URL, show.Target(accounts[0].Destination)))
			s.write(w)
		})
		answer, err := terminal.Ask(ctx, "Press Enter to accept, or type c to choose:")
		if err != nil || slices.Contains([]string{"", "y", "yes"}, strings.ToLower(answer)) {
			return choices{}, err
		}
	}
	scope, err := review.NewScope(ctx, snap)
	if ctx.Err() != nil {
		return choices{}, cli.ErrCancelled
	}
	if err != nil { // the screen would hide a note, and the owner would take the list for whole
		terminal.Show(func(w *cli.Text) { w.Wrap("", "The list leaves out what can't be read: "+fault.Headline(err)) })
		if _, err := terminal.Ask(ctx, "Press Enter to see the rest:"); err != nil {
			return choices{}, err
		}
	}
	plan, err := scopescreen.Run(ctx, terminal, scope)
	return choices{plan}, err
}

type scopeReport struct {
	*split
	review.Plan
	*account.Behind

	isDryRun bool
}

func runScope(ctx context.Context, env *cli.Env, choose bool) error {
	state, err := env.State()
	if err != nil {
		return err
	}
	snap, err := snapshot.Open(ctx, state, snapshot.Previewing, show.Notify(env))
	if err != nil {
		return err
	}
	terminal, err := env.OpenTerminal("Use `hyp-policy client`, `dir` and `session` instead.")
	if err != nil {
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	chosen, err := askScope(ctx, env, terminal, snap, choose)
	if err != nil {
		return err
	}
	after, err := edit(ctx, env, chosen.apply)
	if err != nil {
		return err
	}
	accounts := count(ctx, env, after, nil)
	report := scopeReport{splitOf(after, accounts), chosen.Plan, account.LeftBehind(after, accounts), env.DryRun}
	err = env.Result(report, report.write)
	if chosen.Keep.Len() > 0 {
		noteRecall(env, after, accounts[0], account.Every)
	}
	for _, mark := range after.Policy.Marks {
		if mark.Class == policy.Full && slices.Contains(chosen.Free.Dirs, mark.Dir) {
			env.Note("%s is now marked sync, as an exception. That also lifts sync_repos there.", mark.Dir)
		}
	}
	return err
}

func (r scopeReport) write(w *cli.Text) {
	switch {
	case r.IsEmpty():
		w.Line("Nothing was changed.")
		return
	case !r.isDryRun:
		w.Line("Saved.")
	}
	r.split.write(w)
	if r.Behind != nil {
		writeBehind(w, r.Behind, replayOf(r.Free, r.Clients))
	}
}

// replayOf returns the replays that send just what was opted in. clients are those of its replayable rows.
func replayOf(freed review.Marks, clients []string) string {
	var commands []string
	for _, id := range freed.Clients {
		commands = append(commands, replayCommand([]string{id}, ""))
	}
	for _, dir := range freed.Dirs {
		commands = append(commands, replayCommand(clients, "--dir "+shell.Quote(dir)))
	}
	for _, id := range freed.Sessions {
		commands = append(commands, replayCommand(clients, "--session "+shell.Quote(id)))
	}
	return cmp.Or(strings.Join(commands, ", "), replayCommand(clients, ""))
}
