package ledger

import (
	"context"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/sink"
)

// Outcome is how exports to a destination have gone, and what they learnt of it. No row's fate
// depends on it, so a damaged one is simply started again.
type Outcome struct {
	statefile.Version
	LastRun     time.Time `json:"last_run,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Failed      bool      `json:"failed,omitempty"` // the last run did
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
	NotBefore   time.Time `json:"not_before,omitzero"` // from a Retry-After
	sink.Memory

	state statefile.Dir
	key   string
}

func (o *Outcome) path() string { return o.state.HypkitPath("outcomes", o.key+".json") }

// ReadOutcome returns the outcome of the destination with this key.
func ReadOutcome(state statefile.Dir, key string) *Outcome {
	outcome := &Outcome{state: state, key: key}
	if found, err := statefile.Read(outcome.path(), outcome); !found || err != nil {
		return &Outcome{Version: statefile.V1, state: state, key: key}
	}
	return outcome
}

// Save writes an export's outcome.
func (o *Outcome) Save(ctx context.Context) error { return o.merge(ctx, false) }

// SaveWait writes only a Retry-After, which is all that a replay adds.
func (o *Outcome) SaveWait(ctx context.Context) error {
	if o.NotBefore.Before(time.Now()) {
		return nil
	}
	return o.merge(ctx, true)
}

func (o *Outcome) merge(ctx context.Context, waitOnly bool) error {
	unlock, err := o.state.Lock(context.WithoutCancel(ctx), statefile.LogLock)
	if err != nil {
		return err
	}
	defer unlock()
	stored := ReadOutcome(o.state, o.key)
	if stored.NotBefore.After(o.NotBefore) {
		o.NotBefore = stored.NotBefore
	}
	if stored.NotBefore = o.NotBefore; waitOnly {
		return statefile.WriteJSON(o.path(), stored)
	}
	return statefile.WriteJSON(o.path(), o)
}
