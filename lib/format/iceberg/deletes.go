package iceberg

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/parquet"
)

// Deletes holds the deleted positions of each data file that has any.
type Deletes map[string]*roaring64.Bitmap

// Deletes reads the table's position deletes, and refuses a table that has any other kind.
func (t *Table) Deletes() (Deletes, error) {
	deletes := Deletes{}
	for _, manifest := range t.deleteManifests {
		files, err := t.Files(manifest)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := t.readDeletes(file, deletes); err != nil {
				return nil, fmt.Errorf("%s, listed in %s: %w", filepath.Join(t.dir, file.Path), manifest.Path, err)
			}
		}
	}
	return deletes, nil
}

func (t *Table) readDeletes(file File, deletes Deletes) (err error) {
	defer parquet.Recover(&err)
	if file.Content != contentPositionDeletes {
		return errors.New("it holds deletes that are not by position, which can't be applied")
	}
	data, err := t.read(file.Path)
	if err != nil {
		return err
	}
	if strings.EqualFold(file.Format, "parquet") {
		return t.readPositionFile(data, file.Rows, deletes)
	}
	if file.Target == nil || file.Offset == nil || file.Length == nil {
		return errors.New("its manifest entry doesn't locate a deletion vector")
	}
	blobs, err := openPuffin(data)
	if err != nil {
		return err
	}
	vector, target, err := blobs.vector(*file.Offset, *file.Length)
	if err != nil {
		return err
	}
	// A vector that went to the wrong file would let its own file's purged rows out.
	path, err := t.relative(*file.Target)
	if own, _ := t.relative(target); err != nil || own != path || vector.GetCardinality() != uint64(file.Rows) {
		return errors.New("the deletion vector doesn't match its manifest entry")
	}
	deletes.of(path).Or(vector)
	return nil
}

func (d Deletes) of(path string) *roaring64.Bitmap {
	if d[path] == nil {
		d[path] = roaring64.New()
	}
	return d[path]
}

// readPositionFile reads the Parquet form of position deletes, which upgraded tables still have.
func (t *Table) readPositionFile(data []byte, rows int64, deletes Deletes) error {
	const pathID, positionID = 2147483546, 2147483545
	var file parquet.File
	if err := file.Open(bytes.NewReader(data), int64(len(data))); err != nil {
		return err
	}
	pathField := slices.IndexFunc(file.Fields, func(f parquet.Field) bool { return f.ID == pathID && f.Type == catalog.String })
	positionField := slices.IndexFunc(file.Fields, func(f parquet.Field) bool { return f.ID == positionID && f.Type == catalog.Int64 })
	if pathField < 0 || positionField < 0 || file.Rows() != rows {
		return errors.New("not the position delete file that its manifest describes")
	}
	for group := range file.Groups() {
		paths, positions := file.Column(group, file.Fields[pathField].Value), file.Column(group, file.Fields[positionField].Value)
		for row := range file.GroupRows(group) {
			position, present := positions.Int64(row)
			path, err := t.relative(string(paths.Bytes(row)))
			if err != nil || !present || position < 0 {
				return errors.New("a position delete names no row of the table")
			}
			deletes.of(path).Add(uint64(position))
		}
	}
	return nil
}
