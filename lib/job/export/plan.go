package export

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

type planner struct {
	Request
	view *seam.View

	mu      sync.Mutex
	out     io.Writer
	printed map[string]*roaring64.Bitmap // by partition
}

// Plan works out what a tick would send, with no network and no change to any file. If out is not
// nil, it gets each of those rows once, as it would leave.
func Plan(ctx context.Context, request Request, out io.Writer) (*Report, error) {
	view, err := seam.Open(ctx, request.State, seam.Reading)
	if err != nil {
		return NewReport(), err
	}
	request.Notify(view.Notes)
	return plan(ctx, request, view, out)
}

func plan(ctx context.Context, request Request, view *seam.View, out io.Writer) (*Report, error) {
	report := NewReport()
	report.DryRun = true
	defer report.describe(view) // after the scans, which find dotfiles
	destinations, err := view.Machine.Select(request.To)
	p := &planner{Request: request, view: view, out: out, printed: map[string]*roaring64.Bitmap{}}
	for _, destination := range destinations {
		part := newPart(destination)
		failed := p.plan(ctx, destination, &part)
		err = errors.Join(err, report.add(part, failed))
	}
	return report, err
}

func (p *planner) plan(ctx context.Context, destination enrol.Destination, part *Part) error {
	c, err := cursor.Open(p.view, destination)
	if err != nil {
		return err
	}
	backlogs, failed := survey(ctx, p.view, c, p.view.Listing.Partitions, p.Retry)
	backlogs, err = account(c, backlogs, part)
	for _, backlog := range backlogs {
		part.Pending += int64(backlog.Pending.GetCardinality())
	}
	for _, backlog := range backlogs {
		if printed := p.printed[backlog.Name]; printed != nil {
			backlog.Pending.AndNot(printed)
			printed.Or(backlog.Pending)
		} else if p.out != nil {
			p.printed[backlog.Name] = backlog.Pending
		}
		err = errors.Join(err, backlog.Batches(ctx, backlog.Pending, func(batch *seam.Batch) (err error) {
			defer batch.Release()
			p.mu.Lock()
			defer p.mu.Unlock()
			if part.Add(batch.Totals()); p.out != nil {
				_, err = p.out.Write(batch.Body())
			} else {
				p.Progress(destination.Name, part.Rows, part.Pending)
			}
			return err
		}))
	}
	return errors.Join(failed, err)
}

// Release ends the review window if consent is given to the plan for every destination.
func Release(ctx context.Context, request Request, consent func(plan *Report) error) error {
	view, err := seam.Open(ctx, request.State, seam.Writing)
	if err != nil {
		return err
	}
	request.Notify(view.Notes)
	if _, err := view.Machine.Select(request.To); err != nil || view.ReviewEnds() == nil {
		return err
	}
	if err := standDown(view); err != nil {
		return err
	}
	request.To = ""
	report, err := plan(ctx, request, view, nil)
	if err = errors.Join(err, view.Remember(ctx)); err != nil {
		return err
	}
	if err := consent(report); err != nil {
		return err
	}
	_, err = seam.Edit(ctx, request.State, request.Notify, func(now *seam.Editor) error {
		for _, destination := range now.Machine.Destinations() {
			if !view.Has(destination, now.Key(destination)) || !now.Machine.JoinedAt.Equal(view.Machine.JoinedAt) {
				return fault.New(fault.Declined, "the destinations changed after the plan was shown; run it again")
			}
		}
		now.Log("review window ended early")
		return statefile.Remove(policy.ReviewPath(request.State))
	})
	return err
}
