package ledger

import (
	"time"

	"hypkit/lib/sink"
	"hypkit/lib/statefile"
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

	path string
}

// ReadOutcome returns the outcome of the destination with this key.
func ReadOutcome(state statefile.Dir, key string) *Outcome {
	outcome, path := &Outcome{}, state.Own("outcomes", key+".json")
	if _, err := statefile.Read(path, outcome); err != nil {
		outcome = &Outcome{}
	}
	outcome.Version, outcome.path = statefile.V1, path
	return outcome
}

// Save writes the outcome. The caller holds the export lock.
func (o *Outcome) Save() error { return statefile.WriteJSON(o.path, o) }
