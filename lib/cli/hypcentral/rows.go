package hypcentral

import (
	"context"

	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

func rowsCommand(db *database) *cli.Command {
	return &cli.Command{
		Name:     "rows",
		Args:     "[ORG]",
		Summary:  "count the stored rows by org, dataset and client",
		Examples: []cli.Example{{Does: "See what acme's machines have sent", Line: "hyp-central rows acme"}},
		MaxArgs:  1,
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			org, err := optionalOrg(args)
			if err != nil {
				return err
			}
			return db.use(ctx, env, store.Existing, func(db *store.Store) error { return countRows(ctx, env, db, org) })
		},
	}
}

func countRows(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	holdings, err := db.Holdings(ctx, org)
	if err != nil {
		return err
	}
	var total int64
	table := [][]any{{"ORG", "DATASET", "CLIENT", "ROWS", "RECEIVED (UTC)"}}
	for _, h := range holdings {
		total += h.Rows
		table = append(table, []any{h.Org, cell(h.Dataset, 32), cell(h.Client, 24), h.Rows, minute(h.Received)})
	}
	return env.Result(map[string]any{"rows": total, "groups": holdings}, func(w *cli.Text) {
		w.Line("The server holds %s.", cli.Count(total, "row"))
		if total > 0 {
			w.Table(table)
		}
	})
}
