package iceberg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/parq"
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
				return nil, fmt.Errorf("%s: %w", filepath.Join(t.dir, file.Path), err)
			}
		}
	}
	return deletes, nil
}

func (t *Table) readDeletes(file File, deletes Deletes) (err error) {
	defer parq.Recover(&err)
	if file.Content != contentPositionDeletes {
		return errors.New("it holds deletes that are not by position, which can't be applied")
	}
	data, err := t.read(file.Path)
	if err != nil {
		return err
	}
	positionsOf := func(location string) *roaring64.Bitmap {
		path, err := t.relative(location)
		if err != nil {
			panic(err)
		}
		if deletes[path] == nil {
			deletes[path] = roaring64.New()
		}
		return deletes[path]
	}
	if strings.EqualFold(file.Format, "parquet") {
		return readPositionFile(data, file.Rows, positionsOf)
	}
	if file.Target == nil || file.Offset == nil || file.Length == nil {
		return errors.New("its manifest entry doesn't locate a deletion vector")
	}
	vector, err := readVector(data, *file.Offset, *file.Length)
	if err != nil {
		return err
	}
	if vector.GetCardinality() != uint64(file.Rows) {
		return errors.New("the deletion vector doesn't match its manifest entry")
	}
	positionsOf(*file.Target).Or(vector)
	return nil
}

// readVector decodes a deletion-vector-v1 blob: length, magic, a portable roaring bitmap, CRC-32.
func readVector(puffin []byte, offset, length int64) (*roaring64.Bitmap, error) {
	const fileMagic, vectorMagic = "PFA1", "\xd1\xd3\x39\x64"
	if !bytes.HasPrefix(puffin, []byte(fileMagic)) || !bytes.HasSuffix(puffin, []byte(fileMagic)) ||
		offset < 4 || length < 20 || length > int64(len(puffin))-offset {
		return nil, errors.New("not a Puffin file, or cut short")
	}
	blob := puffin[offset:][:length]
	body, checksum := blob[4:length-4], binary.BigEndian.Uint32(blob[length-4:])
	if int(binary.BigEndian.Uint32(blob)) != len(body) || string(body[:4]) != vectorMagic ||
		crc32.ChecksumIEEE(body) != checksum || binary.LittleEndian.Uint64(body[4:]) > uint64(len(body)) {
		return nil, errors.New("the deletion vector is damaged")
	}
	vector := roaring64.New()
	_, err := vector.ReadFrom(bytes.NewReader(body[4:]))
	return vector, err
}

// readPositionFile reads the Parquet form of position deletes, which upgraded tables still have.
func readPositionFile(data []byte, rows int64, positionsOf func(string) *roaring64.Bitmap) error {
	const pathID, positionID = 2147483546, 2147483545
	var file parq.File
	if err := file.Open(bytes.NewReader(data), int64(len(data))); err != nil {
		return err
	}
	if len(file.Fields) < 2 || file.Fields[0].ID != pathID || file.Fields[1].ID != positionID || file.Rows() != rows {
		return errors.New("not the position delete file that its manifest describes")
	}
	for group := range file.Groups() {
		paths, positions := file.Column(group, file.Fields[0].Value), file.Column(group, file.Fields[1].Value)
		for row := range file.GroupRows(group) {
			position, _ := positions.Int64(row)
			positionsOf(string(paths.Bytes(row))).Add(uint64(position))
		}
	}
	return nil
}
