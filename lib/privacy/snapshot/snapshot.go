// Package snapshot holds a machine's policy and the list of its partitions, as they are at one moment.
//
// Opening one takes three steps. load.go reads the files. loosen.go compares the policy with the last one
// seen, and leaves a cutoff for each loosening. A writing command then saves that (save.go); a reading
// one comes to the same verdicts and changes no file. After that, a snapshot never changes:
//
//	snap, err := snapshot.Open(ctx, state, snapshot.Writing, notify)
//	// judge rows by it with package seam, and before each request:
//	if snap.Stale() { /* the policy has changed: open another, and judge again */ }
//
// A snapshot is not safe for concurrent use, but for Stale.
package snapshot

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

// Snapshot is a machine's policy and cache at one moment. Its fields are only read.
type Snapshot struct {
	State   statefile.Dir
	Taken   time.Time
	Policy  cutoff.Seen     // what the owner, the org and HypAware have set
	History *cutoff.History // the cutoffs, and what else is remembered of earlier policy
	Machine *enrol.Machine  // the enrolment and the destinations
	Clients Clients
	Listing *cache.Listing
	Index   *sessions.Index

	// Damage says why the policy can't be trusted. The seam makes no batch by such a snapshot.
	Damage error
	// WatermarkErrs has, by partition, why it isn't known what HypAware's exporter has passed.
	WatermarkErrs map[string]error
	Notices       []policy.Notice // what the owner should be told of changes that were found
	HasLoosened   bool            // opening it left a cutoff, whose time is Taken

	disk  *dirs.Resolver // with all that had been seen on disk; only ever copied
	watch *statefile.Watch
	joins *assumedJoin // nil unless it came from AsIfJoined
}

// NewResolver returns what looks at directories, starting from all that the snapshot knows of them. What
// it finds changes neither the snapshot nor a file, unless it is given to SaveFinds.
func (s *Snapshot) NewResolver() *dirs.Resolver { return s.disk.Copy() }

// Key names a destination's files. It follows the URL and the org, and not the name, so that removing
// and adding a destination repeats no row.
func (s *Snapshot) Key(destination enrol.Destination) string { return keyOf(destination, s.History) }

func keyOf(destination enrol.Destination, history *cutoff.History) string {
	key := fmt.Sprintf("%016x", xxh3.HashString(destination.URL))
	if destination.IsOrg() {
		return fmt.Sprintf("%s-%d", key, history.OrgMoves)
	}
	return key
}

// CursorPath returns the path of a destination's cursor.
func (s *Snapshot) CursorPath(destination enrol.Destination) string {
	return cursorPath(s.State, s.Key(destination))
}

func cursorPath(state statefile.Dir, key string) string {
	return filepath.Join(state.CursorsDir(), key+".json")
}

// ErrStale means that the policy has changed since a snapshot was opened. Open another and start again.
var ErrStale = errors.New("the policy changed while this ran; run it again")

// Stale reports whether the policy or the enrolment has changed since the snapshot was opened.
func (s *Snapshot) Stale() bool { return s.watch.Changed() }

// NeedsRestart reports whether an error is mended by opening another snapshot.
func NeedsRestart(err error) bool {
	return errors.Is(err, ErrStale) || errors.Is(err, cache.ErrRewritten)
}

// UntilSettled repeats a pass, which opens its own snapshot, for as long as it needs a restart, within reason.
func UntilSettled(pass func() error) (err error) {
	const mostPasses = 100
	for range mostPasses {
		err = pass()
		if !NeedsRestart(err) {
			break
		}
	}
	return err
}
