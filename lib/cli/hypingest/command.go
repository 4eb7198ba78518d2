// Package hypingest is the flags and wiring of hyp-ingest.
package hypingest

import (
	"context"
	"flag"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/job/ingest"
	"hypkit/lib/privacy/seam"
)

const help = `Reads NDJSON or Parquet from each FILE, or from stdin, and adds the rows to the
cache, from where hyp-export sends them. It is all or nothing: a bad line is
named by file and number, and then no row is kept.

Rows of ai_gateway_messages need a part_id, and one whose part_id is already
cached is dropped. A dataset that hypkit doesn't know takes any JSON objects.
Rows whose cwd is under an ignore directory are not recorded. A row may be
60 MiB long and 512 levels deep.

--prune deletes the rows that hyp-ingest wrote whose own time is more than AGE
ago, in every dataset unless --dataset names one. It keeps the rows that a
destination still awaits.`

type options struct {
	dataset, prune *string // nil unless given
}

// Command returns hyp-ingest.
func Command() *cli.Command {
	var o options
	return &cli.Command{
		Name:    "hyp-ingest",
		Args:    "[--dataset NAME] [FILE...] | --prune AGE [--dry-run]",
		Summary: "add rows from NDJSON or Parquet to the cache, or prune old ones",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Add agent messages from two files", Line: "hyp-ingest monday.ndjson tuesday.parquet"},
			{Does: "Add rows of your own from a pipe", Line: "jq -c '.[]' results.json | hyp-ingest --dataset evals"},
			{Does: "See what a prune would delete", Line: "hyp-ingest --prune 30d --dry-run"},
		},
		MaxArgs:  -1,
		Complete: []string{"@files"},
		Flags: func(flags *flag.FlagSet) {
			o = options{}
			flags.Func("dataset", "add the rows to the dataset `NAME` (default "+catalog.Messages+")", given(&o.dataset))
			flags.Func("prune", "delete rows older than `AGE`, such as 12h, 30d or 2w", given(&o.prune))
		},
		Settings: []string{"dataset"},
		Run:      o.run,
	}
}

func given(to **string) func(string) error {
	return func(value string) error {
		*to = &value
		return nil
	}
}

func (o *options) run(ctx context.Context, env *cli.Env, files []string) error {
	switch {
	case o.prune == nil && env.DryRun:
		return fault.New(fault.Usage, "--dry-run goes with --prune")
	case o.prune == nil:
		return o.add(ctx, env, files)
	case len(files) > 0:
		return fault.New(fault.Usage, "--prune takes no FILE")
	}
	return o.pruneRows(ctx, env)
}

func (o *options) add(ctx context.Context, env *cli.Env, files []string) (err error) {
	name := catalog.Messages
	if o.dataset != nil {
		name = *o.dataset
	}
	request := ingest.Request{Files: files, Stdin: env.Stdin, Progress: func(rows int64) { env.Progress("Read %s", cli.Count(rows, "row")) }}
	if request.Dataset, err = ingest.Dataset(name); err != nil {
		return err
	}
	if request.State, err = env.State(); err != nil {
		return err
	}
	view, err := seam.Open(ctx, request.State, seam.Writing)
	if err != nil {
		return err
	}
	env.Notes(view.Notes)
	if request.Policy = view; len(files) == 0 {
		if request.Files = []string{"-"}; cli.IsTerminal(env.Stdin) {
			env.Note("Reading one JSON object a line from the terminal; end with Ctrl-D.")
		}
	}
	result, err := ingest.Run(ctx, request)
	if env.Notes(result.Notes); err != nil {
		_ = env.Result(result, nil)
		return err
	}
	return env.Result(result, func(w *cli.Text) {
		w.Line("Ingested %s into %s.", cli.Count(result.Rows, "row"), result.Dataset)
		if result.Duplicates > 0 {
			w.Line("Dropped %s whose part_id was seen before.", cli.Count(result.Duplicates, "row"))
		}
		if result.Ignored > 0 {
			w.Line("Left out %s under an ignore directory.", cli.Count(result.Ignored, "row"))
		}
	})
}
