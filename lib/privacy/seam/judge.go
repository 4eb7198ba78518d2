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
// This file has the verdict. It is a pure function of the row, what its session has touched, the
// policy and the cutoffs; classify.go gathers those first.
package seam

import (
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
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

	// A summary is as old as the work that it sums up.
	summaries []uint64 // the sorted identities of such rows
	began     int64    // of the oldest session that they may sum up
}

// unrestricted is shared by the origins of which no rule says anything.
var unrestricted = &ruling{}

// verdict decides whether a row may leave.
func (r *ruling) verdict(row *cache.Row, index *sessions.Index) (policy.Verdict, error) {
	if r.standing.Reason != policy.None || len(r.cutoffs) == 0 {
		return r.verdictWithoutCutoffs(), nil
	}
	date, err := index.DateOf(row)
	if err != nil {
		return policy.Verdict{}, err
	}
	if len(r.summaries) > 0 && sorted.Has(r.summaries, row.Identities()[0]) {
		date = min(date, r.began)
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
	behind     []string                             // the clients whose transcripts were read under older rules
	bySession  map[policy.SessionKey]sessionMatches // a session is judged once, however many origins it has
}

type sessionMatches struct{ rules, cutoffs []policy.Match }

// subject is all that the rules need to know of the rows of one origin.
type subject struct {
	row        policy.Row
	session    *policy.Session
	hasSession bool // and is not taken for one by itself
}

func (j *judge) rule(s subject) *ruling {
	bySession, judged := j.bySession[s.session.Keys[0]]
	if !judged {
		bySession = sessionMatches{j.rules.CoveringSession(s.session), j.cutoffs.CoveringSession(s.session)}
		j.bySession[s.session.Keys[0]] = bySession
	}
	matches := slices.Concat(bySession.rules, j.rules.CoveringRow(s.row))
	r := &ruling{
		matches:   matches,
		standing:  policy.Judge(matches),
		cutoffs:   j.cutoffs.Covering(bySession.cutoffs, j.cutoffs.CoveringRow(s.row)),
		wait:      j.reasonToWait(s),
		summaries: s.session.Summaries,
		began:     s.session.Began,
	}
	for _, source := range s.session.WithSources() {
		r.began = min(r.began, source.Began)
	}
	if len(r.matches) == 0 && len(r.cutoffs) == 0 && r.wait.Reason == policy.None {
		return unrestricted
	}
	return r
}

func (j *judge) reasonToWait(s subject) policy.Verdict {
	for _, source := range s.session.WithSources() {
		if source.Blocked != "" {
			return policy.Verdict{Reason: policy.Unsearchable, By: source.Blocked}
		}
	}
	if s.hasSession && slices.Contains(j.behind, s.row.Source) {
		return policy.Verdict{Reason: policy.ImportBehind, By: s.row.Source}
	}
	// Other rows matter to one that has a session, and to a message, which may answer a tool call.
	if !s.hasSession && s.row.Dataset.Name != catalog.Messages {
		return policy.Verdict{}
	}
	for _, unreadable := range j.unreadable {
		if mayHold(unreadable.Partition, s.row) {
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
