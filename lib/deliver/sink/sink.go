// Package sink says what a destination is. A destination sees rows only as batches that the seam
// made, and says by the kind of its error what should happen next.
package sink

import (
	"context"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/journal"
	"hypkit/lib/privacy/seam"
)

// Sink delivers batches. It is safe for concurrent use.
type Sink interface {
	// Send makes one attempt, and returns nil only once the rows are stored. The same id must never
	// store them twice. It calls batch.Check at the last moment before the rows leave.
	Send(ctx context.Context, id string, batch *seam.Batch) error
}

// Replayer is the optional capability of a destination that deduplicates rows, not just batches.
type Replayer interface {
	// PreviewReplay counts what Replay would send. It uses no network.
	PreviewReplay(batch *seam.Batch) (journal.Totals, error)
	// Replay is Send for rows that the destination may already have.
	Replay(ctx context.Context, id string, batch *seam.Batch) error
}

// Memory is what a sink has learnt of its destination, kept between runs.
type Memory struct {
	Encoding string                      `json:"encoding,omitempty"` // that it invites
	Schemas  map[string][]catalog.Column `json:"schemas,omitempty"`  // registered so far
}

// Blame is what a failure says about the next attempt.
type Blame int

// An error that is not a Failure stops all sending to the destination.
const (
	Dropped      Blame = iota // try again a few times, then stop
	Faltered                  // try again a few times, then go on to other batches
	Throttled                 // wait, and try again
	Refused                   // the batch is to blame
	Barred                    // the dataset can't be sent; others may be
	Unregistered              // the dataset waits, which is no failure
)

// Failure is an attempt's error, with its blame.
type Failure struct {
	Blame Blame
	Wait  time.Duration // that the destination asked for
	Err   error
}

func (f *Failure) Error() string { return f.Err.Error() }
