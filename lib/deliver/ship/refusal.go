package ship

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// A refusal may say more about the destination than about the rows. These bound the attempts that are
// spent on finding out, so that one which refuses everything gets fewer than 100 requests, even if
// each attempt also registers a dataset.
const (
	mostFailedBatches          = 2  // of one job's batches, in a row, while streaming
	mostFailuresWhileStreaming = 12 // attempts in a row
	mostFailuresWhileProbing   = 40 // counting those
	mostFailuresWhileIsolating = 24 // before the destination must show that it still accepts others
	// A server may acknowledge a repeated batch without storing anything, so that is weak proof against a 500.
	mostServerErrors = 200
)

// probe sends single rows, from each job in turn, until each has proof that the destination accepts
// some. A single row also gets past a limit on size.
func (s *shipment) probe(ctx context.Context) {
	var queue []*prober
	for _, j := range s.jobs {
		queue = append(queue, &prober{job: j, untried: j.left.Clone()})
	}
	for len(queue) > 0 && s.tally.failedAttempts < mostFailuresWhileProbing && s.halted.Err() == nil {
		p := queue[0]
		queue = queue[1:]
		if _, isProven := s.tally.proof(p.job); isProven || p.job.isClosed || p.untried.IsEmpty() {
			continue
		}
		inFlight := roaring64.FastOr(slices.Collect(maps.Values(s.Recorder.InFlight(p.job.From.Name)))...)
		if p.job.left.GetCardinality() == 1 && p.job.refusal != nil {
			continue // it has been refused alone
		}
		s.encode(p.job, roaring64.BitmapOf(p.next(inFlight)), seam.Output{OneBatch: true, Batch: func(b *seam.Batch) error {
			s.deliver(ctx, p.job, "", b, briefRetries)
			b.Release()
			return nil
		}})
		queue = append(queue, p)
	}
}

// prober chooses a job's rows to try alone.
type prober struct {
	job     *job
	untried *roaring64.Bitmap
	tries   int
}

// next returns the newest row, then the oldest, and then random ones, to get past a run of bad rows. It
// prefers those that are in no batch in flight, which may have been stored.
func (p *prober) next(inFlight *roaring64.Bitmap) (key uint64) {
	choices := roaring64.AndNot(p.untried, inFlight)
	if choices.IsEmpty() {
		choices = p.untried
	}
	switch p.tries {
	case 0:
		key = choices.Maximum()
	case 1:
		key = choices.Minimum()
	default:
		key, _ = choices.Select(rand.Uint64N(choices.GetCardinality())) // the index is in range
	}
	p.tries++
	p.untried.Remove(key)
	return key
}

// isolate sends what is left of each job for which there is proof, one batch at a time.
func (s *shipment) isolate(ctx context.Context) {
	s.tally.failedAttempts = 0
	for _, j := range s.jobs {
		if _, isProven := s.tally.proof(j); !isProven || j.isClosed || j.left.IsEmpty() {
			continue
		}
		search := &isolation{shipment: s, job: j}
		s.eachBatch(j, true, func(id string, batch *seam.Batch) error {
			defer batch.Release()
			return search.split(ctx, id, batch)
		})
		if !search.refusesAll && len(search.suspects) > 0 {
			search.refusesAll = !search.confirm(ctx)
		}
		if search.refusesAll {
			return
		}
	}
}

// isolation is the search for one job's bad rows.
type isolation struct {
	*shipment
	job *job
	// suspects were refused alone. They are set aside once something has been accepted after them, so
	// that a destination which starts to refuse everything in the middle of a run sets no row aside.
	suspects     []uint64
	serverErrors int // since new rows were accepted
	refusesAll   bool
}

// split sends a batch, and if it is refused each half of it.
func (i *isolation) split(ctx context.Context, id string, batch *seam.Batch) error {
	switch i.deliver(ctx, i.job, id, batch, briefRetries) {
	case accepted:
		i.serverErrors = 0
		i.setSuspectsAside()
		return nil
	case givenUp:
		if i.job.isClosed {
			return errEnough
		}
		return context.Cause(i.halted)
	}
	if i.job.refusal.Kind == sink.ServerError {
		i.serverErrors++
	}
	if batch.Len() == 1 {
		i.suspects = append(i.suspects, batch.Keys().Minimum())
	}
	if i.serverErrors > mostServerErrors {
		i.refusesAll = true
	} else if i.tally.failedAttempts >= mostFailuresWhileIsolating {
		i.refusesAll = !i.confirm(ctx)
	}
	if i.refusesAll {
		return errEnough
	}
	if batch.Len() == 1 {
		return nil
	}
	for _, half := range batch.Halves() {
		if err := i.split(ctx, "", half); err != nil {
			return err
		}
	}
	return nil
}

// confirm sends an accepted batch again, under its id. If that is accepted too, the destination is
// refusing rows and not everything, and the suspects are set aside.
func (i *isolation) confirm(ctx context.Context) (stillAccepts bool) {
	proof, isProven := i.tally.proof(i.job)
	if !isProven {
		return false
	}
	i.encode(proof.job, proof.rows, seam.Output{OneBatch: true, Batch: func(batch *seam.Batch) error {
		defer batch.Release()
		_, err := i.sendWithRetry(ctx, proof.id, batch, briefRetries, false)
		stillAccepts = err == nil
		if _, isFailure := errors.AsType[*sink.Failure](err); err != nil && !isFailure {
			i.halt(err)
		}
		return nil
	}})
	if stillAccepts {
		i.tally.failedAttempts = 0
		i.setSuspectsAside()
	}
	return stillAccepts
}

func (i *isolation) setSuspectsAside() {
	for _, key := range i.suspects {
		i.setAside(i.job, key, i.job.refusal)
	}
	i.suspects = nil
}
