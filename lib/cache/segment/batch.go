// Package segment writes hypkit's own part of the cache: immutable Parquet files of numbered rows.
// It drops duplicates, merges small segments and prunes old rows. docs/ingest.md gives the format.
//
// Rows are staged with no lock held, and become visible all at once or not at all:
//
//	batch, err := segment.NewBatch(state, dataset, false)
//	defer batch.Close()
//	group := batch.NewGroup()
//	group.Add(values) // one for each of Columns(dataset), and then the extra fields
//	err = group.Encode()
//	err = batch.Append(group)
//	result, err := batch.Commit(ctx, segment.CommitOptions{Guard: guard})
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

// Batch is a segment in the making, whose rows have no numbers yet.
type Batch struct {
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

// NewBatch starts a segment. With dryRun it only counts, and changes nothing in the state directory.
func NewBatch(state statefile.Dir, dataset *catalog.Dataset, dryRun bool) (*Batch, error) {
	space := workspace{state: state, dryRun: dryRun}
	space.sweep()
	file, err := space.newFile()
	if err != nil {
		return nil, err
	}
	columns := rowfile.NewRow(Columns(dataset)).Columns
	return &Batch{
		space: space, dataset: dataset, columns: columns,
		file: file, out: startSegment(file, columns), keys: &sorter{space: space},
	}, nil
}

// Close discards whatever was not committed.
func (b *Batch) Close() {
	b.file.close()
	b.keys.close()
	if b.index != nil {
		b.index.file.close()
	}
}

// Group is a run of rows. Several goroutines may each fill and encode one at the same time.
type Group struct {
	rows   *rowfile.Group
	count  int64
	partID int // the column that rows are deduplicated on, or -1
	keys   []xxh3.Uint128
}

// NewGroup returns an empty group, which only this batch can take.
func (b *Batch) NewGroup() *Group {
	group := &Group{rows: b.out.NewGroup(), partID: -1}
	if b.dataset.Name == catalog.Messages {
		group.partID = columnIndex(b.columns, partIDColumn)
	}
	return group
}

// Add copies a row, given as rowfile.Row.Values gives it.
func (g *Group) Add(values [][]byte) {
	if g.partID >= 0 {
		g.keys = append(g.keys, xxh3.Hash128(values[g.partID]))
	}
	g.rows.Add(values)
	g.count++
}

// Encode compresses the rows for Append.
func (g *Group) Encode() error { return g.rows.Encode() }

// Append writes an encoded group and leaves it empty for reuse. It is safe for concurrent use.
func (b *Batch) Append(group *Group) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, key := range group.keys {
		if err := b.keys.add(key, uint64(b.rows)+uint64(i)); err != nil {
			return err
		}
	}
	b.rows += group.count
	group.count = 0
	group.keys = group.keys[:0]
	return b.out.WriteGroup(group.rows)
}

// CommitOptions say how a batch joins the cache.
type CommitOptions struct {
	// Guard must call publish, or fail. It is called once, even if no row is left, but not in a dry run.
	Guard func(publish func() error) error
	// OnDuplicate, if set, is told of each row that is dropped, before Guard is called.
	OnDuplicate func(Duplicate)
	// DropPruned makes a duplicate of a row that was once in the cache and has been pruned.
	DropPruned bool
}

// Result says what became of a batch's rows.
type Result struct {
	Rows       int64
	Duplicates int64
	Warnings   []string // trouble that cost no row
}

// Commit drops the batch's duplicates, numbers the other rows, and makes them visible by one rename.
// Then it merges small segments.
func (b *Batch) Commit(ctx context.Context, options CommitOptions) (Result, error) {
	if err := b.out.Close(); err != nil {
		return Result{}, err
	}
	if b.space.dryRun {
		return b.dropDuplicates(ctx, options)
	}
	unlock, err := b.space.state.Lock(ctx, statefile.IngestLock)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	result, err := b.dropDuplicates(ctx, options)
	if err != nil {
		return Result{}, err
	}
	dir := cache.SegmentDir(b.space.state, b.dataset.Name)
	if err := b.publish(ctx, dir, options.Guard); err != nil {
		return Result{}, err
	}
	err = mergeSmall(ctx, b.space, dir)
	if err != nil && ctx.Err() == nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Small segments were left unmerged: %v", err))
	}
	return result, nil
}

func (b *Batch) publish(ctx context.Context, dir string, guard func(func() error) error) error {
	if b.rows == 0 {
		return guard(func() error { return nil })
	}
	if err := b.file.Sync(); err != nil {
		return err
	}
	first, err := reserveNumbers(b.space.state, dir, uint64(b.rows))
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	path := filepath.Join(dir, cache.SegmentName(first, first+uint64(b.rows)-1, 0))
	if err := guard(func() error { return b.file.publish(path) }); err != nil {
		return err
	}
	b.keepIndex(path)
	return nil
}
