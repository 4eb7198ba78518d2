// Package seam is the one way by which rows leave the cache.
//
// Classify sorts rows by verdict, and reads none of their content. Encode then makes Batches of those
// that may leave, with secrets masked. A Batch is all that a destination takes, and only this package
// can make one:
//
//	all, err := seam.Classify(ctx, snap, seam.Query{Purpose: seam.ToOrg, Partitions: partitions})
//	for _, rows := range all {
//		err = rows.Encode(ctx, rows.MayLeave(), output) // calls output.Batch with each
//	}
//
// This file has the verdict. It is a pure function of the row, its session's directories, the policy
// and the cutoffs; resolve.go gathers those first.
package seam

import (
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

// Purpose is where rows are going, which decides the cutoffs that bind them.
type Purpose int

// The purposes.
const (
	ToOrg     Purpose = iota // every cutoff
	ToStore                  // all but those for the org alone
	ForReplay                // none
)

// PurposeOf returns the purpose of an export to the destination.
func PurposeOf(destination enrol.Destination) Purpose {
	if destination.IsOrg() {
		return ToOrg
	}
	return ToStore
}

// Admits reports whether a row with this verdict may leave.
func (p Purpose) Admits(verdict policy.Verdict) bool {
	return verdict.Reason == policy.None || p == ToStore && verdict.Reason == policy.EarlierOrg
}

// ruling is what the rules say of all the rows of one origin. It remains to compare each one's date.
type ruling struct {
	matches  []policy.Match  // of present policy
	standing policy.Verdict  // by those
	cutoffs  cutoff.Covering // whose rules covered such rows
	wait     policy.Verdict  // if something that could withhold them can't be read
}

// verdict decides whether a row may leave.
func (r *ruling) verdict(row *cache.Row, index *sessions.Index) (policy.Verdict, error) {
	if r.standing.Reason != policy.None || len(r.cutoffs) == 0 {
		return r.verdictWithoutCutoffs(), nil
	}
	date, err := index.DateOf(row)
	if err != nil {
		return policy.Verdict{}, err
	}
	byCutoff := r.cutoffs.Judge(row.Key, date)
	isHeldFromAll := !ToStore.Admits(byCutoff)
	if r.wait.Reason != policy.None && !isHeldFromAll {
		return r.wait, nil
	}
	return byCutoff, nil
}

func (r *ruling) verdictWithoutCutoffs() policy.Verdict {
	if r.standing.Reason != policy.None {
		return r.standing
	}
	return r.wait
}

// judge holds the policy and the cutoffs, and gives each origin its ruling.
type judge struct {
	rules      *policy.Rules
	cutoffs    *cutoff.Index
	unreadable []sessions.Unreadable
	bySession  map[*resolvedSession]sessionMatches // a session is judged once, however many origins it has
}

type sessionMatches struct{ rules, cutoffs []policy.Match }

func (j *judge) rule(origin resolvedOrigin) *ruling {
	session, judged := j.bySession[origin.session]
	if !judged {
		session.rules = j.rules.CoveringSession(origin.session.Session)
		session.cutoffs = j.cutoffs.CoveringSession(origin.session.Session)
		j.bySession[origin.session] = session
	}
	matches := slices.Concat(session.rules, j.rules.CoveringRow(origin.row))
	return &ruling{
		matches:  matches,
		standing: policy.Judge(matches),
		cutoffs:  j.cutoffs.Covering(session.cutoffs, j.cutoffs.CoveringRow(origin.row)),
		wait:     j.reasonToWait(origin),
	}
}

func (j *judge) reasonToWait(origin resolvedOrigin) policy.Verdict {
	if origin.session.blocked != "" {
		return policy.Verdict{Reason: policy.Unsearchable, By: origin.session.blocked}
	}
	// Other rows matter to one that has a session, and to a message, which may answer a tool call.
	if len(origin.session.Keys) == 0 && origin.row.Dataset.Name != catalog.Messages {
		return policy.Verdict{}
	}
	for _, unreadable := range j.unreadable {
		if mayHold(unreadable.Partition, origin.row) {
			return policy.Verdict{Reason: policy.Unreadable, By: unreadable.Partition.Name}
		}
	}
	return policy.Verdict{}
}

// mayHold reports whether a partition that can't be read may hold rows of the same client as this one.
// This is the only use that is ever made of a partition's name.
func mayHold(partition *cache.Partition, row policy.Row) bool {
	if source := partition.NamedSource(); source != "" {
		return source == row.Client || source == row.Source
	}
	dataset := partition.Dataset
	if partition.Own || dataset.Attributed {
		return true
	}
	return dataset.Name == row.Dataset.Name || slices.Contains(dataset.Owners, row.Client)
}
