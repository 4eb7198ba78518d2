package snapshot

import (
	"time"

	"hypkit/lib/base/fault"
)

// ReviewEnds returns the end of the review window, or nil if it is not open.
func (s *Snapshot) ReviewEnds() *time.Time {
	window := s.Policy.Window
	hold := s.Machine.Central.FirstSyncHold
	endedByOrg := hold != nil && !*hold && !window.ByImport
	if endedByOrg || !window.Until().After(time.Now()) {
		return nil
	}
	return new(window.Until())
}

// RefuseInReview returns a refusal while the review window is open.
func (s *Snapshot) RefuseInReview() error {
	end := s.ReviewEnds()
	if end == nil {
		return nil
	}
	err := fault.New(fault.ReviewWindow, "the review window is open until %s; nothing was sent",
		end.Format("2006-01-02 15:04 MST"))
	err = fault.WithHint(err, "See what would leave with `hyp-status projects` or `hyp-export --dry-run`.")
	return fault.WithHint(err, "End the window early with `hyp-export --release`.")
}
