package cache

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/iceberg"
)

// Table is a partition's files at one moment.
type Table struct {
	*Partition
	Columns []catalog.Column // those that leave, in order
	// Units identify the manifests or segments that the table is made of. A unit never changes, so a
	// tick that has dealt with one need not read it again.
	Units   []uint64
	Skipped int // units whose files are left out
	Files   []*File

	dir    string
	fields []iceberg.Field
}

// File is a Parquet file of a table.
type File struct {
	Unit uint64 // that lists it

	path     string
	size     int64
	rows     int64 // at most, for a segment that was rewritten
	firstKey uint64
	deleted  *roaring64.Bitmap
	keyedBy  ruleSet // columns that its manifest gives a value
}

// Size returns the file's size in bytes.
func (f *File) Size() int64 { return f.size }

var icebergTypes = map[string]catalog.Type{
	"string": catalog.String, "int": catalog.Int32, "long": catalog.Int64, "double": catalog.Double, "boolean": catalog.Boolean,
	"timestamptz": catalog.Timestamp, "timestamp": catalog.Timestamp, "variant": catalog.JSON,
}

// Read opens the table, without the units that skip names, and calls use. If a compaction or a
// merge removes a file meanwhile, it starts again.
func (p *Partition) Read(skip func(unit uint64) bool, use func(*Table) error) (err error) {
	for range 8 {
		var table *Table
		if table, err = p.open(skip); err == nil {
			err = use(table)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func (p *Partition) open(skip func(uint64) bool) (*Table, error) {
	if p.Own {
		return p.openSegments(skip)
	}
	dir, rows, err := p.liveTable()
	if err != nil {
		return nil, err
	}
	table := &Table{Partition: p, dir: dir}
	source, err := iceberg.Open(dir)
	if errors.Is(err, iceberg.ErrNoMetadata) && p.hasCursor && rows == 0 {
		return table, nil
	} else if err != nil {
		return nil, err
	}
	table.fields = source.Fields
	for _, field := range source.Fields {
		kind := icebergTypes[fmt.Sprint(field.Type)]
		if kind == "" || field.InitialDefault != nil {
			return nil, fmt.Errorf("%s: column %q has a type or a default that HypAware doesn't write", dir, field.Name)
		}
		if !strings.HasPrefix(field.Name, HiddenPrefix) {
			table.Columns = append(table.Columns, catalog.Column{Name: field.Name, Type: kind})
		}
	}
	manifests := slices.DeleteFunc(source.Manifests, func(m iceberg.Manifest) bool {
		return !table.addUnit(unitOf(m), skip)
	})
	if len(manifests) == 0 {
		return table, nil
	}
	return table, table.addFiles(source, manifests)
}

func unitOf(manifest iceberg.Manifest) uint64 { return xxh3.HashString(manifest.Path) }

func (t *Table) addUnit(id uint64, skip func(uint64) bool) (wanted bool) {
	t.Units = append(t.Units, id)
	if skip != nil && skip(id) {
		t.Skipped++
		return false
	}
	return true
}

func (t *Table) addFiles(source *iceberg.Table, manifests []iceberg.Manifest) error {
	var deletes iceberg.Deletes
	lists := make([][]*File, len(manifests))
	var group errgroup.Group
	group.SetLimit(Workers())
	group.Go(func() (err error) { deletes, err = source.Deletes(); return err })
	for i, manifest := range manifests {
		group.Go(func() (err error) { lists[i], err = filesOf(source, manifest); return err })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	t.Files = slices.Concat(lists...)
	for _, file := range t.Files {
		file.deleted = deletes[file.path]
	}
	return nil
}

func filesOf(source *iceberg.Table, manifest iceberg.Manifest) (files []*File, err error) {
	entries, err := source.Files(manifest)
	for _, entry := range entries {
		file := &File{Unit: unitOf(manifest), path: entry.Path, size: entry.Size, rows: entry.Rows, firstKey: Unnumbered | xxh3.HashString(entry.Path)<<28}
		for i, name := range ruleColumns {
			file.keyedBy[i] = entry.Partition[name] != nil
		}
		files = append(files, file)
	}
	return files, err
}

// liveTable follows the partition's cursor.json, and also returns the row count that it claims.
func (p *Partition) liveTable() (dir string, rows int64, err error) {
	if p.err != nil || !p.hasCursor {
		return p.Dir, 0, p.err
	}
	var cursor struct {
		Epoch, RowCount  *int64
		Layout, TableDir string
	}
	path := filepath.Join(p.Dir, "cursor.json")
	data, err := os.ReadFile(path)
	if err != nil {
		return "", 0, err
	}
	if json.Unmarshal(data, &cursor) != nil || cursor.Layout != "source-table" && cursor.Epoch == nil {
		return "", 0, fmt.Errorf("%s: not a partition cursor", path)
	}
	if dir = cmp.Or(cursor.TableDir, "table"); cursor.Layout != "source-table" {
		dir = fmt.Sprintf("epoch=%d", *cursor.Epoch)
	}
	if dir != filepath.Base(dir) || dir[0] == '.' {
		return "", 0, fmt.Errorf("%s: tableDir is not a bare name", path)
	}
	if rows = -1; cursor.RowCount != nil {
		rows = *cursor.RowCount
	}
	return filepath.Join(p.Dir, dir), rows, nil
}

// Stamp is a value that changes when the partition does, found without reading the table.
// It is "" if that can't be relied on.
func (p *Partition) Stamp() string {
	if p.Own {
		table, err := p.openSegments(func(uint64) bool { return true })
		if err != nil {
			return ""
		}
		return fmt.Sprintf("%x", xxh3.HashString(fmt.Sprint(table.Units)))
	}
	dir, _, err := p.liveTable()
	if err != nil {
		return ""
	}
	info, err := os.Stat(filepath.Join(dir, "metadata"))
	if err != nil {
		return ""
	}
	// A second commit within the file system's clock tick would leave the time as it is.
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return ""
	}
	return fmt.Sprintf("%s %d %d", filepath.Base(dir), info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano())
}
