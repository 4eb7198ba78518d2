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

const tokenHelp = `A bootstrap token lets any number of machines join an org. Each machine that
joins becomes a gateway, with a credential of its own. Only a hash of the token
is stored, so it is shown once.`

const revokeHelp = `ID is a token's or a gateway's, as ` + "`hyp-central token list`" + ` shows it. Revoking a
token also revokes the gateways that joined with it, unless --keep-gateways is
given. Stored rows stay.`

func tokenCommand(db *database) *cli.Command {
	var r revocation
	return &cli.Command{
		Name:    "token",
		Args:    "mint ORG | list [ORG] | revoke ID",
		Summary: "mint, list and revoke bootstrap tokens and gateways",
		Help:    tokenHelp,
		Examples: []cli.Example{
			{Does: "Join this machine to a new org", Line: "hyp-central token mint acme | hyp-policy join http://" + defaultListen},
		},
		Sub: []*cli.Command{{
			Name:     "mint",
			Args:     "ORG",
			Summary:  "print a new bootstrap token; the first one creates the org",
			Examples: []cli.Example{{Does: "Save a token for acme", Line: "hyp-central token mint acme > token"}},
			MaxArgs:  1,
			Run:      db.run(need{args: []string{"ORG"}}, mint),
		}, {
			Name:     "list",
			Args:     "[ORG]",
			Summary:  "list the tokens, each with the gateways that joined with it",
			Examples: []cli.Example{{Does: "See when each of acme's machines last sent rows", Line: "hyp-central token list acme"}},
			MaxArgs:  1,
			Run:      db.run(need{existing: true}, listTokens),
		}, {
			Name:    "revoke",
			Args:    "ID [--keep-gateways]",
			Summary: "revoke a gateway, or a token and its gateways",
			Help:    revokeHelp,
			Examples: []cli.Example{
				{Does: "Cut off one machine", Line: "hyp-central token revoke gw_0123456789abcdef"},
				{Does: "Stop a token from admitting more machines", Line: "hyp-central token revoke tok_0123456789ab --keep-gateways"},
			},
			MaxArgs: 1,
			Flags: func(flags *flag.FlagSet) {
				flags.BoolVar(&r.keepGateways, "keep-gateways", false, "let the machines that joined with the token go on")
			},
			Run: db.run(need{args: []string{"ID"}, existing: true}, r.run),
		}},
	}
}

func mint(ctx context.Context, env *cli.Env, db *store.Store, args []string) error {
	if env.Quiet {
		return fault.New(fault.Usage, "--quiet would hide the token, which is shown only once")
	}
	secret, id, err := db.Mint(ctx, args[0])
	if err != nil {
		return err
	}
	err = env.Result(map[string]string{"token": secret, "id": id, "org": args[0]}, func(w *cli.Text) { w.Line("%s", secret) })
	env.Note("Minted %s for %s. Give the token to `hyp-policy join URL`.", id, args[0])
	return err
}

func listTokens(ctx context.Context, env *cli.Env, db *store.Store, args []string) error {
	gateways, err := db.Gateways(ctx, optionalOrg(args))
	if err != nil {
		return err
	}
	tokens, err := db.Tokens(ctx, optionalOrg(args))
	if err != nil {
		return err
	}
	joined := map[string][][]any{}
	for _, g := range gateways {
		joined[g.TokenID] = append(joined[g.TokenID], []any{"", "  " + g.ID, g.State, minute(g.Created), minute(g.LastBatch)})
	}
	table := [][]any{{"ORG", "TOKEN, GATEWAYS", "STATE", "CREATED (UTC)", "LAST BATCH"}}
	for _, t := range tokens {
		table = append(append(table, []any{t.Org, t.ID, t.State, minute(t.Created)}), joined[t.ID]...)
	}
	if len(tokens) == 0 {
		table = nil
		env.Note("There are no tokens. Make one with `hyp-central token mint ORG`.")
	}
	return env.Result(map[string]any{"tokens": tokens, "gateways": gateways}, func(w *cli.Text) { w.Table(table) })
}

type revocation struct{ keepGateways bool }

func (r *revocation) run(ctx context.Context, env *cli.Env, db *store.Store, args []string) (err error) {
	id, state, isGateway := args[0], store.Revoked, strings.HasPrefix(args[0], store.GatewayPrefix)
	switch {
	case !store.ValidName(id):
		err = store.ErrNotFound
	case isGateway && r.keepGateways:
		return fault.New(fault.Usage, "--keep-gateways goes with a token's id")
	case isGateway:
		err = db.RevokeGateway(ctx, id)
	case r.keepGateways:
		state, err = db.EndToken(ctx, id, store.Retired)
	default:
		state, err = db.EndToken(ctx, id, store.Revoked)
	}
	if errors.Is(err, store.ErrNotFound) { // the id isn't echoed: it may be a token
		return fault.New(fault.Failed, "no token or gateway has that id\nSee `hyp-central token list`.")
	} else if err != nil {
		return err
	}
	return env.Result(map[string]any{"id": id, "state": state}, func(w *cli.Text) {
		switch {
		case isGateway:
			w.Line("Revoked %s.\nA machine that holds an active token can join again.", id)
		case state == store.Retired:
			w.Line("Retired %s. It admits no more machines, and its gateways go on.", id)
		default:
			w.Line("Revoked %s and the gateways that joined with it.", id)
		}
	})
}
