package status

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/health"
	"hypkit/lib/format/timetext"
	"hypkit/lib/job/account"
	"hypkit/lib/job/imports"
	"hypkit/lib/job/schedule"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Collect makes the report. A backlog or a spool is a problem once it has waited for staleAfter.
func Collect(ctx context.Context, state statefile.Dir, staleAfter time.Duration) *Report {
	snap, accounts, unreadable := account.Inspect(ctx, state, nil)
	r := describePolicy(snap)
	r.Directories = accounts[0].Disk.Marked()
	identity, identityErr := snap.Machine.Identity()
	r.Enrolment.Gateway = identity.Gateway()
	r.addSchedule(ctx, state)
	imported, importsErr := imports.Load(state)
	r.addClients(snap, accounts[0], imported)
	for _, a := range accounts {
		if a.Name != "" {
			unreadable = errors.Join(unreadable, r.addDestination(ctx, snap, a))
		}
	}
	r.addDamage(errors.Join(snap.Damage, seam.Verify(snap), unreadable, identityErr, importsErr))
	r.check(snap, imported, staleAfter)
	return r
}

func describePolicy(snap *snapshot.Snapshot) *Report {
	machine, history := snap.Machine, snap.History
	r := &Report{
		Enrolment: Enrolment{
			Enrolled: machine.By != "", By: machine.By, Org: machine.Org, Name: machine.Name,
			ConfigReceived: machine.Answered, Exporter: Hypkit, AllowsRecall: machine.AllowsRecall(),
		},
		ReviewUntil:   snap.ReviewEnds(),
		LocalSessions: append([]string{}, sorted.Union(snap.Policy.Sessions, snap.Policy.Recalled)...),
		SyncRepos:     snap.Policy.Repos,
		FolderAsk:     snap.Policy.FolderAsk,
		Loosenings:    append([]cutoff.Loosening{}, history.RecentOutsideLoosenings()...),
		SpoolBytes:    snap.Listing.SpoolBytes,
		NeverSent:     append([]string{}, snap.Listing.NeverSent...),
		Clients:       []Client{}, Destinations: []Destination{},
		Notes: []string{}, Damage: []string{}, Problems: []string{},
	}
	if machine.DaemonRuns() {
		r.Enrolment.Exporter = Daemon
	}
	if note := machine.HypAwareNote(); note != "" {
		r.Notes = append(r.Notes, note)
	}
	for _, notice := range snap.Notices {
		if !slices.ContainsFunc(r.Loosenings, func(l cutoff.Loosening) bool { return l.Text == notice.Text }) {
			r.Notes = append(r.Notes, notice.Text)
		}
	}
	return r
}

func (r *Report) addSchedule(ctx context.Context, state statefile.Dir) {
	var err error
	r.Schedule, err = schedule.Installed(ctx, state)
	if err != nil {
		r.Notes = append(r.Notes, "It isn't known whether a schedule is installed: "+fault.Headline(err))
	}
}

// addDamage gives each damaged file a line, with its next step.
func (r *Report) addDamage(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			r.addDamage(part)
		}
		return
	}
	for _, message := range fault.Messages(err) {
		text := strings.Join(append([]string{message + "."}, fault.Hints(err)...), " ")
		if !slices.Contains(r.Damage, text) {
			r.Damage = append(r.Damage, text)
		}
	}
}

func (r *Report) addClients(snap *snapshot.Snapshot, first *account.Account, imported []imports.Status) {
	clients := snap.Clients
	sources := clients.Present
	counts := map[string]*account.Counts{"": &r.Unattributed}
	for _, entry := range first.Entries {
		if counts[entry.Source()] == nil {
			counts[entry.Source()] = &account.Counts{}
			sources = append(sources, entry.Source())
		}
		counts[entry.Source()].Add(entry)
		if entry.State == cursor.Unnumbered {
			r.Unnumbered += entry.Count()
		}
	}
	for _, source := range sorted.Union(sources) {
		client := Client{Source: source, RecordedBy: recorderOf(snap.Machine, clients.Imported, source)}
		client.State, client.Inert = clients.State(source)
		if counts[source] != nil {
			client.Counts = *counts[source]
		}
		for _, status := range imported {
			if status.ID == source {
				client.Import = &status.Report
			}
		}
		r.Clients = append(r.Clients, client)
	}
}

func (r *Report) addDestination(ctx context.Context, snap *snapshot.Snapshot, a *account.Account) error {
	record := health.Read(snap.State, snap.Key(a.Destination))
	d := Destination{
		Destination:       a.Destination,
		Pending:           a.Count(func(e account.Entry) bool { return e.State == cursor.Pending }),
		SetAside:          a.Count(func(e account.Entry) bool { return e.State == cursor.SetAside }),
		LastRun:           orNil(record.LastRun),
		LastFailed:        record.Failed,
		LastSuccess:       orNil(record.LastSuccess),
		LastError:         record.LastError,
		LastErrorAt:       orNil(record.LastErrorAt),
		CredentialRefused: record.CredentialRefused,
	}
	if record.NotBefore.After(time.Now()) {
		d.NotBefore = &record.NotBefore
	}
	minAge := record.MinAge
	if r.Schedule.Installed && !r.Schedule.OtherState {
		minAge, _ = timetext.ParseWait(r.Schedule.MinAge) // 0 for none
	}
	err := d.describeBacklog(ctx, snap, a, minAge)
	r.Destinations = append(r.Destinations, d)
	r.SetAside += d.SetAside
	return err
}

func orNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// recorderOf returns what puts a client's new rows into the cache, or "".
func recorderOf(machine *enrol.Machine, imported []string, client string) string {
	switch {
	case sorted.Has(imported, client):
		return ByImport
	case sorted.Has(machine.Captured, client), machine.By == enrol.ByHypAware && sorted.Has(machine.Managed(), client):
		return ByHypAware
	}
	return ""
}
