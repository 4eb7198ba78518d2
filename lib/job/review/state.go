package review

import (
	"slices"

	"hypkit/lib/base/sorted"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/snapshot"
)

// The states of a session. They are part of the JSON output.
const (
	Recalled = "recalled"
	Pending  = "pending" // the next export would send some of it
	Sent     = "sent"
	Stays    = "stays"
	Partial  = "partial" // some was sent, and the rest stays
	Unsent   = "unsent"  // it is set aside, or only a replay can send it
)

// States lists them all.
var States = []string{Pending, Sent, Stays, Partial, Unsent, Recalled}

// setState says in a word what matters most about the session.
func (s *Session) setState(snap *snapshot.Snapshot) {
	s.Recallable = slices.ContainsFunc(s.Entries, func(entry account.Entry) bool { return entry.IsRecallable(snap) })
	switch {
	case sorted.Has(snap.Policy.Recalled, s.ID):
		s.State = Recalled
	case s.Pending > 0:
		s.State = Pending
	case s.Sent == s.Cached:
		s.State = Sent
	case s.Withheld == s.Cached:
		s.State = Stays
	case s.Sent > 0:
		s.State = Partial
	default:
		s.State = Unsent
	}
}
