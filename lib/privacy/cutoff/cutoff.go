// Package cutoff makes every loosening of policy future-only.
//
// A cutoff is a rule that has ended, and the time at which it did. No export sends a row that the rule
// covers and that is dated at or before that time. A row that is undated, or dated ahead, goes by the
// time at which it was first seen in the cache. Say that codex is opted back in at noon:
//
//	cutoffs = cutoffs.With(noon, before.Loosened(after)...) // {Rule: client codex, At: noon}
//
// A codex row dated 11:00 now stays, whenever and however often it arrives. One dated 13:00 leaves,
// unless it was already in the cache at noon. A claude row is not affected. If codex is opted out and
// in again at 15:00, that cutoff covers all that the first did and replaces it, so the list stays short.
package cutoff

import (
	"math"
	"slices"

	"hypkit/lib/privacy/policy"
)

// Cutoff is a rule that has ended.
type Cutoff struct {
	policy.Rule
	At int64 `json:"at"` // in microseconds

	how string // as in policy.Match, once it is known to cover a row
}

// List is a machine's cutoffs.
type List []Cutoff

// With returns the list with a cutoff for each of the rules, less those that one of them makes needless.
func (l List) With(at int64, rules ...*policy.Rule) List {
	for _, rule := range rules {
		added := Cutoff{Rule: *rule, At: at}
		if slices.ContainsFunc(l, func(old Cutoff) bool { return old.includes(&added) }) {
			continue
		}
		l = slices.DeleteFunc(slices.Clone(l), func(old Cutoff) bool { return added.includes(&old) })
		l = append(l, added)
	}
	return l
}

func (c *Cutoff) includes(other *Cutoff) bool {
	return c.At >= other.At && c.Includes(&other.Rule)
}

// Index finds the cutoffs that cover a row.
type Index struct {
	*policy.Rules
	at map[*policy.Rule]int64
}

// NewIndex indexes the list. foldCase is as for policy.NewRules.
func NewIndex(list List, foldCase bool) *Index {
	index := &Index{at: map[*policy.Rule]int64{}}
	var rules []*policy.Rule
	for i := range list {
		rules = append(rules, &list[i].Rule)
		index.at[&list[i].Rule] = list[i].At
	}
	index.Rules = policy.NewRules(rules, foldCase)
	return index
}

// Covering is the cutoffs whose rules cover the rows of one origin. It remains to compare each row's date.
type Covering []Cutoff

// Covering returns the cutoffs behind matches that the index's rules gave.
func (x *Index) Covering(bySession, byRow []policy.Match) (covering Covering) {
	for _, match := range slices.Concat(bySession, byRow) {
		covering = append(covering, Cutoff{*match.Rule, x.at[match.Rule], match.How})
	}
	return covering
}

// Matches says how each of the cutoffs covers the rows.
func (c Covering) Matches() (matches []policy.Match) {
	for i := range c {
		verdict := policy.Verdict{Reason: policy.HeldBack, By: c[i].Subject()}
		matches = append(matches, policy.Match{Rule: &c[i].Rule, Verdict: verdict, How: c[i].how})
	}
	return matches
}

// Latest returns the time of the last cutoff. No row that goes by a later date is held.
func (c Covering) Latest() int64 {
	latest := int64(math.MinInt64)
	for i := range c {
		latest = max(latest, c[i].At)
	}
	return latest
}

// Judge returns the verdict on a row with this number and date. A cutoff for the org alone is told
// only if there is no other, since blob destinations ignore it.
func (c Covering) Judge(number uint64, date int64) (verdict policy.Verdict) {
	for i := range c {
		cutoff := &c[i]
		if !cutoff.holds(number, date) {
			continue
		}
		switch {
		case cutoff.Kind == policy.PassedByHypAware:
			return policy.Verdict{Reason: policy.PassedByHypAware}
		case cutoff.Kind == policy.EarlierOrg && verdict.Reason == policy.None:
			verdict = policy.Verdict{Reason: policy.EarlierOrg}
		case cutoff.Kind != policy.EarlierOrg && verdict.Reason != policy.HeldBack:
			verdict = policy.Verdict{Reason: policy.HeldBack, By: cutoff.Subject()}
		}
	}
	return verdict
}

// holds reports whether a row that the cutoff's rule covers is history.
func (c *Cutoff) holds(number uint64, date int64) bool {
	isAboveWatermark := c.Kind == policy.PassedByHypAware && number > c.UpTo
	return date <= c.At && !isAboveWatermark
}
