package hypingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache/segment"
	"hypkit/lib/cli"
	"hypkit/lib/format/timetext"
	"hypkit/lib/job/export"
	"hypkit/lib/job/ingest"
	"hypkit/lib/privacy/seam"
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
	if request.State, err = env.State(); err != nil {
		return err
	}
	request.Pending = func(ctx context.Context) (map[string]*roaring64.Bitmap, error) {
		if env.DryRun {
			return export.Pending(ctx, request.State, seam.Reading, request.Before)
		}
		pending, err := export.Pending(ctx, request.State, seam.Writing, request.Before)
		return pending, cmp.Or(err, seam.RenewLandmarks(ctx, request.State, true))
	}
	result, err := segment.Prune(ctx, request)
	if result.Removed > 0 && !env.DryRun {
		err = errors.Join(err, seam.RenewLandmarks(ctx, request.State, false))
	}
	if err != nil && result.Removed == 0 {
		_ = env.Result(result, nil)
		return err
	}
	removed, kept := "Removed", "kept"
	if env.DryRun {
		removed, kept = "Would remove", "keep"
	}
	return errors.Join(err, env.Result(result, func(w *cli.Text) {
		w.Line("%s %s older than %s, and %s %s.", removed, cli.Count(result.Removed, "row"), *o.prune, kept, cli.Count(result.Recent, "newer row"))
		if result.Pending > 0 {
			w.Line("A destination still awaits %s, which hyp-export must send first.", cli.Count(result.Pending, "older row"))
		}
	}))
}
