package recall

import (
	"context"
	"errors"
	"slices"

	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
)

// Report says how much of some sessions has left, and what a recall did about it. Its counts are over all of them.
type Report struct {
	First string `json:"session"` // that was named
	Counts
	Sessions []*Session `json:"sessions"`
	Stores   []string   `json:"blob_destinations"` // that hold rows of them, which no recall reaches
	// Relatives are those that were not named, and of which the org may have rows.
	Relatives []string `json:"sent_relatives"`
}

// Session is one session's share of a report.
type Session struct {
	ID string `json:"id"`
	Counts
	IsKnown bool `json:"known"` // a line of it has been read here
}

// Counts says what has become of some rows.
type Counts struct {
	Cached int64 `json:"cached"`
	Sent   int64 `json:"sent"` // cached rows that the org is known to have had
	// MayHaveLeft is false only if no row can have reached the org from here.
	MayHaveLeft bool  `json:"may_have_left"`
	Deleted     int64 `json:"deleted"`
	Remaining   int64 `json:"remaining"` // at the server, which other machines sent
}

func (r *Report) ids(keep func(*Session) bool) (ids []string) {
	for _, session := range r.Sessions {
		if keep(session) {
			ids = append(ids, session.ID)
		}
	}
	return ids
}

// withRelatives returns the sessions, and then those that hold their text.
func withRelatives(snap *snapshot.Snapshot, named []string) (all []string, err error) {
	isListed := map[string]bool{}
	isOpened := map[*sessions.Family]bool{}
	list := func(ids []string) {
		for _, id := range ids {
			if !isListed[id] {
				isListed[id] = true
				all = append(all, id)
			}
		}
	}
	list(named)
	for i := 0; i < len(all); i++ {
		family, err := snap.Index.Family(policy.KeyOf(all[i]))
		if err != nil {
			return named, err
		}
		if !isOpened[family] {
			isOpened[family] = true
			list(family.IDs)
			list(family.HandedTo)
		}
	}
	return all, nil
}

// Survey finds out what has left of some sessions and their relatives. There must be at least one.
func Survey(ctx context.Context, snap *snapshot.Snapshot, named []string) (*Report, error) {
	report := &Report{First: named[0], Stores: []string{}, Relatives: []string{}}
	ids, failed := withRelatives(snap, named)
	byID := map[string]*Session{}
	for _, id := range ids {
		family, err := snap.Index.Family(policy.KeyOf(id))
		failed = errors.Join(failed, err)
		byID[id] = &Session{ID: id, IsKnown: err == nil && (len(family.IDs) > 0 || len(family.Places) > 0)}
		report.Sessions = append(report.Sessions, byID[id])
	}
	// A part of the cache that can't be read costs only the counts, since the ledgers know what has left.
	accounts, _ := account.Take(ctx, snap, func(row *cache.Row) bool { return byID[row.Origin.Session] != nil })
	for _, entry := range accounts[0].Entries {
		byID[entry.Group.Session].count(entry, accounts[0].IsOrg())
	}
	for _, a := range accounts {
		if !a.IsOrg() && hasAny(snap, a, ids) {
			report.Stores = append(report.Stores, a.Name)
		}
	}
	wentToOrg := recordOfOrg(snap)
	for _, session := range report.Sessions {
		hasAgedOut := session.Cached == 0 && len(snap.History.Watermarks) > 0 // and HypAware keeps no record
		session.MayHaveLeft = session.MayHaveLeft || hasAgedOut || wentToOrg(session.ID)
		report.add(session, !slices.Contains(named, session.ID))
	}
	return report, errors.Join(failed, context.Cause(ctx))
}

func (s *Session) count(entry account.Entry, isOfOrg bool) {
	s.Cached += entry.Count()
	if isOfOrg && entry.HasLeft() {
		s.Sent += entry.Count()
		s.MayHaveLeft = true
	}
	// HypAware's watermarks pass withheld rows too, and are all that it records.
	_, cutoffs := entry.From.Covering(entry.Group)
	if cutoffs.Judge(entry.Rows.Minimum(), entry.Group.First).Reason == policy.PassedByHypAware {
		s.MayHaveLeft = true
	}
}

func (r *Report) add(session *Session, isRelative bool) {
	r.Cached += session.Cached
	r.Sent += session.Sent
	r.MayHaveLeft = r.MayHaveLeft || session.MayHaveLeft
	if isRelative && session.MayHaveLeft {
		r.Relatives = append(r.Relatives, session.ID)
	}
}

// recordOfOrg returns a test of whether an export or a replay may have sent any of a session to the org, or
// to the last one if the machine has left it. With a record that can't be read, any may have.
func recordOfOrg(snap *snapshot.Snapshot) func(session string) bool {
	org := enrol.Destination{Name: enrol.Central, URL: snap.Policy.Org.URL}
	if org.URL == "" {
		return func(string) bool { return false }
	}
	exports, cursorErr := cursor.Open(snap, org)
	replays, replaysErr := replaylog.Open(snap, org)
	return func(session string) bool {
		return cursorErr != nil || replaysErr != nil || exports.MayHaveSent(session) || replays.MayHaveSent(session)
	}
}

func hasAny(snap *snapshot.Snapshot, store *account.Account, ids []string) bool {
	exports, err := cursor.Open(snap, store.Destination)
	return err != nil || store.Count(account.Entry.HasLeft) > 0 || slices.ContainsFunc(ids, exports.MayHaveSent)
}
