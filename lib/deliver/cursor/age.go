package cursor

import (
	"context"
	"time"

	"hypkit/lib/deliver/internal/ledger"
)

// minimumAge leaves new rows pending, so that the owner has time to mark their session. The cursor
// remembers which units have such rows, and a tick reads one again only when a row of it has come of age.
type minimumAge struct {
	isSet  bool
	latest time.Time // the date of the newest row that may leave
}

func newMinimumAge(age time.Duration) minimumAge { return minimumAge{age > 0, time.Now().Add(-age)} }

// stillHolds reports whether all the pending rows of a unit are known to be too new.
func (a minimumAge) stillHolds(record *ledger.Record, unit uint64) bool {
	young, isKnown := record.Young[unit]
	return a.isSet && isKnown && young.Oldest > a.latest.UnixMicro()
}

// holdBack moves the part's rows that are too new from Pending to Waiting.
func (a minimumAge) holdBack(ctx context.Context, part *Part, record *ledger.Record) error {
	if !a.isSet {
		return nil
	}
	for _, unit := range part.Units {
		if !part.isRetry && a.stillHolds(record, unit) {
			part.young[unit] = record.Young[unit]
		}
	}
	byUnit, err := part.DatedAfter(ctx, part.Pending, a.latest)
	for unit, young := range byUnit {
		part.young[unit] = ledger.YoungRows{Count: size(young.Rows), Lowest: young.Rows.Minimum(), Oldest: young.Oldest}
		part.youngRows.Or(young.Rows)
	}
	part.Pending.AndNot(part.youngRows)
	part.Retried.AndNot(part.youngRows)
	part.Waiting.Or(part.youngRows)
	return err
}
