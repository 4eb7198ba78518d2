// Package ingest reads rows from NDJSON or Parquet, checks them, and adds them to the cache: all of
// them, or none. docs/ingest.md says what it takes and what it refuses.
package ingest

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache/segment"
	"hypkit/lib/privacy/sessions"
)

// Policy is what an ingest needs of capture.Policy.
type Policy interface {
	Ignores(cwd string) bool
	Commit(ctx context.Context, notes *sessions.Notes, publish func() error) error
}

// Request describes an ingest.
type Request struct {
	State    statefile.Dir
	Dataset  *catalog.Dataset
	Policy   Policy
	Files    []string // "-" is Stdin
	Stdin    io.Reader
	DryRun   bool
	Progress func(rows int64)
}

// Result says what became of the input's rows.
type Result struct {
	Dataset    string   `json:"dataset"`
	Rows       int64    `json:"rows"`
	Duplicates int64    `json:"duplicates"`
	Ignored    int64    `json:"ignored"`
	DryRun     bool     `json:"dry_run"`
	Warnings   []string `json:"-"` // trouble that cost no row
}

// Dataset returns the dataset that a user's name stands for.
func Dataset(name string) (*catalog.Dataset, error) {
	name = strings.ToLower(name)
	messages, _ := catalog.Lookup(catalog.Messages)
	switch {
	case !regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`).MatchString(name):
		return nil, fault.New(fault.Usage,
			"a dataset's name is up to 64 letters, digits, _ and -, and starts with a letter or digit")
	case catalog.Derived(name):
		return nil, fault.New(fault.Usage,
			"%s is a name for HypAware's derived data, which is never sent; choose another", name)
	case name == messages.Signal:
		return nil, fault.New(fault.Usage,
			"%s is the server's name for %s; use that, or choose another", name, messages.Name)
	}
	dataset, _ := catalog.Lookup(name)
	return dataset, nil
}

// checkNotClient refuses a dataset that its owner would expect a client's opt-out to cover. Policy
// judges a row's values, and never its dataset's name.
func checkNotClient(name string) error {
	id := strings.ReplaceAll(name, "_", "-")
	id = strings.TrimSuffix(strings.TrimSuffix(id, "-code"), "-cli")
	if !slices.Contains(catalog.Sources, id) {
		return nil
	}
	err := fault.New(fault.Usage, "%s is a client's name, and its opt-out would not cover a dataset named after it", name)
	return fault.WithHint(err, "Use `hyp-import` for an agent's transcripts, or choose another name.")
}

// Run records all of the input's new rows in one segment, or none of them.
func Run(ctx context.Context, request Request) (Result, error) {
	result := Result{Dataset: request.Dataset.Name, DryRun: request.DryRun}
	if err := checkNotClient(request.Dataset.Name); err != nil {
		return result, err
	}
	batch, err := segment.NewDraft(request.State, request.Dataset, request.DryRun)
	if err != nil {
		return result, err
	}
	defer batch.Close()
	input := &stager{request: &request, batch: batch}
	if err := input.stage(ctx); err != nil {
		return result, fault.WithHint(err, "Nothing was ingested.")
	}
	committed, err := batch.Commit(ctx, segment.CommitOptions{
		Guard:       func(publish func() error) error { return request.Policy.Commit(ctx, &input.notes, publish) },
		OnDuplicate: func(row segment.Duplicate) { input.notes.Message(string(row.Session), row.MessageID) },
	})
	if err != nil {
		return result, err
	}
	result.Rows = committed.Rows
	result.Duplicates = committed.Duplicates
	result.Warnings = committed.Warnings
	result.Ignored = input.ignored
	return result, nil
}
