package hypcentral

import (
	"cmp"
	"context"
	"slices"

	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const machinesHelp = `Lists the machines that have joined, with the longest unseen last. Any request
counts as being seen, so a machine that has nothing to send is still seen at
each export. A machine chooses its own name, and several may share one; the id
is the server's.`

func machinesCommand(db *database) *cli.Command {
	return &cli.Command{
		Name:     "machines",
		Args:     "ORG",
		Summary:  "list an org's machines, and when each was last seen",
		Help:     machinesHelp,
		Examples: []cli.Example{{Does: "See which machines have gone quiet", Line: "hyp-central machines acme"}},
		MaxArgs:  1,
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := needArgs(args, "ORG"); err != nil {
				return err
			}
			org := args[0]
			return db.useOrg(ctx, env, org, func(db *store.Store) error { return listMachines(ctx, env, db, org) })
		},
	}
}

// machine is a gateway as JSON. Its last_batch_at is there even if it is null, unlike in token list.
type machine struct {
	store.Gateway
	LastBatch *store.Time `json:"last_batch_at"`
}

func listMachines(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	gateways, err := db.Gateways(ctx, org)
	if err != nil {
		return err
	}
	slices.SortStableFunc(gateways, func(a, b store.Gateway) int { return cmp.Compare(b.LastSeen, a.LastSeen) })
	machines := make([]machine, len(gateways))
	table := [][]any{{"ID", "NAME", "STATE", "VERSION", "LAST SEEN", "LAST BATCH"}}
	for i, g := range gateways {
		machines[i].Gateway = g
		if g.LastBatch != "" {
			machines[i].LastBatch = &g.LastBatch
		}
		table = append(table,
			[]any{g.ID, cell(g.Name, 32), g.State, cell(g.Version, 12), ago(g.LastSeen), ago(g.LastBatch)})
	}
	if len(gateways) == 0 {
		table = nil
		env.Note("No machine has joined %s yet.", org)
	}
	err = env.Result(map[string]any{"machines": machines}, func(w *cli.Text) { w.Table(table) })
	if slices.ContainsFunc(gateways, func(g store.Gateway) bool { return g.State == store.Active && g.LastBatch == "" }) {
		env.Note("An active machine with no batch may be in its review window, or may lack `hyp-import add --all`.")
	}
	return err
}
