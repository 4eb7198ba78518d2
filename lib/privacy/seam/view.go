// Package seam is the one way by which rows leave the cache. A View is the policy at one moment; a
// Survey sorts a partition's rows by verdict; and a Batch, which only this package can make and
// which is all that a destination takes, holds rows that passed and were redacted.
package seam

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/redact"
)

// Mode says whether a command records what it sees.
type Mode bool

// A reading command comes to the same verdicts as a writing one, and changes no file.
const (
	Reading Mode = false
	Writing Mode = true
)

// ErrStale means that policy has changed since the view was opened. Open another and start again.
var ErrStale = errors.New("the policy changed while this ran; run it again")

// View is a machine's policy and the list of its partitions, at one moment.
type View struct {
	State   statefile.Dir
	Machine *enrol.Machine
	Listing *cache.Listing
	holdback.Seen
	Managed []string // the sources that the org's config names
	Notes   []string // what the user should be told of changes found
	// Damage is set only by Inspect. Verdicts then follow the last good policy, and no batch is made.
	Damage error

	policy    policy.Policy
	history   *holdback.History
	change    holdback.Change
	upgrading bool
	watch     statefile.Watch
	holds     func() *holdback.Holds
	redactor  func() (*redact.Redactor, error)

	sensitiveMu sync.Mutex
	sensitive   map[uint64]bool // tool calls that name a sensitive file
}

// Open reads the policy, and fails if any of it is damaged.
func Open(ctx context.Context, state statefile.Dir, mode Mode) (*View, error) {
	if mode == Reading {
		v := Inspect(ctx, state)
		return v, v.Damage
	}
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return reconcile(ctx, state, loading{})
}

// Inspect is Open for reading that gives a view whatever is damaged.
func Inspect(ctx context.Context, state statefile.Dir) *View { return load(ctx, state, loading{}) }

// Stale reports whether policy or enrolment has changed since the view was opened.
func (v *View) Stale() bool { return v.watch.Changed() }

// The states of a client.
const (
	Syncs      = "sync"
	LocalOnly  = "local-only"
	OrgManaged = "org-managed"
)

// ClientState returns a client's state, and whether it has an entry that the org has made inert.
func (v *View) ClientState(source string) (state string, inert bool) {
	switch stored := slices.Contains(v.Stored, source); {
	case slices.Contains(v.Managed, source):
		return OrgManaged, stored
	case stored:
		return LocalOnly, false
	}
	return Syncs, false
}

// ReviewEnds returns the end of the review window, or nil if it is not open.
func (v *View) ReviewEnds() *time.Time {
	hold, until := v.Machine.Central.FirstSyncHold, time.UnixMilli(v.ReviewUntil)
	if hold != nil && !*hold || !until.After(time.Now()) {
		return nil
	}
	return &until
}

// Reviewing is a refusal while the review window is open.
func (v *View) Reviewing() error {
	if end := v.ReviewEnds(); end != nil {
		return fault.New(fault.Declined, "the review window is open until %s; nothing was sent\nSee what would leave with `hyp-export --dry-run`.\nEnd the window early with `hyp-export --release`.", end.Format("2006-01-02 15:04 MST"))
	}
	return nil
}

// Key names a destination's files. It follows the URL and the org, not the name, so that removing
// and adding a destination repeats no row.
func (v *View) Key(destination enrol.Destination) string {
	key := fmt.Sprintf("%016x", xxh3.HashString(destination.URL))
	if destination.IsOrg() {
		return fmt.Sprintf("%s-%d", key, v.history.Moves)
	}
	return key
}

// Has reports whether the destination that an earlier view knew by key is still there.
func (v *View) Has(destination enrol.Destination, key string) bool {
	return slices.Contains(v.Machine.Destinations(), destination) && v.Key(destination) == key
}

// Verify finds the faults that otherwise show only when a row calls for them.
func (v *View) Verify() error {
	_, err := v.redactor()
	return errors.Join(err, v.history.Verify())
}

// HistoryID identifies the history that holds rows back.
func (v *View) HistoryID() string { return v.history.ID }
