package cache

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/iceberg"
)

var icebergTypes = map[string]catalog.Type{
	"string": catalog.String, "int": catalog.Int32, "long": catalog.Int64, "double": catalog.Double,
	"boolean": catalog.Boolean, "timestamptz": catalog.Timestamp, "timestamp": catalog.Timestamp,
	"variant": catalog.JSON,
}

// openIceberg reads the metadata of one of HypAware's tables, and none of its manifests yet.
func (p *Partition) openIceberg() (*Table, error) {
	dir, isEmpty, err := p.liveTable()
	if err != nil {
		return nil, err
	}
	table := &Table{Partition: p, dir: dir, files: map[uint64][]*File{}}
	source, err := iceberg.Open(dir)
	if errors.Is(err, iceberg.ErrNoMetadata) && isEmpty {
		return table, nil
	}
	if err != nil {
		return nil, err
	}
	table.iceberg = source
	table.deletes = sync.OnceValues(source.Deletes)
	for _, field := range source.Fields {
		kind := icebergTypes[fmt.Sprint(field.Type)]
		if kind == "" || field.InitialDefault != nil {
			return nil, fmt.Errorf("%s: column %q has a type or a default that HypAware doesn't write", dir, field.Name)
		}
		if !strings.HasPrefix(field.Name, HiddenPrefix) {
			table.Columns = append(table.Columns, catalog.Column{Name: field.Name, Type: kind})
		}
	}
	for _, manifest := range source.Manifests {
		table.Units = append(table.Units, xxh3.HashString(manifest.Path))
	}
	return table, nil
}

// readManifests lists the files of the units at these positions, unless that has been done.
func (t *Table) readManifests(positions []int) error {
	lists := make([][]*File, len(t.Units))
	var unread []int
	var group errgroup.Group
	group.SetLimit(Workers())
	for _, i := range positions {
		if _, known := t.files[t.Units[i]]; known {
			continue
		}
		unread = append(unread, i)
		group.Go(func() (err error) {
			lists[i], err = t.readManifest(i)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, i := range unread {
		t.files[t.Units[i]] = lists[i]
	}
	return nil
}

func (t *Table) readManifest(position int) (files []*File, err error) {
	entries, err := t.iceberg.Files(t.iceberg.Manifests[position])
	if err != nil {
		return nil, err
	}
	deletes, err := t.deletes()
	for _, entry := range entries {
		file := &File{Unit: t.Units[position], Size: entry.Size, path: entry.Path, rows: entry.Rows}
		file.firstKey = Unnumbered | xxh3.HashString(entry.Path)<<28
		file.deleted = deletes[entry.Path]
		for i, name := range ruleColumns {
			file.keyedBy[i] = entry.Partition[name] != nil
		}
		files = append(files, file)
	}
	return files, err
}

// liveTable follows the partition's cursor.json, and also says whether that claims no rows.
func (p *Partition) liveTable() (dir string, isEmpty bool, err error) {
	if p.listErr != nil || !p.hasCursor {
		return p.Dir, false, p.listErr
	}
	var cursor struct {
		Epoch, RowCount  *int64
		Layout, TableDir string
	}
	path := filepath.Join(p.Dir, "cursor.json")
	data, err := os.ReadFile(path)
	if err != nil {
		return "", false, err
	}
	err = json.Unmarshal(data, &cursor)
	switch {
	case err == nil && cursor.Layout == "source-table":
		dir = cmp.Or(cursor.TableDir, "table")
	case err == nil && cursor.Epoch != nil:
		dir = fmt.Sprintf("epoch=%d", *cursor.Epoch)
	default:
		return "", false, fmt.Errorf("%s: not a partition cursor", path)
	}
	if dir != filepath.Base(dir) || dir[0] == '.' {
		return "", false, fmt.Errorf("%s: tableDir is not a bare name", path)
	}
	return filepath.Join(p.Dir, dir), cursor.RowCount != nil && *cursor.RowCount == 0, nil
}

// readStamp goes by the table's metadata directory, to which every commit adds a file.
func (p *Partition) readStamp() string {
	if p.Own {
		return ""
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
	resolution := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		resolution = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < resolution {
		return ""
	}
	return fmt.Sprintf("%s %d %d", filepath.Base(dir), info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano())
}
