// Package hyppolicy is the flags and wiring of hyp-policy.
package hyppolicy

import (
	"context"
	"errors"

	"hypkit/lib/cli"
	"hypkit/lib/job/repair"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

const help = `Everything that this machine captures syncs to its org, except the clients and
directories that you keep local. An opt-out is immediate. Opting back in sends
only future rows; hyp-replay sends history, if you ask.`

// Command returns hyp-policy.
func Command() *cli.Command {
	return &cli.Command{
		Name:    "hyp-policy",
		Summary: "choose what leaves this machine, and where it goes",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Join your org", Line: "hyp-policy join https://hyp.example.com --token-file token.txt"},
			{Does: "Keep one client on this machine", Line: "hyp-policy client codex local-only"},
			{Does: "Keep one directory on this machine", Line: "hyp-policy dir ~/private local-only"},
		},
		Sub: []*cli.Command{clientCommand(), dirCommand(), scopeCommand(), joinCommand(), leaveCommand(), destCommand(), scheduleCommand(), {
			Name:    "repair",
			Summary: "put back the last good state, and say what follows",
			Help: `Restores each damaged file from its last good copy, and keeps the damaged one
beside it as NAME.damaged. Where no good copy is known, it keeps more local.`,
			Examples: []cli.Example{{Does: "Recover after an export has named a damaged file", Line: "hyp-policy repair"}},
			Run:      runRepair,
		}},
	}
}

// read opens the policy for a command that changes nothing.
func read(ctx context.Context, env *cli.Env) (*seam.View, error) {
	state, err := env.State()
	if err != nil {
		return nil, err
	}
	view, err := seam.Open(ctx, state, seam.Reading)
	if err == nil {
		env.Notes(view.Notes)
	}
	return view, err
}

// edit changes the policy under its lock, and returns it as it then is.
func edit(ctx context.Context, env *cli.Env, change func(*seam.Editor) error) (*seam.View, error) {
	state, err := env.State()
	if err != nil {
		return nil, err
	}
	view, err := seam.Edit(ctx, state, env.Notes, change)
	if err == nil && view.Machine.DaemonRuns() {
		env.Note(enrol.DaemonNote)
	}
	return view, err
}

func runRepair(ctx context.Context, env *cli.Env, _ []string) error {
	state, err := env.State()
	if err != nil {
		return err
	}
	repairs, err := repair.Run(ctx, state, env.Notes)
	return errors.Join(err, env.Result(map[string]any{"repairs": repairs}, func(w *cli.Text) {
		for _, done := range repairs {
			w.Line("%s", done.Path)
			w.Wrap("  ", done.Outcome)
		}
		if len(repairs) == 0 && err == nil {
			w.Line("Policy, enrolment and cursors are whole; nothing was changed.")
		}
	}))
}
