package hypcentral

import (
	"context"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const tokenHelp = `A bootstrap token lets any number of machines join an org. Each machine that
joins becomes a gateway, with a credential of its own. Only a hash of the token
is stored, so it is shown once.`

func tokenCommand(db *database) *cli.Command {
	return &cli.Command{
		Name:    "token",
		Args:    "mint ORG | list [ORG] | revoke ID_OR_NAME",
		Summary: "mint, list and revoke bootstrap tokens and gateways",
		Help:    tokenHelp,
		Examples: []cli.Example{{
			Does: "Join this machine to a new org",
			Line: "hyp-central token mint acme | hyp-policy join http://" + defaultListen,
		}},
		Sub: []*cli.Command{{
			Name:     "mint",
			Args:     "ORG",
			Summary:  "print a new bootstrap token; the first one creates the org",
			Examples: []cli.Example{{Does: "Save a token for acme", Line: "hyp-central token mint acme > token"}},
			MaxArgs:  1,
			Run:      db.runMint,
		}, {
			Name:     "list",
			Args:     "[ORG]",
			Summary:  "list the tokens, each with the gateways that joined with it",
			Examples: []cli.Example{{Does: "See which machines used which token", Line: "hyp-central token list acme"}},
			MaxArgs:  1,
			Run:      db.runListTokens,
		}, revokeCommand(db)},
	}
}

func (d *database) runMint(ctx context.Context, env *cli.Env, args []string) error {
	if err := needArgs(args, "ORG"); err != nil {
		return err
	}
	org := args[0]
	if err := store.CheckOrg(org); err != nil {
		return err
	}
	if env.Quiet {
		return fault.New(fault.Usage, "--quiet would hide the token, which is shown only once")
	}
	if !env.DryRun {
		return d.use(ctx, env, store.Create, func(db *store.Store) error { return mint(ctx, env, db, org) })
	}
	if err := d.previewCreation(ctx, env); err != nil {
		return err
	}
	env.Note("Would mint a token for %s.", org) // not on stdout, where it would be taken for one
	return env.Result(map[string]any{"org": org, "dry_run": true}, nil)
}

func mint(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	secret, id, err := db.Mint(ctx, org)
	if err != nil {
		return err
	}
	report := map[string]string{"token": secret, "id": id, "org": org}
	err = env.Result(report, func(w *cli.Text) { w.Line("%s", secret) })
	env.Note("Minted %s for %s. Give the token to `hyp-policy join URL`.", id, org)
	return err
}

func (d *database) runListTokens(ctx context.Context, env *cli.Env, args []string) error {
	org, err := optionalOrg(args)
	if err != nil {
		return err
	}
	return d.use(ctx, env, store.Existing, func(db *store.Store) error { return listTokens(ctx, env, db, org) })
}

func listTokens(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	gateways, err := db.Gateways(ctx, org)
	if err != nil {
		return err
	}
	tokens, err := db.Tokens(ctx, org)
	if err != nil {
		return err
	}
	joined := map[string][][]any{}
	for _, g := range gateways {
		line := []any{"", "  " + g.ID, g.State, minute(g.Created), minute(g.LastBatch)}
		joined[g.TokenID] = append(joined[g.TokenID], line)
	}
	table := [][]any{{"ORG", "TOKEN, GATEWAYS", "STATE", "CREATED (UTC)", "LAST BATCH"}}
	for _, t := range tokens {
		table = append(table, []any{t.Org, t.ID, t.State, minute(t.Created)})
		table = append(table, joined[t.ID]...)
	}
	if len(tokens) == 0 {
		table = nil
		env.Note("There are no tokens. Make one with `hyp-central token mint ORG`.")
	}
	return env.Result(map[string]any{"tokens": tokens, "gateways": gateways}, func(w *cli.Text) { w.Table(table) })
}
