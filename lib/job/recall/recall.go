// Package recall takes one session back: it keeps it local for good, and asks the org's server to delete it.
package recall

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/job/account"
	"hypkit/lib/job/filter"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Report says how much of a session has left, and what a recall did about it.
type Report struct {
	Session string `json:"session"`
	Cached  int64  `json:"cached"`
	Sent    int64  `json:"sent"` // cached rows that the org is known to have had
	// MayHaveLeft is false only if no row of the session can have reached the org. The server is then
	// told nothing, since even a session's id would say what the machine keeps local.
	MayHaveLeft bool     `json:"may_have_left"`
	Deleted     int64    `json:"deleted"`
	Stores      []string `json:"blob_destinations"` // that hold rows of it, which no recall reaches
	// Relatives are its forks, subagents and parents of which the org has rows. Those may hold its text too.
	Relatives []string `json:"sent_relatives"`

	gateways []string // by which it may have left, with "" for one unknown
}

// Survey finds out what has left of a session. isKnown is false for an id of which the machine has no trace.
func Survey(ctx context.Context, snap *snapshot.Snapshot, session string, isKnown bool) (*Report, error) {
	accounts, failed := account.Take(ctx, snap, filter.Filter{Session: session}.Pick(snap))
	report := &Report{Session: session, Cached: accounts[0].Count(account.Every), Stores: []string{}}
	for _, a := range accounts {
		c, err := cursor.Open(snap, a.Destination)
		if err != nil {
			return nil, err
		}
		gateways := c.GatewaysOf(session)
		sent := a.Count(account.Entry.HasLeft)
		if a.IsOrg() {
			replays, err := replaylog.Open(snap, a.Destination)
			failed = errors.Join(failed, err)
			report.Sent = sent
			report.gateways = append(gateways, replays.GatewaysOf(session)...)
			report.MayHaveLeft = sent > 0 || len(report.gateways) > 0 || !isKnown || mayHypAwareHaveSent(snap, a)
		} else if sent > 0 || len(gateways) > 0 {
			report.Stores = append(report.Stores, a.Name)
		}
	}
	if snap.Machine.URL == "" {
		report.MayHaveLeft = snap.Policy.Org.URL != "" && wentToFormerOrg(snap, session)
	}
	var err error
	report.Relatives, err = sentRelatives(ctx, snap, session)
	return report, errors.Join(failed, err)
}

// sentRelatives leaves out those that have been recalled themselves.
func sentRelatives(ctx context.Context, snap *snapshot.Snapshot, session string) ([]string, error) {
	family, err := snap.Index.Family(policy.KeyOf(session))
	if err != nil || len(family.Keys) == 1 {
		return []string{}, err
	}
	keys := sorted.Union(family.Keys)
	isRelative := func(row *cache.Row) bool { return sorted.Has(keys, policy.KeyOf(row.Origin.Session)) }
	accounts, err := account.Take(ctx, snap, isRelative)
	var sent []string
	for _, entry := range accounts[0].Entries {
		if accounts[0].IsOrg() && entry.HasLeft() {
			sent = append(sent, entry.Group.Session)
		}
	}
	known := append([]string{session}, snap.Policy.Recalled...)
	return append([]string{}, sorted.Without(sent, known)...), err
}

// mayHypAwareHaveSent goes by its watermarks, which pass withheld rows too, and which are all that it records.
func mayHypAwareHaveSent(snap *snapshot.Snapshot, a *account.Account) bool {
	if len(snap.History.Watermarks) > 0 && len(a.Entries) == 0 {
		return true // its rows have aged out
	}
	return slices.ContainsFunc(a.Entries, func(entry account.Entry) bool {
		_, cutoffs := entry.From.Covering(entry.Group)
		return cutoffs.Judge(entry.Rows.Minimum(), entry.Group.First).Reason == policy.PassedByHypAware
	})
}

func wentToFormerOrg(snap *snapshot.Snapshot, session string) bool {
	former := enrol.Destination{Name: enrol.Central, URL: snap.Policy.Org.URL}
	c, cursorErr := cursor.Open(snap, former)
	replays, replaysErr := replaylog.Open(snap, former)
	return cursorErr != nil || replaysErr != nil || len(c.GatewaysOf(session))+len(replays.GatewaysOf(session)) > 0
}

// Request describes a recall.
type Request struct {
	State   statefile.Dir
	Session string
	IsKnown bool
	CAFile  string
	Notify  snapshot.Notify
}

// Run marks the session, and then asks the server. The session stays local whatever the server says.
func Run(ctx context.Context, request Request) (*Report, error) {
	snap, err := snapshot.Edit(ctx, request.State, false, request.Notify, func(editor *snapshot.Editor) error {
		editor.Recall(request.Session)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Only now, so that it knows of any batch that was begun before the mark.
	report, err := Survey(ctx, snap, request.Session, request.IsKnown)
	if report == nil {
		report = &Report{Session: request.Session, Stores: []string{}, Relatives: []string{}}
	}
	report.MayHaveLeft = report.MayHaveLeft || err != nil && snap.Machine.URL != ""
	if !report.MayHaveLeft {
		return report, nil
	}
	return report, purge(ctx, snap, request, report)
}

func purge(ctx context.Context, snap *snapshot.Snapshot, request Request, report *Report) (err error) {
	const askAdmin = "The session stays local. Ask your org's admin to delete it, and give them its id: %s."
	if snap.Machine.URL == "" {
		err := fault.New(fault.NoDestination, "this machine has left the org to which it sent the session")
		return fault.WithHint(err, askAdmin, request.Session)
	}
	link := ship.NewOrgLink(snap, request.CAFile)
	defer link.Close()
	purged, err := link.Client.Purge(ctx, request.Session)
	report.Deleted = purged.Deleted
	if errors.Is(err, central.ErrNoRecall) {
		return fault.WithHint(fault.New(fault.RecallRefused, "%w", err), askAdmin, request.Session)
	}
	if err != nil {
		return fault.WithHint(err, "The session stays local. Run this again to have the server delete it.")
	}
	change := fmt.Sprintf("the org deleted %d rows of session %s", report.Deleted, request.Session)
	if err := journal.Append(ctx, request.State, journal.Changes(change)...); err != nil {
		return err
	}
	if report.wasSentByAnother(link.Client.Identity().Gateway()) {
		err := fault.New(fault.RecallRefused,
			"an earlier gateway of this machine sent some of the session, and the server deletes only this one's rows")
		return fault.WithHint(err, askAdmin, request.Session)
	}
	return nil
}

func (r *Report) wasSentByAnother(gateway string) bool {
	if slices.ContainsFunc(r.gateways, func(other string) bool { return other != "" && other != gateway }) {
		return true
	}
	// Where the gateway wasn't recorded, the count tells.
	isUnrecorded := len(r.gateways) == 0 || slices.Contains(r.gateways, "")
	return isUnrecorded && r.Deleted < r.Sent
}
