// Package snapshot reads a machine's policy and the list of its partitions, as they are at one moment.
//
// Opening a snapshot is where a change of policy is noticed. The policy is compared with the last one
// seen, and each loosening leaves a cutoff. A writing command saves that; a reading one comes to the
// same verdicts and changes no file.
//
//	snap, err := snapshot.Open(ctx, state, snapshot.Writing, notify)
//	// judge rows by it with package seam, and before each request:
//	if snap.Stale() { /* the policy has changed: open another, and judge again */ }
//
// A snapshot is not safe for concurrent use, but for Stale.
package snapshot

import (
	"context"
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

// Mode says what a command does with a snapshot.
type Mode int

// The modes.
const (
	Writing    Mode = iota // saves what it sees
	Previewing             // changes no file
	Counting               // changes no file and encodes no row, which spares it reading tool calls
	Repairing              // is Writing, and puts up with damage that an upgrade can make up for
)

func (m Mode) writes() bool { return m == Writing || m == Repairing }

// Notify is given what the owner should be told of changes that were found.
type Notify func([]policy.Notice)

// Snapshot is a machine's policy and cache at one moment.
type Snapshot struct {
	state    statefile.Dir
	mode     Mode
	taken    time.Time
	watch    statefile.Watch
	damage   error
	notices  []policy.Notice
	loosened bool // a cutoff was made when it was taken

	joins    *assumedJoin // nil unless it came from AsIfJoined
	machine  *enrol.Machine
	listing  *cache.Listing
	history  *cutoff.History // whose Last is the policy of this moment
	index    *sessions.Index
	resolver *dirs.Resolver
	imported []string // the clients that hyp-import reads

	// watermarkErrs has, by partition, why it isn't known what HypAware's exporter has passed.
	watermarkErrs map[string]error
	newMarks      newMarkWatch
}

// Open reads the policy, and fails if any of it is damaged.
func Open(ctx context.Context, state statefile.Dir, mode Mode, notify Notify) (s *Snapshot, err error) {
	if mode.writes() {
		err = state.WithLock(ctx, statefile.PolicyLock, func() error {
			s, err = loadAndSave(ctx, state, mode, nil)
			return err
		})
	} else {
		s = Inspect(ctx, state, mode)
		err = s.damage
	}
	if err != nil {
		return nil, err
	}
	notify(s.notices)
	return s, nil
}

// Inspect is Open for a mode that changes no file, and gives a snapshot whatever is damaged. Its
// verdicts then follow the last good policy, and the seam makes no batch by it.
func Inspect(ctx context.Context, state statefile.Dir, mode Mode) *Snapshot {
	s := load(ctx, state, mode, nil).Snapshot
	if s.damage != nil { // with no lock, a writer may have come between two files that belong together
		s = load(ctx, state, mode, nil).Snapshot
	}
	return s
}

// State returns the state directory.
func (s *Snapshot) State() statefile.Dir { return s.state }

// Machine returns the enrolment and the destinations.
func (s *Snapshot) Machine() *enrol.Machine { return s.machine }

// Listing returns the partitions.
func (s *Snapshot) Listing() *cache.Listing { return s.listing }

// History returns the policy, as its Last, and the cutoffs.
func (s *Snapshot) History() cutoff.History { return *s.history }

// Index returns what is known of sessions.
func (s *Snapshot) Index() *sessions.Index { return s.index }

// Resolver returns what looks at directories. A writing command calls SaveMarks after it has used it.
func (s *Snapshot) Resolver() *dirs.Resolver { return s.resolver }

// Notices returns what the owner should be told of changes that were found.
func (s *Snapshot) Notices() []policy.Notice { return s.notices }

// LoosenedAt returns the time of the cutoffs that opening this snapshot made, if it made any.
func (s *Snapshot) LoosenedAt() (at int64, loosened bool) { return s.taken.UnixMicro(), s.loosened }

// Damage returns why the policy can't be trusted, or nil.
func (s *Snapshot) Damage() error { return s.damage }

// WatermarkErr returns why it isn't known what HypAware's exporter has passed in a partition, or nil.
func (s *Snapshot) WatermarkErr(partition string) error { return s.watermarkErrs[partition] }

// Key names a destination's files. It follows the URL and the org, and not the name, so that removing
// and adding a destination repeats no row.
func (s *Snapshot) Key(destination enrol.Destination) string {
	key := fmt.Sprintf("%016x", xxh3.HashString(destination.URL))
	if destination.IsOrg() {
		return fmt.Sprintf("%s-%d", key, s.history.OrgMoves)
	}
	return key
}

// CursorPath returns the path of a destination's cursor.
func (s *Snapshot) CursorPath(destination enrol.Destination) string {
	return filepath.Join(s.state.CursorsDir(), s.Key(destination)+".json")
}

// ErrStale means that the policy has changed since a snapshot was opened. Open another and start again.
var ErrStale = errors.New("the policy changed while this ran; run it again")

// Stale reports whether the policy or the enrolment has changed since the snapshot was opened.
func (s *Snapshot) Stale() bool { return s.watch.Changed() || s.newMarks.appeared() }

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
