// Package status answers "what does my org see, and is it working?". It is offline, takes no lock,
// writes nothing, and reports what it can whatever is damaged.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Report is a machine's status.
type Report struct {
	Enrolment    Enrolment        `json:"enrolment"`
	ReviewUntil  *time.Time       `json:"review_until"`
	Clients      []Client         `json:"clients"`
	Unattributed Counts           `json:"unattributed"` // rows that name no client
	Directories  []seam.MarkedDir `json:"directories"`
	SyncRepos    []string         `json:"sync_repos"`
	Destinations []Destination    `json:"destinations"`
	SetAside     int64            `json:"set_aside"`
	Unnumbered   int64            `json:"unnumbered"`
	SpoolBytes   int64            `json:"spool_bytes"`
	NeverSent    []string         `json:"never_sent_datasets"`
	Damage       []string         `json:"damage"`
	Problems     []string         `json:"problems"` // all that fails a check, damage included
}

// Enrolment says which org, if any, and who exports to it.
type Enrolment struct {
	Enrolled bool   `json:"enrolled"`
	By       string `json:"by"`
	enrol.Org
	ConfigReceived bool   `json:"config_received"`
	Exporter       string `json:"exporter"`
}

// The exporters.
const (
	Hypkit = "hyp-export"
	Daemon = "hypaware-daemon"
)

// Counts are rows as the first account of a census has them.
type Counts struct {
	Cached   int64 `json:"cached"`
	Sent     int64 `json:"sent"`
	Pending  int64 `json:"pending"`
	Withheld int64 `json:"withheld"`
}

// Client is a configured or cached source.
type Client struct {
	Source string `json:"source"`
	State  string `json:"state"`
	Inert  bool   `json:"inert_entry"`
	Counts
}

// Destination is a destination's backlog and health.
type Destination struct {
	enrol.Destination
	Pending     int64      `json:"pending"`
	SetAside    int64      `json:"set_aside"`
	LastRun     *time.Time `json:"last_run"`
	LastFailed  bool       `json:"last_run_failed"`
	LastSuccess *time.Time `json:"last_success"`
	LastError   string     `json:"last_error"`
	LastErrorAt *time.Time `json:"last_error_at"`
	NotBefore   *time.Time `json:"not_before"`
}

// Collect makes the report. A backlog is a problem once there has been no success for staleAfter.
func Collect(ctx context.Context, view *seam.View, staleAfter time.Duration) *Report {
	accounts, err := Census(ctx, view, nil)
	machine := view.Machine
	r := &Report{
		Enrolment:   Enrolment{machine.By != "", machine.By, machine.Org, machine.Answered, Hypkit},
		ReviewUntil: view.ReviewEnds(), Directories: view.MarkedDirs(), SyncRepos: machine.SyncRepos(),
		SpoolBytes: view.Listing.SpoolBytes, NeverSent: append([]string{}, view.Listing.NeverSent...),
		Clients: []Client{}, Destinations: []Destination{}, Damage: []string{},
	}
	if machine.DaemonRuns() {
		r.Enrolment.Exporter = Daemon
	}
	if machine.URL != "" {
		_, identityErr := machine.Identity()
		err = errors.Join(err, identityErr)
	}
	r.addDamage(errors.Join(view.Damage, view.Verify(), err))
	r.Problems = slices.Clone(r.Damage)
	r.addClients(view, accounts[0])
	for _, account := range accounts {
		if account.Name != "" {
			r.addDestination(account, ledger.ReadOutcome(view.State, view.Key(account.Destination)), staleAfter)
		}
	}
	return r
}

func (r *Report) addDamage(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			r.addDamage(part)
		}
	} else if err != nil {
		if text := strings.ReplaceAll(err.Error(), "\n", ". "); !slices.Contains(r.Damage, text) {
			r.Damage = append(r.Damage, text)
		}
	}
}

func (r *Report) addClients(view *seam.View, account *Account) {
	counts, sources := map[string]*Counts{"": &r.Unattributed}, slices.Concat(view.Configured(), view.Stored)
	for _, tally := range account.Tallies {
		dataset, _ := catalog.Lookup(tally.Dataset)
		if sources = append(sources, seam.Answerable(dataset, tally.Source)...); counts[tally.Source] == nil {
			counts[tally.Source] = &Counts{}
		}
		c := counts[tally.Source]
		switch c.Cached += tally.Rows; tally.Fate {
		case cursor.Sent, cursor.Replayed, cursor.Inherited:
			c.Sent += tally.Rows
		case cursor.Pending:
			c.Pending += tally.Rows
		case cursor.Withheld:
			c.Withheld += tally.Rows
		case cursor.Unnumbered:
			r.Unnumbered += tally.Rows
		}
	}
	for _, source := range policy.SortedSet(sources) {
		client := Client{Source: source}
		if client.State, client.Inert = view.ClientState(source); counts[source] != nil {
			client.Counts = *counts[source]
		}
		r.Clients = append(r.Clients, client)
	}
}

func (r *Report) addDestination(account *Account, outcome *ledger.Outcome, staleAfter time.Duration) {
	d := Destination{
		Destination: account.Destination,
		Pending:     account.Count(func(t Tally) bool { return t.Fate == cursor.Pending }),
		SetAside:    account.Count(func(t Tally) bool { return t.Fate == cursor.SetAside }),
		LastRun:     orNil(outcome.LastRun), LastFailed: outcome.Failed, LastSuccess: orNil(outcome.LastSuccess),
		LastError: outcome.LastError, LastErrorAt: orNil(outcome.LastErrorAt),
	}
	if outcome.NotBefore.After(time.Now()) {
		d.NotBefore = &outcome.NotBefore
	}
	r.Destinations, r.SetAside = append(r.Destinations, d), r.SetAside+d.SetAside
	problem := func(format string, args ...any) {
		r.Problems = append(r.Problems, d.Name+": "+fmt.Sprintf(format, args...))
	}
	if d.LastFailed {
		problem("the last run failed: %s", d.LastError)
	}
	if d.SetAside > 0 {
		problem("rows set aside because it refuses them: %d. `hyp-export --retry` tries them again.", d.SetAside)
	}
	// A backlog is expected in the review window, and the daemon's runs are not ours to see.
	if d.Pending > 0 && time.Since(outcome.LastSuccess) > staleAfter && r.ReviewUntil == nil && r.Enrolment.Exporter == Hypkit {
		problem("rows are pending and no export has succeeded lately. Is `hyp-export` scheduled?")
	}
}

func orNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
