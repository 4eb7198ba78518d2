package holdback

import (
	"context"
	"errors"
	"slices"
	"sync"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
)

// Holds judges rows by a history's periods. It is safe for concurrent use.
type Holds struct {
	history *History
	places  *policy.Places
	rebuilt func() bool
}

// Holds prepares to judge the rows of a listing.
func (h *History) Holds(ctx context.Context, listing *cache.Listing, places *policy.Places) *Holds {
	return &Holds{h, places, sync.OnceValue(func() bool { return h.isRebuilt(ctx, listing) })}
}

// Claims are the periods that are about the rows of one origin.
type Claims struct {
	holds     *Holds
	partition string
	covers    []cover
}

// Claims does the part of the judgement that is the same for a run of rows.
func (h *Holds) Claims(partition *cache.Partition, origin *cache.Origin) Claims {
	claims := Claims{holds: h, partition: partition.Name}
	for _, period := range h.history.Periods {
		if c, ok := period.covers(partition.Dataset, origin, h.places.Locate(origin.Cwd)); ok {
			claims.covers = append(claims.covers, c)
		}
	}
	return claims
}

// Judge says whether a period holds the row back. Like a scan, it panics on a fault.
func (c *Claims) Judge(row *cache.Row) (verdict policy.Verdict) {
	for _, cover := range c.covers {
		switch time := row.Time(); {
		case cover.spans(time), slices.Contains(cover.Unscanned, c.partition), c.holds.history.lists(cover.Period, row):
		case !cover.RowsOnly && time < cover.start && c.holds.rebuilt():
		default:
			continue
		}
		if !cover.OrgOnly {
			return policy.Verdict{Rule: policy.HeldBack, By: cover.by}
		}
		verdict.Rule = policy.EarlierOrg
	}
	return verdict
}

// Verify reads the files that are otherwise read only when needed.
func (h *History) Verify() error {
	_, err := h.withheld()
	for _, period := range h.Periods {
		err = errors.Join(err, period.loadRows(h.state))
	}
	return err
}
