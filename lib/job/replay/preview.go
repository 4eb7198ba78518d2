package replay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/journal"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Preview fills in the report, offline and read-only. If out is not nil it gets the rows.
func (r *Replay) Preview(ctx context.Context, out io.Writer) error {
	return snapshot.UntilSettled(func() error {
		err := r.preview(ctx, out)
		if !errors.Is(err, cache.ErrRewritten) {
			return err
		}
		if out != nil && r.Report.Rows > 0 {
			return errors.New("the cache was rewritten while its rows were being printed; run it again")
		}
		snap, openErr := snapshot.Open(ctx, r.State, snapshot.Previewing, func([]policy.Notice) {})
		if openErr != nil {
			return openErr
		}
		r.previewed = snap
		return err
	})
}

func (r *Replay) preview(ctx context.Context, out io.Writer) error {
	r.startReport()
	log, err := replaylog.Open(r.previewed, r.link.Destination)
	if err != nil {
		return err
	}
	all, err := r.classify(ctx, r.previewed, nil)
	if err != nil {
		return err
	}
	projects := seam.Projects{}
	exported := replaylog.Exported(r.previewed, r.link.Destination)
	neverSent := map[string]SessionShare{}
	for _, rows := range all {
		if err := log.Prepare(rows, r.previewed.Index); err != nil {
			return err
		}
		wanted := r.eligible(rows)
		agreed := roaring64.AndNot(wanted, log.Unfinished(rows.Name))
		r.wanted[rows.Name] = wanted
		r.agreed[rows.Name] = agreed
		r.Report.Previewed += int64(agreed.GetCardinality())
		r.Report.AlreadySent += int64(wanted.GetCardinality() - agreed.GetCardinality())
		r.Report.ReplayedBefore += int64(agreed.AndCardinality(log.Delivered(rows.Name)))
		r.countLeftOut(rows)
		hasLeft := roaring64.Or(exported(rows), log.Delivered(rows.Name))
		countBySession(neverSent, rows, roaring64.AndNot(agreed, hasLeft))
		projects.Add(rows, agreed)
	}
	r.Report.Projects = projects.Largest()
	r.Report.setNeverSent(neverSent)
	count := func(batch *seam.Batch) error { return r.count(batch, out) }
	for _, rows := range all {
		unencodable, err := rows.Preview(ctx, r.agreed[rows.Name], count)
		r.Report.SetAside += unencodable
		if err != nil {
			return rows.Failed(err)
		}
	}
	return nil
}

func countBySession(shares map[string]SessionShare, from *seam.Classification, rows *roaring64.Bitmap) {
	for _, group := range from.Groups {
		if count := int64(group.Rows.AndCardinality(rows)); count > 0 {
			share := shares[group.Session]
			shares[group.Session] = SessionShare{group.Session, cmp.Or(share.Dir, group.Cwd), share.Rows + count}
		}
	}
}

func (r *Report) setNeverSent(shares map[string]SessionShare) {
	r.NeverSentSessions = slices.AppendSeq([]SessionShare{}, maps.Values(shares))
	slices.SortFunc(r.NeverSentSessions, func(a, b SessionShare) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.ID, b.ID))
	})
	for _, share := range shares {
		r.NeverSent += share.Rows
	}
}

func (r *Replay) startReport() {
	r.agreed = map[string]*roaring64.Bitmap{}
	r.wanted = map[string]*roaring64.Bitmap{}
	r.Report = Report{
		Totals: journal.NewTotals(), DryRun: true, Dataset: catalog.Messages, ReviewUntil: r.previewed.ReviewEnds(),
		WithheldBy: seam.Reasons{}, Skipped: []string{}, Destinations: r.destinations,
	}
	if r.All {
		r.Report.Skipped = append(r.Report.Skipped, r.previewed.Policy.Clients...)
	} else {
		r.Report.Client = &r.Client
	}
}

func (r *Replay) countLeftOut(rows *seam.Classification) {
	for _, group := range rows.Groups {
		count := int64(group.Rows.GetCardinality())
		switch {
		case r.covers(group) && !seam.ForReplay.Admits(group.Verdict):
			r.Report.Withheld += count
			r.Report.WithheldBy.Add(group.Verdict, count)
		case r.All && group.Source == "":
			r.Report.Unattributed += count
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
		r.Report.widenDates(date)
	}
	if out == nil {
		r.Progress(r.Report.Rows, r.Report.Previewed)
		return nil
	}
	_, err = out.Write(batch.Body())
	return err
}

func (r *Report) widenDates(date time.Time) {
	if date.Year() <= 1 || date.Year() > 9999 { // undated, or not fit for JSON
		return
	}
	if r.First == nil || date.Before(*r.First) {
		r.First = new(date)
	}
	if r.Last == nil || date.After(*r.Last) {
		r.Last = new(date)
	}
}
