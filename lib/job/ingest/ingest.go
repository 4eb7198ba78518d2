// Package ingest adds rows to the cache as immutable Parquet segments, merges small segments, and
// prunes old rows. docs/ingest.md gives the segment format.
package ingest

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

// Policy is what an ingest needs of the seam.
type Policy interface {
	// Ignores reports whether rows from the directory go unrecorded. It is called concurrently.
	Ignores(cwd string) bool
	// Commit calls publish while policy can't change.
	Commit(ctx context.Context, publish func() error) error
}

// Request describes an ingest.
type Request struct {
	State    statefile.Dir
	Dataset  *catalog.Dataset
	Policy   Policy
	Files    []string // "-" is Stdin
	Stdin    io.Reader
	Progress func(rows int64)
}

// Result says what became of the input's rows.
type Result struct {
	Dataset    string `json:"dataset"`
	Rows       int64  `json:"rows"`
	Duplicates int64  `json:"duplicates"`
	Ignored    int64  `json:"ignored"`
	// Notes tell of trouble that cost no row.
	Notes []string `json:"-"`
}

var datasetName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Dataset returns the dataset that a user's name stands for.
func Dataset(name string) (*catalog.Dataset, error) {
	name = strings.ToLower(name)
	messages, _ := catalog.Lookup(catalog.Messages)
	switch {
	case !datasetName.MatchString(name):
		return nil, fault.New(fault.Usage, "a dataset's name is up to 64 letters, digits, _ and -, and starts with a letter or digit")
	case catalog.Derived(name):
		return nil, fault.New(fault.Usage, "%s is a name for HypAware's derived data, which is never sent; choose another", name)
	case name == messages.Signal:
		return nil, fault.New(fault.Usage, "%s is the server's name for %s; use that, or choose another", name, messages.Name)
	}
	dataset, _ := catalog.Lookup(name)
	return dataset, nil
}

// Run records all of the input's new rows in one segment, or none of them.
func Run(ctx context.Context, request Request) (Result, error) {
	result := Result{Dataset: request.Dataset.Name}
	batch, err := stage(ctx, &request)
	if err != nil {
		return result, fmt.Errorf("%w\nNothing was ingested.", err)
	}
	defer batch.close()
	unlock, err := request.State.Lock(ctx, statefile.IngestLock)
	if err != nil {
		return result, err
	}
	defer unlock()
	read := batch.rows
	if request.Dataset.Name == catalog.Messages && batch.rows > 0 {
		if result.Notes, err = batch.dropDuplicates(ctx, request.State); err != nil {
			return result, err
		}
	}
	dir := cache.SegmentDir(request.State, request.Dataset.Name)
	if err := batch.publish(ctx, &request, dir); err != nil {
		return result, err
	}
	result.Rows, result.Duplicates, result.Ignored = batch.rows, read-batch.rows, batch.ignored
	if err := mergeSmall(ctx, request.State, dir); err != nil && ctx.Err() == nil {
		result.Notes = append(result.Notes, fmt.Sprintf("Small segments were left unmerged: %v", err))
	}
	return result, nil
}

// publish numbers the batch's rows and makes them visible, by one rename.
func (b *batch) publish(ctx context.Context, request *Request, dir string) error {
	if b.rows == 0 {
		return request.Policy.Commit(ctx, func() error { return nil })
	}
	first, err := reserveNumbers(request.State, dir, uint64(b.rows))
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return request.Policy.Commit(ctx, func() error {
		return b.file.publish(filepath.Join(dir, cache.SegmentName(first, first+uint64(b.rows)-1, 0)))
	})
}
