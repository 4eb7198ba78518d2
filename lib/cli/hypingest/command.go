// Package hypingest is the flags and wiring of hyp-ingest.
package hypingest

import (
	"context"
	"errors"
	"flag"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/ingest"
	"hypkit/lib/privacy/capture"
)

const help = `Reads NDJSON or Parquet from each FILE, or from stdin, and adds the rows to the
cache, from where hyp-export sends them. It is all or nothing: a bad line is
named by file and number, and then no row is kept.

Rows of ai_gateway_messages need a part_id, and one whose part_id is already
cached is dropped. A dataset that hypkit doesn't know takes any JSON objects.
Rows whose cwd is under an ignore directory are not recorded. A row may be
60 MiB long and 512 levels deep. An agent's transcript is refused: hyp-import
reads those.

--prune deletes the rows that hyp-ingest and hyp-import wrote whose own time is
more than AGE ago, in every dataset unless --dataset names one. It keeps the
rows that a destination still awaits.`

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
			usage := "add the rows to the dataset `NAME` (default " + catalog.Messages + ")"
			flags.Func("dataset", usage, given(&o.dataset))
			flags.Func("prune", "delete rows older than `AGE`, such as 12h, 30d or 2w", given(&o.prune))
		},
		Settings:   []string{"dataset"},
		GarbageMiB: 8,
		Run:        o.run,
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
	case o.prune == nil:
		return o.add(ctx, env, files)
	case len(files) > 0:
		return fault.New(fault.Usage, "--prune takes no FILE")
	}
	return o.pruneRows(ctx, env)
}

func (o *options) add(ctx context.Context, env *cli.Env, files []string) error {
	request, err := o.request(ctx, env)
	if err != nil {
		return err
	}
	request.Files = files
	if len(files) == 0 {
		request.Files = []string{"-"}
		if cli.IsTerminal(env.Stdin) {
			env.Note("Reading one JSON object a line from the terminal; end with Ctrl-D.")
		}
	}
	result, err := ingest.Run(ctx, request)
	env.Notes(result.Warnings)
	if err != nil {
		return errors.Join(err, env.Result(result, nil))
	}
	return env.Result(result, func(w *cli.Text) { describe(w, result) })
}

func (o *options) request(ctx context.Context, env *cli.Env) (ingest.Request, error) {
	name := catalog.Messages
	if o.dataset != nil {
		name = *o.dataset
	}
	dataset, err := ingest.Dataset(name)
	if err != nil {
		return ingest.Request{}, err
	}
	state, err := env.State()
	if err != nil {
		return ingest.Request{}, err
	}
	policy, err := capture.Open(ctx, state, env.DryRun, show.Notify(env))
	if err != nil {
		return ingest.Request{}, err
	}
	return ingest.Request{
		State: state, Dataset: dataset, Policy: policy, Stdin: env.Stdin, DryRun: env.DryRun,
		Progress: func(rows int64) { env.Progress("Read %s", cli.Count(rows, "row")) },
	}, nil
}

func describe(w *cli.Text, result ingest.Result) {
	ingested, dropped, leftOut := "Ingested", "Dropped", "Left out"
	if result.DryRun {
		ingested, dropped, leftOut = "Would ingest", "Would drop", "Would leave out"
	}
	w.Line("%s %s into %s.", ingested, cli.Count(result.Rows, "row"), result.Dataset)
	if result.Duplicates > 0 {
		w.Line("%s %s whose part_id was seen before.", dropped, cli.Count(result.Duplicates, "row"))
	}
	if result.Ignored > 0 {
		w.Line("%s %s under an ignore directory.", leftOut, cli.Count(result.Ignored, "row"))
	}
}
