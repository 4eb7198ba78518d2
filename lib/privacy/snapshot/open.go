package snapshot

import (
	"context"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
)

// Mode says what a command does with a snapshot.
type Mode int

// The modes.
const (
	Writing    Mode = iota // saves what it sees
	Previewing             // changes no file
	Counting               // changes no file and encodes no row, which spares it finding what must be masked
	Repairing              // is Writing, and puts up with damage that an upgrade can make up for
)

func (m Mode) writes() bool { return m == Writing || m == Repairing }

// Notify is given what the owner should be told of changes that were found.
type Notify func([]policy.Notice)

// Open reads the policy, and fails if any of it is damaged.
func Open(ctx context.Context, state statefile.Dir, mode Mode, notify Notify) (s *Snapshot, err error) {
	if mode.writes() {
		err = state.WithLock(ctx, statefile.PolicyLock, func() error {
			s, err = loadAndSave(ctx, state, mode, nil)
			return err
		})
	} else {
		s = Inspect(ctx, state, mode)
		err = s.Damage
	}
	if err != nil {
		return nil, err
	}
	notify(s.Notices)
	return s, nil
}

// Inspect is Open for a mode that changes no file, and gives a snapshot whatever is damaged. Its
// verdicts then follow the last good policy.
func Inspect(ctx context.Context, state statefile.Dir, mode Mode) *Snapshot {
	s, _ := load(ctx, state, mode, nil)
	if s.Damage != nil { // with no lock, a writer may have come between two files that belong together
		s, _ = load(ctx, state, mode, nil)
	}
	return s
}

// loadAndSave is for a command that holds the policy lock.
func loadAndSave(ctx context.Context, state statefile.Dir, mode Mode, edit *draft) (*Snapshot, error) {
	s, changes := load(ctx, state, mode, edit)
	if s.Damage != nil {
		return nil, s.Damage
	}
	if err := changes.save(ctx, s); err != nil {
		return nil, err
	}
	return s, nil
}
