// Package transcript imports the agents' own transcript files into the cache, as rows of
// ai_gateway_messages. docs/import.md says what a user can rely on.
//
// A run lists the files and picks those that changed (plan.go). It reads them in parallel, each from
// its bookmark, through its client's agents.Source. Policy is told of all that they hold (notes.go), and
// the messages that are final and wanted become rows (record.go, row.go). A round then commits, in this
// order (round.go):
//
//  1. what policy must know of every line read, recorded or not
//  2. the rows, as one segment
//  3. the offsets
//
// A kill between two steps only makes the next run read some lines again, and their rows are dropped
// by part_id. Offsets save time; it is the ids that keep a row from being recorded twice.
package transcript

import (
	"context"
	"errors"
	"slices"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/sessions"
)

// Policy is what an import needs of capture.Policy.
type Policy interface {
	Ignores(cwd string) bool
	IgnoresSession(session string) (bool, error)
	Repository(cwd string) (root, origin string)
	Blocked(cwd string) string
	HasDestination() bool
	AnyNewMayLeave(ctx context.Context, origins []cache.Origin) (bool, error)
	IsOrgManaged(client string) bool
	OpenReviewWindow(ctx context.Context) (time.Time, error)
	Commit(ctx context.Context, notes *sessions.Notes, publish func() error) error
}

// Importer imports into one state directory.
type Importer struct {
	State  statefile.Dir
	DryRun bool // count, and change nothing
	// Policy opens the policy, once. A run that finds nothing new never calls it.
	Policy func() (Policy, error)
	// Progress, if set, is called from any goroutine.
	Progress func(filesRead, files int)

	// RoundSize, if set, is how many rows to commit at a time.
	RoundSize int64
}

// Result says what a run did.
type Result struct {
	Clients     []*ClientResult `json:"clients"`
	Rows        int64           `json:"rows"`
	ReviewUntil *time.Time      `json:"review_until"` // if this run opened the review window
	NeedsReview bool            `json:"needs_review"` // it opened the window, or would have but for a dry run
	// FoundOldHistory says that the cause is not an add, but sessions that came back, as from a backup.
	FoundOldHistory bool     `json:"found_old_history"`
	DryRun          bool     `json:"dry_run"`
	Warnings        []string `json:"-"` // trouble that cost no row
}

// ClientResult says what a run did for one client.
type ClientResult struct {
	ID string `json:"id"`
	Counts
	DamagedFiles []string             `json:"damaged_files"`
	Unreadable   []agents.FileProblem `json:"unreadable"`
}

// Counts count what became of the lines that were read.
type Counts struct {
	Files        int64 `json:"files"`
	Rows         int64 `json:"rows"`
	Duplicates   int64 `json:"duplicates"`        // rows that were recorded before
	Ignored      int64 `json:"ignored"`           // rows of sessions with a line under an ignore directory
	Waiting      int64 `json:"waiting"`           // rows that are not final, or can't be judged, yet
	DamagedLines int64 `json:"damaged_lines"`     // corrupt, or past the row limit
	Unplaced     int64 `json:"unplaced_sessions"` // whose directory can't be told

	newBytes   int64
	understood bool // some line among newBytes
}

func (c *Counts) add(other *Counts) {
	c.Files += other.Files
	c.Rows += other.Rows
	c.Duplicates += other.Duplicates
	c.Ignored += other.Ignored
	c.Waiting += other.Waiting
	c.DamagedLines += other.DamagedLines
	c.Unplaced += other.Unplaced
	c.newBytes += other.newBytes
	c.understood = c.understood || other.understood
}

// Run reads what is new in the added clients' transcripts. A file that can't be read fails the run,
// after all the others have been imported.
func (im *Importer) Run(ctx context.Context) (*Result, error) {
	clients, err := added.Load(im.State)
	if len(clients) == 0 {
		return im.newResult(nil), err
	}
	return im.withClients(ctx, func(list *added.List) (*Result, error) { return im.run(ctx, list, nil) })
}

// withClients calls do with the added clients, while no other command can change them.
func (im *Importer) withClients(ctx context.Context, do func(*added.List) (*Result, error)) (*Result, error) {
	if !im.DryRun {
		unlock, err := im.State.Lock(ctx, statefile.ImportLock)
		if err != nil {
			return im.newResult(nil), err
		}
		defer unlock()
	}
	list, err := added.LoadList(im.State)
	if err != nil {
		return im.newResult(nil), err
	}
	return do(&list)
}

func (im *Importer) newResult(clients []added.Client) *Result {
	result := &Result{Clients: []*ClientResult{}, DryRun: im.DryRun}
	for _, client := range clients {
		empty := &ClientResult{ID: client.ID, DamagedFiles: []string{}, Unreadable: []agents.FileProblem{}}
		result.Clients = append(result.Clients, empty)
	}
	return result
}

// Client returns an added client's result, or nil.
func (r *Result) Client(id string) *ClientResult {
	i := slices.IndexFunc(r.Clients, func(c *ClientResult) bool { return c.ID == id })
	if i < 0 {
		return nil
	}
	return r.Clients[i]
}

// unreadableError names the first few files that could not be read, or is nil.
func (r *Result) unreadableError() error {
	var errs []error
	for _, client := range r.Clients {
		for _, file := range firstFew(client.Unreadable) {
			errs = append(errs, fault.New(fault.BadInput, "can't read %s: %s", file.Path, file.Cause))
		}
	}
	return fault.WithHint(errors.Join(errs...), "All other transcripts were read. The next run tries these again.")
}
