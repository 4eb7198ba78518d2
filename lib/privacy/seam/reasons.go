package seam

import (
	"cmp"
	"slices"

	"hypkit/lib/privacy/policy"
)

// Reason counts the rows that one verdict withholds.
type Reason struct {
	policy.Verdict
	Rows int64 `json:"rows"`
}

// Reasons is a list of reasons in a fixed order.
type Reasons []Reason

// Add counts rows under their verdict.
func (r *Reasons) Add(verdict policy.Verdict, rows int64) {
	i, found := slices.BinarySearchFunc(*r, verdict, func(have Reason, want policy.Verdict) int {
		return cmp.Or(cmp.Compare(have.Reason, want.Reason), cmp.Compare(have.By, want.By))
	})
	if found {
		(*r)[i].Rows += rows
	} else if rows > 0 {
		*r = slices.Insert(*r, i, Reason{verdict, rows})
	}
}

// Total adds up the rows.
func (r Reasons) Total() (rows int64) {
	for _, reason := range r {
		rows += reason.Rows
	}
	return rows
}
