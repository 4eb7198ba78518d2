package cutoff

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// HistoryVersion is the version of the history's format. Package upgrade reads version 1.
const HistoryVersion = 2

// History is what hypkit remembers of a machine's policy. A loosening is found by comparing the policy
// with Last, so an edit by hand, by HypAware or by a command that was killed half-way is treated alike.
type History struct {
	statefile.Version
	ID      string `json:"id"` // tells it from a history that was lost
	Last    Seen   `json:"last"`
	Cutoffs List   `json:"cutoffs"`
	// OrgMoves counts changes of org. Each gives the org's server a new cursor.
	OrgMoves int `json:"org_moves,omitempty"`
	// Watermarks holds, by partition, the last value that HypAware gave its watermark.
	Watermarks map[string]uint64 `json:"watermarks,omitempty"`
	// OutsideLoosenings lists the recent loosenings that were not made with hyp-policy.
	OutsideLoosenings []Loosening `json:"unasked,omitempty"`
	// SessionsTakenLocal counts the times that new lines took a known session into a marked directory. It
	// changes this file, and so makes a running export judge its rows again.
	SessionsTakenLocal int `json:"restrictions,omitempty"`
}

// Seen is a policy as one command saw it.
type Seen struct {
	policy.Settings
	HasStore bool          `json:"has_store"`
	HasList  bool          `json:"has_list"`
	Stored   []string      `json:"stored,omitempty"` // every entry of the client store, inert or not
	Window   policy.Window `json:"review_window,omitzero"`
	// Org is the last one joined, and EnrolledBy says who joined it. Left is set by `hyp-policy leave`.
	Org        enrol.Org `json:"org,omitzero"`
	EnrolledBy string    `json:"enrolled_by,omitempty"`
	Left       bool      `json:"left,omitempty"`
	// Uncertain is set by a repair that lost state. Anything may have been withheld, so it all gets a cutoff.
	Uncertain bool `json:"uncertain,omitempty"`
}

// Loosening is a change that let more out, in words.
type Loosening struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// Path returns the history's path.
func Path(state statefile.Dir) string { return state.HypkitPath("history.json") }

// NewHistory returns the history of a machine on which nothing has been seen.
func NewHistory() *History {
	return &History{Version: statefile.Version{Version: HistoryVersion}, ID: uuid.NewString(), Cutoffs: List{}}
}

// Validate refuses a history that has lost its cutoffs, or a part of one.
func (h *History) Validate() error {
	isBroken := func(c Cutoff) bool { return c.Kind == policy.None || c.At == 0 }
	if h.ID == "" || h.Cutoffs == nil || slices.ContainsFunc(h.Cutoffs, isBroken) {
		return statefile.ErrIncomplete
	}
	return h.AtMost(HistoryVersion)
}

// RecentOutsideLoosenings returns the loosenings of the last week that were not made with hyp-policy.
func (h *History) RecentOutsideLoosenings() []Loosening {
	const week, most = 7 * 24 * time.Hour, 20
	recent := slices.DeleteFunc(slices.Clone(h.OutsideLoosenings), func(l Loosening) bool {
		return time.Since(l.Time) > week
	})
	return recent[max(0, len(recent)-most):]
}
