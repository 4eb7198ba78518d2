// Package health records how exports to a destination have gone, and what they learnt of it.
//
// No row's fate depends on it, so a damaged record is simply started again:
//
//	record := health.Read(state, key)
//	record.Postpone(inAnHour) // the server answered 429; later ticks heed this too
//	err = record.Save(ctx)
package health

import (
	"context"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

// Record is one destination's health.
type Record struct {
	statefile.Version
	LastRun     time.Time `json:"last_run,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Failed      bool      `json:"failed,omitempty"` // the last run did
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
	// CredentialRefused lasts until the server accepts the machine again, even through ticks that can't reach it.
	CredentialRefused bool          `json:"credential_refused,omitempty"`
	ConfigIsBad       bool          `json:"config_is_bad,omitempty"` // the last that the org sent
	NotBefore         time.Time     `json:"not_before,omitzero"`     // from a Retry-After
	MinAge            time.Duration `json:"min_age,omitempty"`       // that the last run was given
	Capabilities

	state statefile.Dir
	key   string
}

// Capabilities is what a sink has learnt of its destination.
type Capabilities struct {
	Encoding string                      `json:"encoding,omitempty"` // that it invites
	Schemas  map[string][]catalog.Column `json:"schemas,omitempty"`  // registered so far
}

func (r *Record) path() string { return r.state.HypkitPath("outcomes", r.key+".json") }

// Read returns the record of the destination with this key.
func Read(state statefile.Dir, key string) *Record {
	record := &Record{state: state, key: key}
	found, err := statefile.Read(record.path(), record)
	if !found || err != nil {
		return &Record{Version: statefile.V1, state: state, key: key}
	}
	return record
}

// Postpone records that the destination asked to be left alone for a while.
func (r *Record) Postpone(until time.Time) {
	if until.After(r.NotBefore) {
		r.NotBefore = until
	}
}

// RecordRun records how an export ended, and whether it delivered any row.
func (r *Record) RecordRun(err error, delivered bool) {
	r.LastRun = time.Now().UTC().Truncate(time.Millisecond)
	switch exit := fault.ExitOf(err); {
	case exit == fault.ExitFailed:
		r.Failed = true
		r.LastError = fault.Headline(err)
		r.LastErrorAt = r.LastRun
	case exit == fault.ExitOK, exit == fault.ExitPartial, delivered:
		r.Failed = false
		r.LastSuccess = r.LastRun
	}
}

// Save writes an export's record. It keeps a later Retry-After that a replay has stored meanwhile.
func (r *Record) Save(ctx context.Context) error {
	return r.state.WithLock(context.WithoutCancel(ctx), statefile.LogLock, func() error {
		r.Postpone(Read(r.state, r.key).NotBefore)
		return statefile.WriteJSON(r.path(), r)
	})
}

// SaveWait writes only a Retry-After, which is all that a replay adds.
func (r *Record) SaveWait(ctx context.Context) error {
	if r.NotBefore.Before(time.Now()) {
		return nil
	}
	return r.state.WithLock(context.WithoutCancel(ctx), statefile.LogLock, func() error {
		stored := Read(r.state, r.key)
		stored.Postpone(r.NotBefore)
		return statefile.WriteJSON(r.path(), stored)
	})
}
