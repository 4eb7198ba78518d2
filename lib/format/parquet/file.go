// Package parquet reads Parquet files a page at a time.
//
// A Column reads a flat column of the cache, for export. A Stream reads any column of any file, for
// ingest. Both get their pages from a chunk, which checks every size and count that a file claims
// before it allocates.
//
// The reader is hand-written because an export must see a page's dictionary, so that it can judge,
// mask and encode each distinct value once, and because it opens thousands of small files.
// parquet-go's readers do much more work for each file, and linking its root package adds protobuf to
// every start. Its subpackages supply the format's constants and the delta encodings.
//
// A value that can't be read comes back as null, and File.Err then says why:
//
//	column := file.Column(group, field.Value)
//	value := column.Bytes(row)
//	if err := file.Err(); err != nil {
//		return err // value is not a real null
//	}
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	magic            = "PAR1"
	trailerBytes     = 8 // the footer's length, and then magic
	maxFooterBytes   = 64 << 20
	smallFileBytes   = 128 << 10 // one read of it all costs less than one for each column
	usualFooterBytes = 16 << 10  // one read then gets the footer with its length
	readAheadBytes   = 8 << 10   // small columns lie side by side
)

// File is an open Parquet file, for one goroutine. Opening another with the same File reuses its buffers.
type File struct {
	Fields []Field

	err    error
	source io.ReaderAt
	size   int64

	footer      footer
	footerBytes []byte
	columns     []*Column // by leaf

	window       []byte // the bytes last read from source
	windowOffset int64
	decompressor decompressor
}

// Open reads the footer, and fills Fields.
func (f *File) Open(source io.ReaderAt, size int64) error {
	if err := f.readFooter(source, size); err != nil {
		return err
	}
	rows := f.footer.rows
	for _, group := range f.footer.groups {
		rows -= group.rows
		if rows < 0 {
			break
		}
	}
	if rows != 0 {
		return errors.New("the row groups don't add up to the Parquet file's rows")
	}
	f.findFields()
	return nil
}

// readFooter leaves a footer whose schema is a whole tree, with a chunk for each leaf in each group.
func (f *File) readFooter(source io.ReaderAt, size int64) error {
	f.err = nil
	f.Fields = f.Fields[:0]
	f.source = source
	f.size = size
	f.window = f.window[:0]
	data, err := f.findFooter()
	if err != nil {
		return err
	}
	f.footerBytes = append(f.footerBytes[:0], data...)
	decoder := newDecoder(f.footerBytes)
	f.footer.decode(&decoder)
	if decoder.err != nil {
		return fmt.Errorf("unreadable Parquet footer: %w", decoder.err)
	}
	leaves, err := countLeaves(f.footer.schema)
	if err != nil {
		return err
	}
	for _, group := range f.footer.groups {
		if len(group.chunks) != leaves || group.rows < 0 {
			return errors.New("a row group doesn't match the Parquet schema")
		}
	}
	return nil
}

var errNotParquet = errors.New("not a Parquet file, or cut short or encrypted")

func (f *File) findFooter() ([]byte, error) {
	if f.size < trailerBytes {
		return nil, errNotParquet
	}
	tail := f.size
	if f.size > smallFileBytes {
		tail = usualFooterBytes
	}
	if _, err := f.bytesAt(f.size-tail, int(tail)); err != nil {
		return nil, err
	}
	end := f.size - trailerBytes
	trailer, err := f.bytesAt(end, trailerBytes)
	if err != nil {
		return nil, err
	}
	if string(trailer[4:]) != magic {
		return nil, errNotParquet
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if length > min(end-int64(len(magic)), maxFooterBytes) {
		return nil, errors.New("the Parquet footer's length is wrong")
	}
	return f.bytesAt(end-length, int(length))
}

// Err returns the first fault that a Column or a Stream has met since the file was opened. Callers
// check it before they act on what they have read.
func (f *File) Err() error { return f.err }

func (f *File) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// Rows returns the number of rows in the file.
func (f *File) Rows() int64 { return f.footer.rows }

// Groups returns the number of row groups.
func (f *File) Groups() int { return len(f.footer.groups) }

// GroupRows returns the number of rows in a row group, or 0 if the file has no such group.
func (f *File) GroupRows(group int) int {
	if group < 0 || group >= f.Groups() {
		return 0
	}
	return int(f.footer.groups[group].rows)
}

// Lookup returns a value of the file's key-value metadata, or "".
func (f *File) Lookup(key string) string {
	for _, pair := range slices.Backward(f.footer.metadata) {
		if string(pair.key) == key {
			return string(pair.value)
		}
	}
	return ""
}

// bytesAt returns part of the file, which is valid until the next call.
func (f *File) bytesAt(offset int64, length int) ([]byte, error) {
	if offset < 0 || length < 0 || offset > f.size-int64(length) {
		return nil, errors.New("a Parquet page lies outside the file")
	}
	start := offset - f.windowOffset
	if start >= 0 && start+int64(length) <= int64(len(f.window)) {
		return f.window[start:][:length], nil
	}
	f.window = resize(f.window, max(length, int(min(readAheadBytes, f.size-offset))))
	f.windowOffset = offset
	n, err := f.source.ReadAt(f.window, offset)
	if n < len(f.window) {
		f.window = f.window[:0]
		return nil, fmt.Errorf("the Parquet file can't be read to its end: %w", err)
	}
	return f.window[:length], nil
}

// resize returns a slice of the given length with any contents, in the memory of buffer if it fits.
// New memory has an eighth to spare, since a column's pages are mostly of about one size.
func resize[T any](buffer []T, length int) []T {
	if length <= cap(buffer) {
		return buffer[:length]
	}
	return make([]T, length, length+length/8)
}
