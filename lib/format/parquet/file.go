// Package parquet reads the flat columns of a Parquet file a page at a time, leaving dictionaries
// visible so that callers can do their work once for each distinct value. parquet-go supplies the
// Thrift, compression and encoding layers; its own readers cost too much on many small files.
//
// Inside this package a fault is a panic, which never leaves it. See File.Err.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/base/catalog"
)

const (
	magic          = "PAR1"
	maxFooterBytes = 64 << 20
	smallFileBytes = 128 << 10 // one read of it all costs less than one for each column
)

// File is an open Parquet file. Opening another with the same File reuses its buffers.
type File struct {
	Fields []Field

	err          error
	source       io.ReaderAt
	size         int64
	footer       footer
	raw          []byte
	thrift       decoder
	columns      []*Column // by leaf
	window       []byte    // bytes of the file from windowOffset
	windowOffset int64
	levels       []byte // of the page being decoded
	indexes      []int32
	zstd         *zstd.Decoder
}

// Field is a top-level column.
type Field struct {
	Name string
	ID   int32
	Type catalog.Type // "" for a type that can't be read
	// Value and Metadata are leaves, for Column. Only a VARIANT has Metadata.
	Value, Metadata Leaf
}

// Leaf locates a column's values.
type Leaf struct {
	index    int
	physical format.Type
	defined  byte // the definition level of a value that is present
}

// IsVariant reports whether the field has Metadata.
func (f *Field) IsVariant() bool { return f.Metadata.physical == format.ByteArray }

// Recover turns a panic from reading a bad file into an error.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error: // an offset or a length in the file was out of range
		*err = fmt.Errorf("the file is damaged: %w", cause)
	case error:
		*err = cause
	default:
		*err = fmt.Errorf("%v", cause)
	}
}

// Open reads the footer.
func (f *File) Open(source io.ReaderAt, size int64) (err error) {
	defer Recover(&err)
	f.err = nil
	f.source, f.size, f.window = source, size, f.window[:0]
	if size <= smallFileBytes {
		f.bytesAt(0, int(size))
	}
	if size < 8 || string(f.bytesAt(size-8, 8)[4:]) != magic {
		return errors.New("not a Parquet file, or cut short")
	}
	length := int64(binary.LittleEndian.Uint32(f.bytesAt(size-8, 4)))
	if length > min(size-12, maxFooterBytes) {
		return errors.New("the Parquet footer's length is wrong")
	}
	f.raw = append(f.raw[:0], f.bytesAt(size-8-length, int(length))...)
	if _, err := f.thrift.decode(f.raw, &f.footer); err != nil {
		return fmt.Errorf("unreadable Parquet footer: %w", err)
	}
	leaves := f.readSchema()
	var rows int64
	for _, group := range f.footer.RowGroups {
		if len(group.Columns) != leaves || group.Rows < 0 || group.Rows > f.footer.Rows-rows {
			return errors.New("a row group doesn't match the Parquet schema")
		}
		rows += group.Rows
	}
	if rows != f.footer.Rows {
		return errors.New("the row groups don't add up to the Parquet file's rows")
	}
	for len(f.columns) < leaves {
		f.columns = append(f.columns, &Column{file: f})
	}
	return nil
}

// Err returns the first fault that a Column has met since the file was opened. A value that can't be
// read comes back as null, so callers check Err before they act on what they have read.
func (f *File) Err() error { return f.err }

// Rows returns the number of rows in the file.
func (f *File) Rows() int64 { return f.footer.Rows }

// Groups returns the number of row groups.
func (f *File) Groups() int { return len(f.footer.RowGroups) }

// GroupRows returns the number of rows in a row group.
func (f *File) GroupRows(group int) int { return int(f.footer.RowGroups[group].Rows) }

// Lookup returns a value of the file's key-value metadata, or "".
func (f *File) Lookup(key string) string { return f.footer.Metadata[key] }

func (f *File) read(buffer []byte, offset int64, length int) []byte {
	if offset < 0 || length < 0 || offset > f.size-int64(length) {
		panic(errors.New("a Parquet page lies outside the file"))
	}
	buffer = slices.Grow(buffer[:0], length)[:length]
	if n, err := f.source.ReadAt(buffer, offset); n < length {
		panic(fmt.Errorf("the Parquet file can't be read to its end: %w", err))
	}
	return buffer
}

// bytesAt is valid until the next call. It reads ahead, since small columns lie side by side.
func (f *File) bytesAt(offset int64, length int) []byte {
	const readAhead = 8 << 10
	start := offset - f.windowOffset
	if start < 0 || start+int64(length) > int64(len(f.window)) {
		f.window = f.read(f.window, offset, max(length, int(min(readAhead, f.size-offset))))
		f.windowOffset, start = offset, 0
	}
	return f.window[start:][:length]
}

// readSchema fills Fields from the flattened schema tree and returns the number of leaves.
func (f *File) readSchema() (leaves int) {
	f.Fields = f.Fields[:0]
	elements := f.footer.Schema[1:]
	for range f.footer.Schema[0].Children {
		top := &elements[0]
		field := Field{Name: top.Name, ID: top.ID}
		if top.Children == 0 {
			field.Type, field.Value = top.columnType(), Leaf{leaves, top.Physical, top.level()}
		} else if top.Children == 2 && top.Repetition != format.Repeated {
			field.readVariant(top, elements[1:3], leaves)
		}
		for open := int32(1); open > 0; elements = elements[1:] {
			open += elements[0].Children - 1
			if elements[0].Children == 0 {
				leaves++
			}
		}
		f.Fields = append(f.Fields, field)
	}
	if len(elements) > 0 {
		panic(errors.New("the Parquet schema has columns outside its root"))
	}
	return leaves
}

// readVariant recognises an unshredded VARIANT by its shape, whether or not it is annotated.
func (f *Field) readVariant(group *schemaElement, children []schemaElement, firstLeaf int) {
	for i, child := range children {
		if child.Children != 0 || child.Physical != format.ByteArray || child.Repetition == format.Repeated {
			return
		}
		switch leaf := (Leaf{firstLeaf + i, child.Physical, group.level() + child.level()}); child.Name {
		case "metadata":
			f.Metadata = leaf
		case "value":
			f.Value = leaf
		}
	}
	if f.IsVariant() && f.Value.physical == format.ByteArray {
		f.Type = catalog.JSON
	}
}
