package replay

import (
	"context"
	"io"
	"sync"

	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Preview fills in the report, offline and read-only. If out is not nil it gets the rows.
func (r *Replay) Preview(ctx context.Context, out io.Writer) error {
	progress, err := ledger.Open(r.progressPath())
	if err != nil {
		return err
	}
	surveys, err := r.survey(ctx, func(partition string) cache.Witnesses { return progress.Of(partition).Witnesses })
	if err != nil {
		return err
	}
	for _, survey := range surveys {
		progress.Of(survey.Name).Align(survey)
		eligible := r.eligible(survey)
		rows := progress.Of(survey.Name).Unpassed(eligible)
		r.agreed[survey.Name] = agreed{rows, survey.Sample}
		r.Report.Previewed += int64(rows.GetCardinality())
		r.Report.AlreadySent += int64(eligible.GetCardinality() - rows.GetCardinality())
		r.countLeftOut(survey)
	}
	var mu sync.Mutex
	for _, survey := range surveys {
		err := survey.Batches(ctx, r.agreed[survey.Name].rows, func(batch *seam.Batch) error {
			defer batch.Release()
			mu.Lock()
			defer mu.Unlock()
			return r.count(batch, out)
		})
		if err != nil {
			return survey.Failed(err)
		}
	}
	return nil
}

func (r *Replay) countLeftOut(survey *seam.Survey) {
	for class, members := range survey.Classes {
		if rows := int64(members.GetCardinality()); r.covers(class) && class.Rule != policy.None {
			r.Report.Withheld += rows
			r.Report.WithheldBy.Add(class.Verdict, rows)
		} else if r.All && class.Source == "" {
			r.Report.Unattributed += rows
		}
	}
}

func (r *Replay) count(batch *seam.Batch, out io.Writer) error {
	totals, err := r.replayer.PreviewReplay(batch)
	if err != nil {
		return err
	}
	r.Report.Add(totals)
	for date := range batch.Lines() {
		if date.Year() > 1 && date.Year() <= 9999 {
			if r.Report.First == nil || date.Before(*r.Report.First) {
				r.Report.First = new(date)
			}
			if r.Report.Last == nil || date.After(*r.Report.Last) {
				r.Report.Last = new(date)
			}
		}
	}
	if out != nil {
		_, err = out.Write(batch.Body())
	} else {
		r.Progress(r.Report.Rows, r.Report.Previewed)
	}
	return err
}
