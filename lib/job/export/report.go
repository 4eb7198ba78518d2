package export

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/sorted"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Report says what a tick sent, or would send. Its totals are over all destinations.
type Report struct {
	journal.Totals
	DryRun        bool       `json:"dry_run"`
	Destinations  []Part     `json:"destinations"`
	ReviewUntil   *time.Time `json:"review_until"`
	LocalClients  []string   `json:"local_only_clients"`
	LocalDirs     []string   `json:"local_only_directories"`
	LocalSessions []string   `json:"local_only_sessions"`
	NeverSent     []string   `json:"never_sent_datasets"`
}

// Part is one destination's share of a report.
type Part struct {
	enrol.Destination
	journal.Totals
	WithheldBy seam.Reasons       `json:"withheld_by"`
	Pending    int64              `json:"pending"`    // after the tick
	Resent     int64              `json:"resent"`     // of the rows, those that a restored server had lost
	TooNew     int64              `json:"too_new"`    // of the pending ones, those left by --min-age
	Unnumbered int64              `json:"unnumbered"` // rows found that only a replay can send
	Passed     int64              `json:"passed_by_hypaware"`
	Projects   []seam.ProjectRows `json:"projects,omitempty"` // of a plan
	Error      string             `json:"error,omitempty"`

	waiting   int64
	localDirs []string // with those that were found while its rows were judged
}

// NewReport returns the report of a tick that did nothing.
func NewReport() *Report {
	return &Report{
		Totals: journal.NewTotals(), Destinations: []Part{},
		LocalClients: []string{}, LocalDirs: []string{}, LocalSessions: []string{}, NeverSent: []string{},
	}
}

func newPart(destination enrol.Destination) Part {
	return Part{Destination: destination, Totals: journal.NewTotals(), WithheldBy: seam.Reasons{}}
}

func (p *Part) addBacklog(backlog *cursor.Backlog) {
	p.Withheld = backlog.Withheld.Total()
	p.WithheldBy = append(p.WithheldBy, backlog.Withheld...)
	p.Unnumbered = backlog.Unnumbered
	p.TooNew = backlog.Young
	p.Passed = backlog.Passed
	p.localDirs = backlog.Disk.LocalDirs()
	p.waiting = backlog.Waiting.Total()
}

func (r *Report) describe(snap *snapshot.Snapshot) {
	settings := snap.Policy
	r.ReviewUntil = snap.ReviewEnds()
	r.LocalClients = append(r.LocalClients, settings.Clients...)
	r.LocalSessions = append(r.LocalSessions, sorted.Union(settings.Sessions, settings.Recalled)...)
	r.LocalDirs = append(r.LocalDirs, snap.NewResolver().LocalDirs()...)
	for _, part := range r.Destinations {
		r.LocalDirs = append([]string{}, sorted.Union(r.LocalDirs, part.localDirs)...)
	}
	r.NeverSent = append(r.NeverSent, snap.Listing.NeverSent...)
}

// add returns the destination's error with its name.
func (r *Report) add(part Part, err error) error {
	r.Add(part.Totals)
	if err != nil {
		part.Error = strings.Join(fault.Messages(err), "\n")
		err = fmt.Errorf("%s: %w", part.Name, err)
	}
	r.Destinations = append(r.Destinations, part)
	return err
}

// isDrained reports whether every destination has had all that it is to get.
func (r *Report) isDrained() bool {
	return !slices.ContainsFunc(r.Destinations, func(part Part) bool {
		return part.Pending+part.waiting > 0 || part.Error != "" && part.SetAside == 0
	})
}
