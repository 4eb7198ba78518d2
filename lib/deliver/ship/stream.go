package ship

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// errEnough stops the encoding of a job's batches.
var errEnough = errors.New("no more of this job is sent for now")

// stream sends every job's batches, overlapping encoding with sending. They go one at a time until one
// is accepted, so that a destination which refuses everything gets few requests.
func (s *shipment) stream(ctx context.Context) {
	var senders sync.WaitGroup
	var untilAccepted sync.Mutex
	slots := make(chan struct{}, s.window())
	send := func(j *job, id string, batch *seam.Batch) {
		untilAccepted.Lock()
		if s.tally.hasAccepted() {
			untilAccepted.Unlock()
		} else {
			defer untilAccepted.Unlock()
		}
		if s.tally.mayStream(j) {
			s.deliver(ctx, j, id, batch, patientRetries)
		}
	}
	for _, j := range s.jobs {
		s.eachBatch(j, false, func(id string, batch *seam.Batch) error {
			slots <- struct{}{}
			senders.Go(func() {
				send(j, id, batch)
				batch.Release()
				<-slots
			})
			if !s.tally.mayStream(j) {
				return errEnough
			}
			return nil
		})
	}
	senders.Wait()
}

// window returns how many batches may be in flight. To stay within 100 MiB, it gives one up for each
// other thing that takes as much memory.
func (s *shipment) window() int {
	window := sink.Window
	if slices.ContainsFunc(s.jobs, func(j *job) bool { return j.From.HasLargeFiles() }) {
		window--
	}
	if s.WritesParquet {
		window--
	}
	return window
}

// eachBatch encodes the rows that a job has left. Those that were in flight come first, as the same
// batches and with their ids; id is "" for the rest. use releases the batch.
func (s *shipment) eachBatch(j *job, serial bool, use func(id string, batch *seam.Batch) error) {
	fresh := j.left.Clone() // none of this job's batches is under way
	for _, earlier := range s.takeInFlight(j, fresh) {
		output := seam.Output{OneBatch: true, Batch: func(batch *seam.Batch) error {
			if uint64(batch.Len()) < earlier.rows.GetCardinality() && !s.ReplacesBatches { // a row can't be encoded now
				s.Recorder.Abandon(j.From.Name, earlier.id)
				return use("", batch)
			}
			return use(earlier.id, batch)
		}}
		finished := s.encode(j, earlier.rows, output)
		if !finished {
			return
		}
	}
	s.encode(j, fresh, seam.Output{Serial: serial, Batch: func(batch *seam.Batch) error { return use("", batch) }})
}

// encode reports whether it got through all the rows. One that can't be encoded is set aside at once.
func (s *shipment) encode(j *job, rows *roaring64.Bitmap, output seam.Output) bool {
	output.Unencodable = func(key uint64, cause error) { s.setAside(j, key, cause) }
	err := j.From.Encode(s.halted, rows, output)
	switch {
	case err == nil:
		return true
	case snapshot.NeedsRestart(err):
		s.halt(err)
	case s.halted.Err() == nil && !errors.Is(err, errEnough):
		s.tally.closeJob(j, err)
	}
	return false
}

func (s *shipment) setAside(j *job, key uint64, why error) {
	s.Recorder.SetAside(j.From.Name, key)
	s.tally.setAside(j, key, why)
}

type earlierBatch struct {
	id   string
	rows *roaring64.Bitmap
}

// takeInFlight moves the rows that were in flight out of fresh, and returns their batches.
//
// A server must never see other rows under an id. So a batch is abandoned if some of its rows are now
// withheld, and the rest go under a new one. A blob store just has its objects replaced.
func (s *shipment) takeInFlight(j *job, fresh *roaring64.Bitmap) (resent []earlierBatch) {
	var all []earlierBatch
	for id, rows := range s.Recorder.InFlight(j.From.Name) {
		all = append(all, earlierBatch{id, rows})
	}
	// A row is in two only if it was probed out of a refused batch, and the probe is the likelier to be stored.
	slices.SortFunc(all, func(a, b earlierBatch) int {
		return cmp.Or(cmp.Compare(a.rows.GetCardinality(), b.rows.GetCardinality()), cmp.Compare(a.id, b.id))
	})
	for _, batch := range all {
		rows := roaring64.And(batch.rows, fresh)
		isThinned := rows.GetCardinality() < batch.rows.AndCardinality(j.From.All)
		switch {
		case j.ForLaterRun != nil && batch.rows.Intersects(j.ForLaterRun):
			fresh.AndNot(rows)
			j.left.AndNot(rows)
		case rows.IsEmpty():
			// It is of no concern to this shipment, or was given up on earlier in it.
		case isThinned && !s.ReplacesBatches:
			s.Recorder.Abandon(j.From.Name, batch.id)
		default:
			resent = append(resent, earlierBatch{batch.id, rows})
			fresh.AndNot(rows)
		}
	}
	return resent
}
