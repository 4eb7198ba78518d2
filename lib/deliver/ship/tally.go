package ship

import (
	"fmt"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/journal"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// job is a Job under way. The tally's lock guards it while batches are being streamed.
type job struct {
	Job
	left          *roaring64.Bitmap // rows that are yet to be sent or set aside
	refusal       *sink.Failure     // the latest
	failure       error             // that no row is to blame for
	failedBatches int               // batches that have failed since one was accepted
	isClosed      bool              // no more of it is sent in this run
}

func newJob(given Job) *job { return &job{Job: given, left: given.Rows.Clone()} }

func (j *job) hasOnlyRetriedLeft() bool {
	return j.Retried != nil && j.left.AndCardinality(j.Retried) == j.left.GetCardinality()
}

// acceptedBatch is a batch that the destination has acknowledged. Sending it again stores nothing, and
// shows whether the destination still accepts anything.
type acceptedBatch struct {
	job  *job
	id   string
	rows *roaring64.Bitmap
}

// tally is what a shipment has learnt from the destination's answers. It is safe for concurrent use.
type tally struct {
	mu             sync.Mutex
	jobs           []*job
	result         Result
	goal           int64
	progress       func(sent, of int64)
	accepted       map[string]acceptedBatch // the smallest so far, by dataset
	failedAttempts int                      // attempts that have failed since one was accepted
	lastRefusal    *sink.Failure
	whySetAside    error
}

func newTally(jobs []*job, progress func(sent, of int64)) *tally {
	t := &tally{jobs: jobs, progress: progress, accepted: map[string]acceptedBatch{}}
	t.result.Totals = journal.NewTotals()
	for _, j := range jobs {
		t.goal += int64(j.Rows.GetCardinality())
	}
	return t
}

func (t *tally) accept(j *job, id string, batch *seam.Batch) {
	rows, totals := batch.Keys(), batch.Totals()
	t.mu.Lock()
	defer t.mu.Unlock()
	j.left.AndNot(rows)
	j.failedBatches = 0
	t.failedAttempts = 0
	smallest, found := t.accepted[j.From.Dataset.Name]
	if !found || rows.GetCardinality() < smallest.rows.GetCardinality() {
		t.accepted[j.From.Dataset.Name] = acceptedBatch{j, id, rows}
	}
	t.result.Add(totals)
	t.progress(t.result.Rows, t.goal)
}

func (t *tally) countFailedAttempt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failedAttempts++
}

func (t *tally) refuse(j *job, refusal *sink.Failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	j.refusal = refusal
	j.failedBatches++
	t.lastRefusal = refusal
}

// leaveInDoubt gives up, for this run, on a batch that may or may not have been stored.
func (t *tally) leaveInDoubt(j *job, batch *seam.Batch, failure error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	j.left.AndNot(batch.Keys())
	j.failure = failure
	j.failedBatches++
	j.isClosed = j.isClosed || j.failedBatches >= mostFailedBatches
}

// closeDataset ends every job of a dataset that the destination has no place for.
func (t *tally) closeDataset(dataset string, failure *sink.Failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.jobs {
		if j.From.Dataset.Name != dataset {
			continue
		}
		j.isClosed = true
		if failure.Kind != sink.Unregistered {
			j.failure = failure
		}
	}
	note := fmt.Sprintf("Dataset %v.", failure)
	if failure.Kind == sink.Unregistered && !slices.Contains(t.result.Notes, note) {
		t.result.Notes = append(t.result.Notes, note)
	}
}

// closeJob ends a job whose rows can't be read.
func (t *tally) closeJob(j *job, failure error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	j.isClosed = true
	j.failure = j.From.Failed(failure)
}

func (t *tally) setAside(j *job, key uint64, why error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	j.left.Remove(key)
	t.result.SetAside++
	t.whySetAside = why
}

// mayStream reports whether more of a job's batches are worth sending unsplit.
func (t *tally) mayStream(j *job) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !j.isClosed && j.failedBatches < mostFailedBatches && t.failedAttempts < mostFailuresWhileStreaming
}

func (t *tally) hasAccepted() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.accepted) > 0
}

// refusalOf returns why a job's rows were refused. One that was never tried shares the last refusal of any.
func (t *tally) refusalOf(j *job) *sink.Failure {
	if j.refusal != nil {
		return j.refusal
	}
	return t.lastRefusal
}

// proof returns an accepted batch which shows that a job's refusals are about its rows. An answer that
// could be about a whole dataset needs one of that dataset. It is not for use while streaming.
func (t *tally) proof(j *job) (batch acceptedBatch, found bool) {
	batch, found = t.accepted[j.From.Dataset.Name]
	if found || j.refusal != nil && j.refusal.Kind != sink.BadRows {
		return batch, found
	}
	for _, ofAnyDataset := range t.accepted {
		return ofAnyDataset, true
	}
	return batch, false
}
