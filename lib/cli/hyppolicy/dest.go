package hyppolicy

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

func destCommand() *cli.Command {
	var format string
	return &cli.Command{
		Name:    "dest",
		Summary: "list, add or remove blob destinations",
		Help: `A blob destination gets the same rows as the org's server, under the same
policy, as files under <dataset>/date=YYYY-MM-DD/. S3 credentials come from the
usual AWS variables and profiles at export, and are never stored.`,
		Examples: []cli.Example{{Does: "Export to a data lake too", Line: "hyp-policy dest add lake s3://acme-lake/agents --format parquet"}},
		Run:      listDestinations,
		Sub: []*cli.Command{{
			Name: "add", Args: "NAME URL [--format ndjson|parquet]", Summary: "add file:///dir or s3://bucket/prefix", MaxArgs: 2,
			Examples: []cli.Example{{Does: "Keep a copy on a mounted disk", Line: "hyp-policy dest add archive file:///mnt/archive"}},
			Flags: func(flags *flag.FlagSet) {
				flags.StringVar(&format, "format", enrol.NDJSON, "write `FORMAT`: ndjson, compressed with zstd, or parquet")
			},
			Run: func(ctx context.Context, env *cli.Env, args []string) error {
				return addDestination(ctx, env, args, format)
			},
		}, {
			Name: "remove", Args: "NAME", Summary: "stop sending to one; what it holds stays there", MaxArgs: 1, Run: removeDestination,
			Examples: []cli.Example{{Does: "Stop exporting to the lake", Line: "hyp-policy dest remove lake"}},
		}},
	}
}

func listDestinations(ctx context.Context, env *cli.Env, _ []string) error {
	view, err := read(ctx, env)
	if err != nil {
		return err
	}
	all := append([]enrol.Destination{}, view.Machine.Destinations()...)
	return env.Result(map[string]any{"destinations": all}, func(w *cli.Text) {
		rows := [][]any{{"NAME", "FORMAT", "URL"}}
		for _, d := range all {
			rows = append(rows, []any{d.Name, d.Format, d.URL})
		}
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
	view, err := edit(ctx, env, func(e *seam.Editor) error {
		for _, other := range e.Machine.Stores {
			if other == store {
				return nil
			} else if other.Name == store.Name || other.URL == store.URL {
				return fmt.Errorf("destination %s, %s, has that name or URL\nRemove it first with `hyp-policy dest remove %[1]s`.", other.Name, other.URL)
			}
		}
		e.Log("added destination " + store.Name + ", " + store.URL)
		return enrol.SaveStores(e.State, append(e.Machine.Stores, store))
	})
	if err != nil {
		return err
	}
	err = env.Result(store, func(w *cli.Text) { w.Line("Added %s, %s, as %s.", store.Name, store.URL, store.Format) })
	if view.ReviewEnds() == nil {
		env.Note("The next export sends it every cached row that policy allows. See them with `hyp-export --to %s --dry-run`.", store.Name)
	}
	return err
}

func removeDestination(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) != 1 {
		return fault.New(fault.Usage, "dest remove needs a NAME")
	}
	var store enrol.Destination
	_, err := edit(ctx, env, func(e *seam.Editor) error {
		stores := e.Machine.Stores
		i := slices.IndexFunc(stores, func(d enrol.Destination) bool { return strings.EqualFold(d.Name, args[0]) })
		if i < 0 {
			return fault.New(fault.Usage, "there is no blob destination %q\n`hyp-policy dest` lists them, and `hyp-policy leave` removes the org's server.", args[0])
		}
		store = stores[i]
		e.Log("removed destination " + store.Name + ", " + store.URL)
		return enrol.SaveStores(e.State, slices.Delete(stores, i, i+1))
	})
	if err != nil {
		return err
	}
	return env.Result(store, func(w *cli.Text) { w.Line("Removed %s. What it holds stays there.", store.Name) })
}
