package hypcentral

import (
	"cmp"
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
		Run:      db.run(need{existing: true}, countRows),
	}
}

func countRows(ctx context.Context, env *cli.Env, db *store.Store, args []string) error {
	holdings, err := db.Holdings(ctx, optionalOrg(args))
	if err != nil {
		return err
	}
	var total int64
	table := [][]any{{"ORG", "DATASET", "CLIENT", "ROWS", "RECEIVED (UTC)"}}
	for _, h := range holdings {
		total += h.Rows
		table = append(table, []any{h.Org, h.Dataset, cmp.Or(h.Client, "-"), h.Rows, minute(h.Received)})
	}
	return env.Result(map[string]any{"rows": total, "groups": holdings}, func(w *cli.Text) {
		if w.Line("The server holds %s.", cli.Count(total, "row")); total > 0 {
			w.Table(table)
		}
	})
}
