// Package status answers "what does my org see, and is it working?". It is offline, takes no lock,
// writes nothing, and reports what it can whatever is damaged.
package status

import (
	"time"

	"hypkit/lib/job/account"
	"hypkit/lib/job/imports"
	"hypkit/lib/job/schedule"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
)

// Report is a machine's status.
type Report struct {
	Enrolment     Enrolment          `json:"enrolment"`
	Schedule      schedule.Status    `json:"schedule"`
	ReviewUntil   *time.Time         `json:"review_until"`
	Clients       []Client           `json:"clients"`
	Unattributed  account.Counts     `json:"unattributed"` // rows that name no client
	Directories   []dirs.MarkedDir   `json:"directories"`
	LocalSessions []string           `json:"local_only_sessions"`
	SyncRepos     []string           `json:"sync_repos"`
	FolderAsk     bool               `json:"folder_ask"`
	Loosenings    []cutoff.Loosening `json:"loosenings"` // of the last week, not made with hyp-policy
	Destinations  []Destination      `json:"destinations"`
	SetAside      int64              `json:"set_aside"`
	Unnumbered    int64              `json:"unnumbered"`
	SpoolBytes    int64              `json:"spool_bytes"`
	NeverSent     []string           `json:"never_sent_datasets"`
	Notes         []string           `json:"notes"` // worth knowing, and no failure
	Damage        []string           `json:"damage"`
	Problems      []string           `json:"problems"` // all that fails a check, damage included
	// NextSteps are those of the problems that only say what is yet to be set up.
	NextSteps []string `json:"-"`
}

// Enrolment says which org, if any, and who exports to it.
type Enrolment struct {
	Enrolled bool   `json:"enrolled"`
	By       string `json:"by"`
	enrol.Org
	Name           string `json:"name"` // that the machine goes by there
	Gateway        string `json:"gateway"`
	ConfigReceived bool   `json:"config_received"`
	Exporter       string `json:"exporter"`
	AllowsRecall   bool   `json:"allows_recall"`
}

// The exporters.
const (
	Hypkit = "hyp-export"
	Daemon = "hypaware-daemon"
)

// What records a client.
const (
	ByImport   = "hyp-import"
	ByHypAware = "hypaware"
)

// Client is a configured or cached source. Its counts are for the org, or else the first destination.
type Client struct {
	Source     string          `json:"source"`
	State      string          `json:"state"`
	Inert      bool            `json:"inert_entry"`
	RecordedBy string          `json:"recorded_by"` // "" if nothing does
	Import     *imports.Report `json:"import,omitempty"`
	account.Counts
}

// Destination is a destination's backlog and health.
type Destination struct {
	enrol.Destination
	Pending           int64      `json:"pending"`
	WaitingSince      *time.Time `json:"waiting_since"` // of the pending rows that are old enough
	TooNew            int64      `json:"too_new"`       // of the pending rows, those that --min-age holds
	FirstOfAge        *time.Time `json:"first_of_age"`  // when the first of those may leave
	LastOfAge         *time.Time `json:"last_of_age"`
	SetAside          int64      `json:"set_aside"`
	LastRun           *time.Time `json:"last_run"`
	LastFailed        bool       `json:"last_run_failed"`
	LastSuccess       *time.Time `json:"last_success"`
	LastError         string     `json:"last_error"`
	LastErrorAt       *time.Time `json:"last_error_at"`
	CredentialRefused bool       `json:"credential_refused"`
	NotBefore         *time.Time `json:"not_before"`
}
