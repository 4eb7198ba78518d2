package export

import (
	"context"
	"errors"
	"io"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// planner works out what a tick would send, by encoding the same rows.
type planner struct {
	Request
	out     io.Writer                    // nil unless rows are printed
	printed map[string]*roaring64.Bitmap // by partition
	shown   *agreement
}

// Plan works out what a tick would send, with no network and no change to any file. With no destination
// it assumes a new org. If out is not nil, it gets each of those rows once, as it would leave.
func Plan(ctx context.Context, request Request, out io.Writer) (*Report, error) {
	p := &planner{Request: request, out: out, printed: map[string]*roaring64.Bitmap{}}
	return p.run(ctx, snapshot.Previewing)
}

func (p *planner) run(ctx context.Context, mode snapshot.Mode) (report *Report, err error) {
	err = snapshot.UntilSettled(func() error {
		report = NewReport()
		report.DryRun = true
		snap, err := snapshot.Open(ctx, p.State, mode, p.Notify)
		if err != nil {
			return err
		}
		p.shown = newAgreement(snap)
		destinations, err := snap.Machine.Preview(p.To)
		for _, destination := range destinations {
			part := newPart(destination)
			failed := p.planFor(ctx, snap, &part)
			err = errors.Join(err, report.add(part, failed))
		}
		report.describe(snap)
		return err
	})
	return report, err
}

func (p *planner) planFor(ctx context.Context, snap *snapshot.Snapshot, part *Part) error {
	c, err := cursor.Open(snap, part.Destination)
	if err != nil {
		return err
	}
	backlog, err := c.Backlog(ctx, snap, snap.Listing.Partitions, p.Options)
	part.addBacklog(backlog)
	projects := seam.Projects{}
	for _, rows := range backlog.Parts {
		part.Pending += int64(rows.Pending.GetCardinality())
		projects.Add(rows.Classification, rows.Pending)
		p.shown.add(part.Destination, rows)
	}
	part.Projects = projects.Largest()
	for _, rows := range backlog.Parts {
		err = errors.Join(err, p.encode(ctx, rows, part))
	}
	return errors.Join(err, explainWaiting(backlog))
}

func (p *planner) encode(ctx context.Context, rows *cursor.Part, part *Part) error {
	if p.printed[rows.Name] == nil {
		p.printed[rows.Name] = roaring64.New()
	}
	printed := p.printed[rows.Name]
	unencodable, err := rows.Preview(ctx, roaring64.AndNot(rows.Pending, printed), func(batch *seam.Batch) error {
		part.Add(batch.Totals())
		if p.out == nil {
			p.Progress(part.Name, part.Rows, part.Pending)
			return nil
		}
		printed.Or(batch.Keys())
		_, err := p.out.Write(batch.Body())
		return err
	})
	part.SetAside += unencodable
	return err
}

// agreement is the rows that a plan showed.
type agreement struct {
	snap *snapshot.Snapshot
	rows map[agreementKey]*roaring64.Bitmap
}

type agreementKey struct {
	destination enrol.Destination
	partition   string
}

func newAgreement(snap *snapshot.Snapshot) *agreement {
	return &agreement{snap, map[agreementKey]*roaring64.Bitmap{}}
}

func (a *agreement) add(destination enrol.Destination, part *cursor.Part) {
	a.rows[agreementKey{destination, part.Name}] = part.Pending
}

// restrict returns those of a part's pending rows that the plan showed. With no agreement, that is all.
func (a *agreement) restrict(now *snapshot.Snapshot, to enrol.Destination, part *cursor.Part) *roaring64.Bitmap {
	if a == nil {
		return part.Pending
	}
	shown := a.rows[agreementKey{to, part.Name}]
	if shown == nil {
		return roaring64.New()
	}
	return now.Index.UnchangedNumbers(part.Name, a.snap.Index, roaring64.And(shown, part.Pending))
}
