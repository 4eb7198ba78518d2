package export

import (
	"fmt"
	"time"

	"hypkit/lib/base/journal"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

// Report says what a tick sent, or would send. Its totals are over all destinations.
type Report struct {
	journal.Totals
	DryRun       bool       `json:"dry_run"`
	Destinations []Part     `json:"destinations"`
	ReviewUntil  *time.Time `json:"review_until"`
	LocalClients []string   `json:"local_only_clients"`
	LocalDirs    []string   `json:"local_only_directories"`
	NeverSent    []string   `json:"never_sent_datasets"`
}

// Part is one destination's share of a report.
type Part struct {
	enrol.Destination
	journal.Totals
	WithheldBy seam.Reasons `json:"withheld_by"`
	Pending    int64        `json:"pending"`    // after the tick
	Unnumbered int64        `json:"unnumbered"` // rows found that only a replay can send
	Inherited  int64        `json:"passed_by_hypaware"`
	Error      string       `json:"error,omitempty"`
}

// NewReport returns the report of a tick that did nothing.
func NewReport() *Report {
	return &Report{Totals: journal.NewTotals(), Destinations: []Part{}, LocalClients: []string{}, LocalDirs: []string{}, NeverSent: []string{}}
}

func newPart(destination enrol.Destination) Part {
	return Part{Destination: destination, Totals: journal.NewTotals(), WithheldBy: seam.Reasons{}}
}

func (r *Report) describe(view *seam.View) {
	r.ReviewUntil = view.ReviewEnds()
	r.LocalClients = append(r.LocalClients, view.Clients...)
	r.NeverSent = append(r.NeverSent, view.Listing.NeverSent...)
	r.LocalDirs = view.LocalDirs()
}

// add returns the destination's error with its name.
func (r *Report) add(part Part, err error) error {
	if r.Add(part.Totals); err != nil {
		part.Error, err = err.Error(), fmt.Errorf("%s: %w", part.Name, err)
	}
	r.Destinations = append(r.Destinations, part)
	return err
}
