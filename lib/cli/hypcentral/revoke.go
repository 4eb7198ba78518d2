package hypcentral

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const revokeHelp = `Takes the id of a token or a gateway, as ` + "`hyp-central token list`" + ` shows it, or a
machine's name. A revoked machine can join again only with a token minted since.
Revoking a token also revokes the gateways that joined with it, unless
--keep-gateways is given. Stored rows stay.`

// The id isn't echoed: it may be a token.
var errNoSuchID = fault.WithHint(fault.New(fault.NotFound, "no token or gateway has that id, and no machine that name"),
	"See `hyp-central token list`.")

type revokeOptions struct{ keepGateways bool }

func revokeCommand(db *database) *cli.Command {
	var o revokeOptions
	return &cli.Command{
		Name:    "revoke",
		Args:    "ID_OR_NAME [--keep-gateways]",
		Summary: "revoke a machine, or a token and its gateways",
		Help:    revokeHelp,
		Examples: []cli.Example{
			{Does: "Cut off one machine", Line: "hyp-central token revoke ann@laptop-7"},
			{Does: "Admit no more machines with a token", Line: "hyp-central token revoke tok_0123456789ab --keep-gateways"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&o.keepGateways, "keep-gateways", false, "let the machines that joined with the token go on")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := needArgs(args, "ID_OR_NAME"); err != nil {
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
	isToken := strings.HasPrefix(id, store.TokenPrefix) && store.ValidName(id)
	switch {
	case !isToken && o.keepGateways:
		return fault.New(fault.Usage, "--keep-gateways goes with a token's id")
	case !isToken:
		return revokeGateway(ctx, env, db, id)
	case o.keepGateways:
		return endToken(ctx, env, db, id, store.Retired)
	}
	return endToken(ctx, env, db, id, store.Revoked)
}

// gatewayToRevoke refuses a name that several active machines have, since any machine can take any name.
func gatewayToRevoke(ctx context.Context, db *store.Store, idOrName string) (store.Gateway, error) {
	gateways, err := db.Gateways(ctx, "")
	if err != nil {
		return store.Gateway{}, err
	}
	ids, err := findMachine(gateways, idOrName)
	if err != nil || idOrName == "" {
		return store.Gateway{}, store.ErrNotFound
	}
	var chosen store.Gateway
	var active []string
	for _, gateway := range gateways { // the oldest first
		if !slices.Contains(ids, gateway.ID) {
			continue
		}
		if gateway.State == store.Active {
			active = append(active, gateway.ID+" of "+gateway.Org)
		}
		if gateway.State == store.Active || len(active) == 0 {
			chosen = gateway
		}
	}
	if len(active) > 1 {
		err := fault.New(fault.Ambiguous, "several machines have that name: %s", cli.List(active))
		return chosen, fault.WithHint(err, "Give one id at a time; see `hyp-central machines ORG`.")
	}
	return chosen, nil
}

func revokeGateway(ctx context.Context, env *cli.Env, db *store.Store, idOrName string) error {
	gateway, err := gatewayToRevoke(ctx, db, idOrName)
	if err != nil {
		return err
	}
	report := map[string]any{"id": gateway.ID, "state": store.Revoked, "dry_run": env.DryRun}
	if env.DryRun {
		return env.Result(report, func(w *cli.Text) { w.Line("Would revoke %s, of %s.", gateway.ID, gateway.Org) })
	}
	if err := db.RevokeGateway(ctx, gateway.ID); err != nil {
		return err
	}
	err = env.Result(report, func(w *cli.Text) { w.Line("Revoked %s, of %s.", gateway.ID, gateway.Org) })
	env.Note("Its nightly join will fail. But whoever has an active token can join as a new machine: " +
		"to prevent that, mint another and retire the old one with --keep-gateways.")
	return err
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
