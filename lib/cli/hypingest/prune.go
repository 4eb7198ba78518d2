package hypingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache/segment"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/format/timetext"
	"hypkit/lib/job/ingest"
	"hypkit/lib/job/prune"
)

func (o *options) pruneRows(ctx context.Context, env *cli.Env) error {
	age, err := timetext.ParseAge(*o.prune)
	if err != nil {
		return fault.New(fault.Usage, "%w", err)
	}
	request := segment.PruneRequest{Before: time.Now().Add(-age), DryRun: env.DryRun}
	if o.dataset != nil {
		dataset, err := ingest.Dataset(*o.dataset)
		if err != nil {
			return err
		}
		request.Dataset = dataset.Name
	}
	request.State, err = env.State()
	if err != nil {
		return err
	}
	result, err := prune.Run(ctx, request, show.Notify(env))
	if err != nil && result.Removed == 0 {
		return errors.Join(err, env.Result(result, nil))
	}
	return errors.Join(err, env.Result(result, func(w *cli.Text) { writePrune(w, result, *o.prune) }))
}

func writePrune(w *cli.Text, result prune.Result, age string) {
	format := "Removed %s older than %s, and kept %s."
	if result.DryRun {
		format = "Would remove %s older than %s, and keep %s."
	}
	w.Line(format, cli.Count(result.Removed, "row"), age, cli.Count(result.Recent, "newer row"))
	if result.Removed > 0 {
		w.Line("Of those, %s had never left this machine.", cli.Count(result.NeverLeft, "row"))
	}
	if result.Pending > 0 {
		w.Wrap("", fmt.Sprintf("A destination still awaits %s, which hyp-export must send first.",
			cli.Count(result.Pending, "older row")))
	}
}
