package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/iceberg"
)

// Table is a partition's files at one moment.
type Table struct {
	*Partition
	Columns []catalog.Column // those that leave, in order
	// Units identify the manifests or segments that the table is made of. A unit never changes, so a
	// tick that has dealt with one need not read it again.
	Units []uint64
	Spans []Span // of hypkit's own segments, in order

	dir     string
	iceberg *iceberg.Table // nil for segments, and for a table that has no metadata yet

	filesMu sync.Mutex
	files   map[uint64][]*File // by unit, for those that have been read
	deletes func() (iceberg.Deletes, error)
}

// File is a Parquet file of a table.
type File struct {
	Unit uint64 // that lists it
	Size int64

	path      string
	isSegment bool
	rows      int64 // at most, for a segment that was rewritten
	firstKey  uint64
	deleted   *roaring64.Bitmap
	keyedBy   ruleSet // columns that its manifest gives a value
}

// ErrRewritten means that a compaction or a merge changed a table while it was being read. Listing
// the cache again mends it.
var ErrRewritten = errors.New("the cache was rewritten while it was being read")

// Open returns the partition as it was when it was first opened, so that all who share a Listing see
// the same rows.
func (p *Partition) Open() (*Table, error) {
	p.Stamp() // first, so that the stamp is never newer than the table
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.table != nil {
		return p.table, nil
	}
	table, err := p.open()
	if err != nil {
		return nil, err
	}
	p.table = table
	return table, nil
}

func (p *Partition) open() (*Table, error) {
	if p.Own {
		return p.openSegments()
	}
	return p.openIceberg()
}

// Stamp is a value that changes when one of HypAware's tables does, found without reading the table.
// It is "" if that can't be relied on, and for segments, which are cheap to open.
func (p *Partition) Stamp() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stamp == nil {
		p.stamp = new(p.readStamp())
	}
	return *p.stamp
}

// Files returns the files of the units that skip doesn't name. skip may be nil.
func (t *Table) Files(skip func(unit uint64) bool) (files []*File, err error) {
	var wanted []int
	for i, unit := range t.Units {
		if skip == nil || !skip(unit) {
			wanted = append(wanted, i)
		}
	}
	t.filesMu.Lock()
	defer t.filesMu.Unlock()
	if err := t.readManifests(wanted); err != nil {
		return nil, t.explainMissing(err)
	}
	for _, i := range wanted {
		files = append(files, t.files[t.Units[i]]...)
	}
	return files, nil
}

// Arrived returns about when a file's rows came into the cache.
func (t *Table) Arrived(file *File) time.Time {
	arrived := time.Now()
	if info, err := os.Stat(filepath.Join(t.dir, file.path)); err == nil {
		arrived = info.ModTime()
	}
	// A merge makes a new file of old rows, but a segment's rows are numbered from the clock.
	if numbered := time.UnixMicro(int64(file.firstKey)); t.Own && numbered.Before(arrived) {
		return numbered
	}
	return arrived
}

// explainMissing tells a file that a rewrite has removed from one that the table has lost.
func (t *Table) explainMissing(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	now, reopenErr := t.open()
	if reopenErr == nil && (now.dir != t.dir || !slices.Equal(now.Units, t.Units)) {
		return ErrRewritten
	}
	return err
}

// Read calls use with the partition's table. If that is rewritten meanwhile, it opens the table again
// and starts over, which changes what Open returns.
func (p *Partition) Read(use func(*Table) error) (err error) {
	const attempts = 8
	for range attempts {
		var table *Table
		table, err = p.Open()
		if err == nil {
			err = use(table)
		}
		// An open that finds a file missing may have raced with a rewrite too.
		if !errors.Is(err, ErrRewritten) && !errors.Is(err, fs.ErrNotExist) {
			break
		}
		p.mu.Lock()
		p.table = nil
		p.stamp = nil
		p.mu.Unlock()
	}
	return err
}

// Visit calls visit for every live row of the partition, in one goroutine. Rows may be visited
// again if the partition is rewritten meanwhile. If it fails, what was read can't be trusted.
func (p *Partition) Visit(ctx context.Context, visit func(*Row)) error {
	return p.Read(func(t *Table) error {
		files, err := t.Files(nil)
		if err != nil {
			return err
		}
		return t.Scan(ctx, files, 1, func(_ int, row *Row) error {
			visit(row)
			return nil
		})
	})
}
