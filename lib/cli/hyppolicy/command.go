// Package hyppolicy is the flags and wiring of hyp-policy.
package hyppolicy

import (
	"context"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/snapshot"
)

const help = `Everything that this machine records syncs to its org, except the clients,
directories and sessions that you keep local. An opt-out is immediate. Opting
back in sends only future rows; hyp-replay sends history, if you ask.

With --dry-run, a command says what it would do and changes nothing.`

// Command returns hyp-policy.
func Command() *cli.Command {
	return &cli.Command{
		Name:    "hyp-policy",
		Summary: "choose what leaves this machine, and where it goes",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Join your org", Line: "hyp-policy join https://hyp.example.com --token-file token.txt"},
			{Does: "Go through your clients, projects and sessions", Line: "hyp-policy scope"},
			{Does: "Keep one client on this machine", Line: "hyp-policy client codex local-only"},
			{Does: "Keep one directory on this machine", Line: "hyp-policy dir ~/private local-only"},
		},
		Sub: []*cli.Command{
			clientCommand(), dirCommand(), sessionCommand(), scopeCommand(), recallCommand(),
			joinCommand(), leaveCommand(), destCommand(), scheduleCommand(), repairCommand(),
		},
	}
}

// read opens the policy for a command that changes nothing.
func read(ctx context.Context, env *cli.Env) (*snapshot.Snapshot, error) {
	state, err := env.State()
	if err != nil {
		return nil, err
	}
	return snapshot.Open(ctx, state, snapshot.Counting, show.Notify(env))
}

// edit changes the policy under its lock, and returns it as it then is, or under --dry-run would be.
func edit(ctx context.Context, env *cli.Env, change func(*snapshot.Editor) error) (*snapshot.Snapshot, error) {
	state, err := env.State()
	if err != nil {
		return nil, err
	}
	after, err := snapshot.Edit(ctx, state, env.DryRun, show.Notify(env), change)
	if err != nil {
		return nil, err
	}
	if note := after.Machine.HypAwareNote(); note != "" {
		env.Note("%s", note)
	}
	noteDryRun(env)
	return after, nil
}

func noteDryRun(env *cli.Env) {
	if env.DryRun {
		env.Note("This is a dry run, so nothing was changed. It would be as follows.")
	}
}

// count accounts for the rows that pick chooses, or all. What can't be read costs the edit nothing.
func count(ctx context.Context, env *cli.Env, snap *snapshot.Snapshot, pick func(*cache.Row) bool) []*account.Account {
	accounts, err := account.Take(ctx, snap, pick)
	if err != nil {
		env.Note("The counts leave out what can't be read, to which this applies too: %s", fault.Headline(err))
	}
	return accounts
}
