package iceberg

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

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

func (t *Table) readDeletes(file File, deletes Deletes) error {
	if file.Content != contentPositionDeletes {
		return errors.New("it holds deletes that are not by position, which can't be applied")
	}
	data, err := t.read(file.Path)
	if err != nil {
		return err
	}
	if file.isParquet() {
		return t.readPositionFile(data, file.Rows, deletes)
	}
	return t.readVector(data, file, deletes)
}

// readVector reads the deletion vector that a manifest's entry locates in a Puffin file.
func (t *Table) readVector(data []byte, entry File, deletes Deletes) error {
	if entry.Target == nil || entry.Offset == nil || entry.Length == nil {
		return errors.New("its manifest entry doesn't locate a deletion vector")
	}
	blobs, err := openPuffin(data)
	if err != nil {
		return err
	}
	vector, blobTarget, err := blobs.vector(*entry.Offset, *entry.Length)
	if err != nil {
		return err
	}
	path, err := t.relative(*entry.Target)
	if err != nil {
		return err
	}
	// A vector that went to the wrong file would let its own file's purged rows out.
	blobPath, err := t.relative(blobTarget)
	if err != nil || blobPath != path || vector.GetCardinality() != uint64(entry.Rows) {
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
	const ( // the field ids that Iceberg reserves for these files
		pathID     = 2147483546
		positionID = 2147483545
	)
	var file parquet.File
	if err := file.Open(bytes.NewReader(data), int64(len(data))); err != nil {
		return err
	}
	pathField := findField(&file, pathID, catalog.String)
	positionField := findField(&file, positionID, catalog.Int64)
	if pathField == nil || positionField == nil || file.Rows() != rows {
		return errors.New("not the position delete file that its manifest describes")
	}
	for group := range file.Groups() {
		paths := file.Column(group, pathField.Value)
		positions := file.Column(group, positionField.Value)
		for row := range file.GroupRows(group) {
			location := paths.Bytes(row)
			position, present := positions.Int64(row)
			if err := file.Err(); err != nil {
				return err
			}
			path, err := t.relative(string(location))
			if err != nil || !present || position < 0 {
				return errors.New("a position delete names no row of the table")
			}
			deletes.of(path).Add(uint64(position))
		}
	}
	return nil
}

func findField(file *parquet.File, id int32, kind catalog.Type) *parquet.Field {
	for i, field := range file.Fields {
		if field.ID == id && field.Type == kind {
			return &file.Fields[i]
		}
	}
	return nil
}
