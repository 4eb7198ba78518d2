package hypcentral

import (
	"context"
	"errors"
	"flag"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const revokeHelp = `ID is a token's or a gateway's, as ` + "`hyp-central token list`" + ` shows it. Revoking a
token also revokes the gateways that joined with it, unless --keep-gateways is
given. Stored rows stay.`

// The id isn't echoed: it may be a token.
var errNoSuchID = fault.WithHint(fault.New(fault.NotFound, "no token or gateway has that id"),
	"See `hyp-central token list`.")

type revokeOptions struct{ keepGateways bool }

func revokeCommand(db *database) *cli.Command {
	var o revokeOptions
	return &cli.Command{
		Name:    "revoke",
		Args:    "ID [--keep-gateways]",
		Summary: "revoke a gateway, or a token and its gateways",
		Help:    revokeHelp,
		Examples: []cli.Example{
			{Does: "Cut off one machine", Line: "hyp-central token revoke gw_0123456789abcdef"},
			{Does: "Admit no more machines with a token", Line: "hyp-central token revoke tok_0123456789ab --keep-gateways"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&o.keepGateways, "keep-gateways", false, "let the machines that joined with the token go on")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := needArgs(args, "ID"); err != nil {
				return err
			}
			err := db.use(ctx, env, store.Existing, func(db *store.Store) error { return o.revoke(ctx, env, db, args[0]) })
			if errors.Is(err, store.ErrNotFound) {
				return errNoSuchID
			}
			return err
		},
	}
}

func (o *revokeOptions) revoke(ctx context.Context, env *cli.Env, db *store.Store, id string) error {
	isGateway := strings.HasPrefix(id, store.GatewayPrefix)
	switch {
	case !store.ValidName(id):
		return store.ErrNotFound
	case isGateway && o.keepGateways:
		return fault.New(fault.Usage, "--keep-gateways goes with a token's id")
	case isGateway:
		return revokeGateway(ctx, env, db, id)
	case o.keepGateways:
		return endToken(ctx, env, db, id, store.Retired)
	}
	return endToken(ctx, env, db, id, store.Revoked)
}

func revokeGateway(ctx context.Context, env *cli.Env, db *store.Store, id string) error {
	report := map[string]any{"id": id, "state": store.Revoked, "dry_run": env.DryRun}
	if env.DryRun {
		if _, err := db.Gateway(ctx, id); err != nil {
			return err
		}
		return env.Result(report, func(w *cli.Text) { w.Line("Would revoke %s.", id) })
	}
	if err := db.RevokeGateway(ctx, id); err != nil {
		return err
	}
	return env.Result(report, func(w *cli.Text) {
		w.Line("Revoked %s.", id)
		w.Line("A machine that holds an active token can join again.")
	})
}

func endToken(ctx context.Context, env *cli.Env, db *store.Store, id string, wanted store.State) error {
	if env.DryRun {
		return previewEndToken(ctx, env, db, id, wanted)
	}
	state, err := db.EndToken(ctx, id, wanted)
	if err != nil {
		return err
	}
	return env.Result(map[string]any{"id": id, "state": state, "dry_run": false}, func(w *cli.Text) {
		if state == store.Retired {
			w.Line("Retired %s. It admits no more machines, and its gateways go on.", id)
		} else {
			w.Line("Revoked %s and the gateways that joined with it.", id)
		}
	})
}

func previewEndToken(ctx context.Context, env *cli.Env, db *store.Store, id string, state store.State) error {
	token, err := db.Token(ctx, id)
	if err != nil {
		return err
	}
	if token.State == store.Revoked {
		state = store.Revoked
	}
	return env.Result(map[string]any{"id": id, "state": state, "dry_run": true}, func(w *cli.Text) {
		if state == store.Retired {
			w.Line("Would retire %s, and let its gateways go on.", id)
		} else {
			w.Line("Would revoke %s and the gateways that joined with it.", id)
		}
	})
}
