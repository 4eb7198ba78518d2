// Package replay sends history that an export has passed over, after a preview and with consent.
// It neither reads nor moves a cursor, and relies on the destination to drop rows that it already has.
package replay

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Request describes a replay.
type Request struct {
	State    statefile.Dir
	Client   string // as the user typed it
	All      bool
	To       string
	CAFile   string
	Notify   func(notes []string)
	Progress func(rows, of int64)
}

// Report says what a replay would send or, once it has run, what landed.
type Report struct {
	journal.Totals
	DryRun       bool          `json:"dry_run"`
	Dataset      string        `json:"dataset"`
	Client       *string       `json:"client"` // nil for --all
	First        *time.Time    `json:"first"`
	Last         *time.Time    `json:"last"`
	WithheldBy   seam.Reasons  `json:"withheld_by"`
	Previewed    int64         `json:"previewed"`
	AlreadySent  int64         `json:"already_sent"` // by an attempt that failed
	Unattributed int64         `json:"unattributed"` // left out of --all
	Skipped      []string      `json:"skipped_clients"`
	Destinations []Destination `json:"destinations"`
	ReviewUntil  *time.Time    `json:"review_until"`
}

// Destination says whether a destination takes part.
type Destination struct {
	enrol.Destination
	CanReplay bool `json:"can_replay"`
}

// Replay is a preview, and the one way to send it.
type Replay struct {
	Request
	Report Report

	view     *seam.View
	link     *ship.Link
	replayer sink.Replayer
	agreed   map[string]agreed // by partition
}

// agreed is the rows of a preview, and the witnesses of their numbers.
type agreed struct {
	rows      *roaring64.Bitmap
	witnesses cache.Witnesses
}

// Prepare checks the request against the policy, offline and read-only.
func Prepare(ctx context.Context, request Request) (r *Replay, err error) {
	r = &Replay{Request: request, agreed: map[string]agreed{}}
	if r.view, err = seam.Open(ctx, request.State, seam.Reading); err != nil {
		return nil, err
	}
	r.Report = Report{
		Totals: journal.NewTotals(), DryRun: true, Dataset: catalog.Messages, ReviewUntil: r.view.ReviewEnds(),
		WithheldBy: seam.Reasons{}, Skipped: []string{},
	}
	if r.Notify(r.view.Notes); r.All {
		r.Report.Skipped = append(r.Report.Skipped, r.view.Clients...)
	} else if r.Client, err = r.view.Client(ctx, r.Client); err != nil {
		return nil, err
	} else {
		r.Report.Client = &r.Client
	}
	if err := r.allowed(); err != nil {
		return nil, err
	}
	return r, r.connect()
}

func (r *Replay) allowed() error {
	if !r.All && slices.Contains(r.view.Clients, r.Client) {
		return fault.New(fault.Declined, "%s is local-only, so its history can't be replayed\nRun `hyp-policy client %[1]s sync` first.", r.Client)
	}
	return nil
}

// Reviewing is a refusal while the review window is open.
func (r *Replay) Reviewing() error { return r.view.Reviewing() }

func (r *Replay) connect() error {
	destinations, err := r.view.Machine.Select(r.To)
	if err != nil {
		return err
	}
	var unable []string
	for _, destination := range destinations {
		link := ship.Connect(r.view, destination, r.CAFile)
		replayer, can := link.Sink.(sink.Replayer)
		if r.Report.Destinations = append(r.Report.Destinations, Destination{destination, can}); can {
			r.link, r.replayer = link, replayer
		} else {
			unable = append(unable, destination.Name)
		}
	}
	why := strings.Join(unable, ", ") + " can't replay: a blob store would keep rows twice"
	if r.link == nil {
		return errors.New(why + "\nOnly the org's server takes a replay.")
	} else if len(unable) > 0 {
		r.Notify([]string{"Destination " + why + "."})
	}
	return nil
}

// progressPath is a ledger of this replay's own, which lasts until the replay has succeeded.
func (r *Replay) progressPath() string {
	return filepath.Join(ledger.ReplayDir(r.State), fmt.Sprintf("%s-progress-%016x.json", r.link.Key, xxh3.HashString(r.Client)))
}

func (r *Replay) covers(class seam.Class) bool {
	return class.Source == r.Client && !r.All || r.All && class.Source != ""
}

// survey fails if any partition does, since a count would then be wrong.
func (r *Replay) survey(ctx context.Context, watch func(partition string) cache.Witnesses) (surveys []*seam.Survey, err error) {
	for _, partition := range r.view.Listing.Partitions {
		if partition.Dataset.Name == catalog.Messages {
			survey, err := r.view.Survey(ctx, partition, seam.Query{Audience: seam.Replay, Sending: true, Watch: watch(partition.Name)})
			if err != nil {
				return nil, partition.Failed(err)
			}
			surveys = append(surveys, survey)
		}
	}
	return surveys, nil
}

func (r *Replay) eligible(survey *seam.Survey) *roaring64.Bitmap {
	return survey.Rows(func(class seam.Class) bool { return r.covers(class) && class.Rule == policy.None })
}
