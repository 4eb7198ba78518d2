// Package replay sends history that no export will, after a preview and with consent. It moves no
// cursor, and none decides what it sends. It relies on the destination to drop rows that it already has.
package replay

import (
	"context"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/shell"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/job/filter"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Request describes a replay.
type Request struct {
	State  statefile.Dir
	Client string // as the user typed it
	All    bool
	Filter filter.Filter // whose Session may be a prefix
	To     string
	CAFile string
	// PreviewOnly lets there be no destination. A new org is then assumed.
	PreviewOnly bool
	Notify      snapshot.Notify
	Progress    func(rows, of int64)
}

// Report says what a replay would send or, once it has run, what landed.
type Report struct {
	journal.Totals
	DryRun     bool               `json:"dry_run"`
	Dataset    string             `json:"dataset"`
	Client     *string            `json:"client"` // nil for --all
	First      *time.Time         `json:"first"`
	Last       *time.Time         `json:"last"`
	Projects   []seam.ProjectRows `json:"projects"`
	WithheldBy seam.Reasons       `json:"withheld_by"`
	Previewed  int64              `json:"previewed"`
	// NeverSent are those of the rows that no export or replay is known to have delivered.
	NeverSent         int64          `json:"never_sent"`
	NeverSentSessions []SessionShare `json:"never_sent_sessions"` // the one with the most first
	// AlreadySent landed in an attempt that failed, and are skipped. ReplayedBefore were delivered by an
	// earlier replay that finished, and go again.
	AlreadySent    int64         `json:"already_sent"`
	ReplayedBefore int64         `json:"replayed_before"`
	Unattributed   int64         `json:"unattributed"` // left out of --all
	Skipped        []string      `json:"skipped_clients"`
	Destinations   []Destination `json:"destinations"`
	ReviewUntil    *time.Time    `json:"review_until"`
}

// SessionShare counts some rows of one session.
type SessionShare struct {
	ID   string `json:"id"`
	Dir  string `json:"dir"` // of the first of them
	Rows int64  `json:"rows"`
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

	previewed    *snapshot.Snapshot
	link         *ship.OrgLink
	replayer     sink.Replayer
	destinations []Destination
	agreed       map[string]*roaring64.Bitmap // the rows of the preview, by partition
	wanted       map[string]*roaring64.Bitmap // those, and the ones that it skips as already sent
}

// Prepare checks the request against the policy, offline and read-only.
func Prepare(ctx context.Context, request Request) (*Replay, error) {
	snap, err := snapshot.Open(ctx, request.State, snapshot.Previewing, request.Notify)
	if err != nil {
		return nil, err
	}
	r := &Replay{Request: request, previewed: snap}
	if !r.All {
		r.Client, err = snap.Clients.Resolve(r.Client)
		if err != nil {
			return nil, err
		}
	}
	if err := r.refuseLocalClient(snap); err != nil {
		return nil, err
	}
	if r.Filter.Session != "" {
		r.Filter.Session, err = filter.FindSession(ctx, snap, r.Filter.Session)
		if err != nil {
			return nil, err
		}
	}
	return r, r.connect()
}

func (r *Replay) refuseLocalClient(snap *snapshot.Snapshot) error {
	if r.All || !sorted.Has(snap.Policy.Clients, r.Client) {
		return nil
	}
	err := fault.New(fault.LocalOnly, "%s is local-only, so its history can't be replayed", r.Client)
	return fault.WithHint(err, "Run `hyp-policy client %s sync` first.", shell.Quote(r.Client))
}

// RefuseInReview returns a refusal while the review window is open.
func (r *Replay) RefuseInReview() error { return r.previewed.RefuseInReview() }

// connect finds the destination that can replay. Only the org's server drops rows that it already has.
func (r *Replay) connect() error {
	selectDestinations := r.previewed.Machine.Select
	if r.PreviewOnly {
		selectDestinations = r.previewed.Machine.Preview
	}
	destinations, err := selectDestinations(r.To)
	if err != nil {
		return err
	}
	var unable []string
	for _, destination := range destinations {
		r.destinations = append(r.destinations, Destination{destination, destination.IsOrg()})
		if destination.IsOrg() {
			r.link = ship.NewOrgLink(r.previewed, r.CAFile)
			r.replayer = r.link.Client
		} else {
			unable = append(unable, destination.Name)
		}
	}
	why := strings.Join(unable, ", ") + " can't replay: a directory or S3 would keep rows twice"
	if r.link == nil {
		return fault.WithHint(fault.New(fault.NoDestination, "%s", why), "Only the org's server takes a replay.")
	}
	if len(unable) > 0 {
		r.note("Destination " + why + ".")
	}
	return nil
}

func (r *Replay) note(text string) { r.Notify([]policy.Notice{{Text: text}}) }

// covers reports whether the replay is about a group's client.
func (r *Replay) covers(group *seam.Group) bool {
	if r.All {
		return group.Source != ""
	}
	return group.Source == r.Client
}

// classify fails if any partition does, since a count would then be wrong.
func (r *Replay) classify(ctx context.Context, snap *snapshot.Snapshot, disk *dirs.Resolver) (
	[]*seam.Classification, error,
) {
	query := seam.Query{Purpose: seam.ForReplay, Disk: disk, Pick: r.Filter.Pick(snap)}
	for _, partition := range snap.Listing.Partitions {
		if partition.Dataset.Name == catalog.Messages {
			query.Partitions = append(query.Partitions, partition)
		}
	}
	return seam.Classify(ctx, snap, query)
}

func (r *Replay) eligible(rows *seam.Classification) *roaring64.Bitmap {
	return rows.Rows(func(group *seam.Group) bool { return r.covers(group) && seam.ForReplay.Admits(group.Verdict) })
}
