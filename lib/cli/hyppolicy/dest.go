package hyppolicy

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

func destCommand() *cli.Command {
	return &cli.Command{
		Name:    "dest",
		Summary: "list, add or remove directory and S3 destinations",
		Help: `A blob destination gets the same rows as the org's server, under the same
policy, as files under <dataset>/date=YYYY-MM-DD/. S3 credentials come from the
usual AWS variables and profiles at export, and are never stored.`,
		Examples: []cli.Example{
			{Does: "Export to a data lake too", Line: "hyp-policy dest add lake s3://acme-lake/agents --format parquet"},
		},
		Run: listDestinations,
		Sub: []*cli.Command{destAddCommand(), {
			Name:     "remove",
			Args:     "NAME",
			Summary:  "stop sending to one; what it holds stays there",
			Examples: []cli.Example{{Does: "Stop exporting to the lake", Line: "hyp-policy dest remove lake"}},
			MaxArgs:  1,
			Run:      removeDestination,
		}},
	}
}

func destAddCommand() *cli.Command {
	var format string
	return &cli.Command{
		Name:    "add",
		Args:    "NAME URL [--format ndjson|parquet]",
		Summary: "add file:///dir or s3://bucket/prefix",
		Examples: []cli.Example{
			{Does: "Keep a copy on a mounted disk", Line: "hyp-policy dest add archive file:///mnt/archive"},
		},
		MaxArgs: 2,
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&format, "format", enrol.NDJSON, "write `FORMAT`: ndjson, compressed with zstd, or parquet")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			return addDestination(ctx, env, args, format)
		},
	}
}

func listDestinations(ctx context.Context, env *cli.Env, _ []string) error {
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	all := append([]enrol.Destination{}, snap.Machine.Destinations()...)
	rows := [][]any{{"NAME", "FORMAT", "URL"}}
	for _, d := range all {
		rows = append(rows, []any{d.Name, d.Format, d.URL})
	}
	return env.Result(map[string]any{"destinations": all}, func(w *cli.Text) {
		if len(all) == 0 {
			w.Line("There is no destination.")
		} else {
			w.Table(rows)
		}
	})
}

func addDestination(ctx context.Context, env *cli.Env, args []string, format string) error {
	if len(args) != 2 {
		return fault.New(fault.Usage, "dest add needs a NAME and a URL")
	}
	store, err := enrol.NewStore(args[0], args[1], format)
	if err != nil {
		return err
	}
	after, err := edit(ctx, env, func(e *snapshot.Editor) error {
		stores := e.Machine.Stores
		if slices.Contains(stores, store) {
			return nil
		}
		for _, other := range stores {
			if other.Name == store.Name || other.URL == store.URL {
				err := fmt.Errorf("destination %s, %s, has that name or URL", other.Name, other.URL)
				return fault.WithHint(err, "Remove it first with `hyp-policy dest remove %s`.", other.Name)
			}
		}
		e.SetStores(append(slices.Clone(stores), store), "added destination "+store.Name+", "+store.URL)
		return nil
	})
	if err != nil {
		return err
	}
	err = env.Result(store, func(w *cli.Text) { w.Line("Added %s, %s, as %s.", store.Name, store.URL, store.Format) })
	gets := "It gets every cached row that policy allows."
	if c, damage := cursor.Open(after, store); damage != nil || !c.IsNew() {
		gets = "That URL has been a destination before, so it gets only the rows that it has not had."
	}
	env.Note("%s See them with `hyp-export --to %s --dry-run`.", gets, store.Name)
	return err
}

func removeDestination(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) != 1 {
		return fault.New(fault.Usage, "dest remove needs a NAME")
	}
	var store enrol.Destination
	_, err := edit(ctx, env, func(e *snapshot.Editor) error {
		stores := slices.Clone(e.Machine.Stores)
		i := slices.IndexFunc(stores, func(d enrol.Destination) bool { return strings.EqualFold(d.Name, args[0]) })
		if i < 0 {
			err := fault.New(fault.UnknownID, "there is no directory or S3 destination %q", args[0])
			return fault.WithHint(err, "`hyp-policy dest` lists them, and `hyp-policy leave` removes the org's server.")
		}
		store = stores[i]
		e.SetStores(slices.Delete(stores, i, i+1), "removed destination "+store.Name+", "+store.URL)
		return nil
	})
	if err != nil {
		return err
	}
	return env.Result(store, func(w *cli.Text) { w.Line("Removed %s. What it holds stays there.", store.Name) })
}
