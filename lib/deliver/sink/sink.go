// Package sink says what a destination is. A destination sees rows only as batches that the seam
// made, makes one attempt at a time, and says by the kind of its failure what should happen next:
//
//	err := destination.Send(ctx, id, batch)
//	// nil: the rows are stored.
//	// &Failure{Kind: Throttled, Wait: time.Minute}: package ship waits, and sends the same id again.
//	// &Failure{Kind: BadRows}: package ship looks for the row that is to blame.
//
// A new kind of destination implements Sink, and is made in package job/export.
package sink

import (
	"context"
	"time"

	"hypkit/lib/base/journal"
	"hypkit/lib/privacy/seam"
)

// Sink delivers batches. It is safe for concurrent use.
type Sink interface {
	// Send makes one attempt, and returns nil only once the rows are stored. The same id must never
	// store them twice. Its caller has just checked the batch; a sink that can take long to connect
	// or to encode checks it again before the rows leave.
	Send(ctx context.Context, id string, batch *seam.Batch) error
}

// Replayer is the optional capability of a destination that deduplicates rows, not just batches.
type Replayer interface {
	// PreviewReplay counts what Replay would send. It uses no network.
	PreviewReplay(batch *seam.Batch) (journal.Totals, error)
	// Replay is Send for rows that the destination may already have.
	Replay(ctx context.Context, id string, batch *seam.Batch) error
}

// FailureKind is what a failure says about the next attempt.
type FailureKind int

// The kinds. An error that is not a Failure stops all sending to the destination.
const (
	ConnectionLost FailureKind = iota // try again a few times, then stop
	GatewayError                      // try again a few times, then go on to other batches; it may have been stored
	Throttled                         // wait, and try again
	BadRows                           // the batch is to blame
	Forbidden                         // the batch is to blame if others of its dataset are accepted
	ServerError                       // like Forbidden, if it persists
	NoRoute                           // the dataset can't be sent; others may be
	Unregistered                      // the dataset waits, which is no failure
)

// Failure is an attempt's error, with its kind.
type Failure struct {
	Kind FailureKind
	Wait time.Duration // that the destination asked for
	Err  error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// IsRefusal reports whether a row of the batch may be to blame.
func (f *Failure) IsRefusal() bool {
	return f.Kind == BadRows || f.Kind == Forbidden || f.Kind == ServerError
}
