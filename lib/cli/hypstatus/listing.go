package hypstatus

import (
	"context"
	"errors"
	"flag"
	"strings"

	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/filter"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/snapshot"
)

// listFlags narrow the lists of projects and sessions.
type listFlags struct {
	show.FilterFlags
	client *string // nil unless given
}

func (f *listFlags) define(flags *flag.FlagSet) {
	f.Define(flags)
	defineOnce(flags, &f.client, "client", "only rows of the client `ID`")
}

// defineOnce adds a flag that takes text. A second or an empty one is an error, and is not passed over.
func defineOnce(flags *flag.FlagSet, value **string, name, usage string) {
	*value = nil
	flags.Func(name, usage, func(text string) error {
		switch {
		case *value != nil:
			return errors.New("it may be given only once")
		case strings.TrimSpace(text) == "":
			return errors.New("it is empty")
		}
		*value = &text
		return nil
	})
}

// lister makes an overview of the rows that pick chooses.
type lister func(snap *snapshot.Snapshot, pick func(*cache.Row) bool) (*review.Overview, error)

// list gives the overview of the rows that the flags choose. If a part of the state is damaged it returns
// what it can, with the error. Otherwise an error comes with nil.
func (f *listFlags) list(
	ctx context.Context, env *cli.Env, mode snapshot.Mode, take lister,
) (overview *review.Overview, failed error) {
	state, err := env.StateToShow()
	if err != nil {
		return nil, err
	}
	failed = snapshot.UntilSettled(func() error {
		overview = nil
		snap := snapshot.Inspect(ctx, state, mode)
		chosen, err := f.resolve(ctx, snap)
		if err != nil {
			return err
		}
		overview, err = take(snap, chosen.Pick(snap))
		return errors.Join(snap.Damage, err)
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return overview, failed
}

func (f *listFlags) resolve(ctx context.Context, snap *snapshot.Snapshot) (filter.Filter, error) {
	chosen, err := f.Filter()
	if err == nil && f.client != nil {
		chosen.Client, err = snap.Clients.Resolve(*f.client)
	}
	if err == nil && chosen.Session != "" {
		chosen.Session, err = filter.FindSession(ctx, snap, chosen.Session)
	}
	return chosen, err
}

func noteNoRows(env *cli.Env) {
	env.Note("No cached row fits. `hyp-status` says what records your history.")
}
