// Package segment writes hypkit's own part of the cache: immutable Parquet files of numbered rows.
// It drops duplicates, merges small segments and prunes old rows. docs/ingest.md gives the format.
//
// Rows are staged with no lock held, and become visible all at once or not at all:
//
//	draft, err := segment.NewDraft(state, dataset, false)
//	defer draft.Close()
//	group := draft.NewRows()
//	group.Add(values) // one for each of Columns(dataset), and then the extra fields
//	err = group.Encode()
//	err = draft.Append(group)
//	result, err := draft.Commit(ctx, segment.CommitOptions{Guard: guard})
package segment

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/format/rowfile"
)

const partIDColumn = "part_id"

// CopiedFields are read by policy and redaction. A segment keeps a string copy of each one that is
// not among its dataset's columns.
var CopiedFields = []string{
	"client_name", "entrypoint", "cwd", "session_id", "git_remote", "tool_call_id", "tool_result_for",
}

// Columns returns the columns of a new segment: the dataset's, the copied fields and the time.
// rowfile.ExtraColumn follows them in the file.
func Columns(dataset *catalog.Dataset) []catalog.Column {
	columns := slices.Clone(dataset.Columns)
	for _, name := range CopiedFields {
		if columnIndex(dataset.Columns, name) < 0 {
			columns = append(columns, catalog.Column{Name: cache.HiddenPrefix + name, Type: catalog.String})
		}
	}
	return append(columns, catalog.Column{Name: cache.TimeColumn, Type: catalog.Timestamp})
}

func columnIndex(columns []catalog.Column, name string) int {
	return slices.IndexFunc(columns, func(c catalog.Column) bool { return c.Name == name })
}

// Draft is a segment in the making, whose rows have no numbers yet.
type Draft struct {
	space   workspace
	dataset *catalog.Dataset
	columns []catalog.Column

	mu   sync.Mutex // for Append
	file *stagingFile
	out  *rowfile.File
	keys *sorter
	rows int64

	index *indexWriter // of the rows that are left, once duplicates have been looked for
}

// NewDraft starts a segment. With dryRun it only counts, and changes nothing in the state directory.
func NewDraft(state statefile.Dir, dataset *catalog.Dataset, dryRun bool) (*Draft, error) {
	space := workspace{state: state, dryRun: dryRun}
	space.sweep()
	file, err := space.newFile()
	if err != nil {
		return nil, err
	}
	columns := rowfile.NewRow(Columns(dataset)).Columns
	return &Draft{
		space: space, dataset: dataset, columns: columns,
		file: file, out: startSegment(file, columns), keys: &sorter{space: space},
	}, nil
}

// Close discards whatever was not committed.
func (d *Draft) Close() {
	d.file.close()
	d.keys.close()
	if d.index != nil {
		d.index.file.close()
	}
}

// Rows become one row group of a draft. Several goroutines may each fill and encode one at the same time.
type Rows struct {
	writer *rowfile.GroupWriter
	count  int64
	partID int // the column that rows are deduplicated on, or -1
	keys   []xxh3.Uint128
}

// NewRows returns an empty group, which only this draft can take.
func (d *Draft) NewRows() *Rows {
	group := &Rows{writer: d.out.NewGroup(), partID: -1}
	if d.dataset.Name == catalog.Messages {
		group.partID = columnIndex(d.columns, partIDColumn)
	}
	return group
}

// Add copies a row, given as rowfile.Row.Values gives it.
func (r *Rows) Add(values [][]byte) {
	if r.partID >= 0 {
		r.keys = append(r.keys, xxh3.Hash128(values[r.partID]))
	}
	r.writer.Add(values)
	r.count++
}

// Encode compresses the rows for Append.
func (r *Rows) Encode() error { return r.writer.Encode() }

// Append writes an encoded group and leaves it empty for reuse. It is safe for concurrent use.
func (d *Draft) Append(group *Rows) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, key := range group.keys {
		if err := d.keys.add(key, uint64(d.rows)+uint64(i)); err != nil {
			return err
		}
	}
	d.rows += group.count
	group.count = 0
	group.keys = group.keys[:0]
	return d.out.WriteGroup(group.writer)
}

// CommitOptions say how a draft joins the cache.
type CommitOptions struct {
	// Guard must call publish, or fail. It is called once, even if no row is left, but not in a dry run.
	Guard func(publish func() error) error
	// OnDuplicate, if set, is told of each row that is dropped, before Guard is called.
	OnDuplicate func(Duplicate)
	// DropPruned makes a duplicate of a row that was once in the cache and has been pruned.
	DropPruned bool
}

// Result says what became of a draft's rows.
type Result struct {
	Rows       int64
	Duplicates int64
	Warnings   []string // trouble that cost no row
}

// Commit drops the draft's duplicates, numbers the other rows, and makes them visible by one rename.
// Then it merges small segments.
func (d *Draft) Commit(ctx context.Context, options CommitOptions) (Result, error) {
	if err := d.out.Close(); err != nil {
		return Result{}, err
	}
	if d.space.dryRun {
		return d.dropDuplicates(ctx, options)
	}
	unlock, err := d.space.state.Lock(ctx, statefile.IngestLock)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	result, err := d.dropDuplicates(ctx, options)
	if err != nil {
		return Result{}, err
	}
	dir := cache.SegmentDir(d.space.state, d.dataset.Name)
	if err := d.publish(ctx, dir, options.Guard); err != nil {
		return Result{}, err
	}
	err = mergeSmall(ctx, d.space, dir)
	if err != nil && ctx.Err() == nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Small segments were left unmerged: %v", err))
	}
	return result, nil
}

func (d *Draft) publish(ctx context.Context, dir string, guard func(func() error) error) error {
	if d.rows == 0 {
		return guard(func() error { return nil })
	}
	if err := d.file.Sync(); err != nil {
		return err
	}
	first, err := reserveNumbers(d.space.state, dir, uint64(d.rows))
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	path := filepath.Join(dir, cache.SegmentName(first, first+uint64(d.rows)-1, 0))
	if err := guard(func() error { return d.file.publish(path) }); err != nil {
		return err
	}
	d.keepIndex(path)
	return nil
}
