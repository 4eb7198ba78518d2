// Package parquet is a thin layer over parquet-go's pages, dictionaries and raw values.
//
// A Column reads a flat column of the cache, for export. It shows each value's dictionary entry, so that an export
// can judge, mask and encode each distinct value once. A Stream reads any column of any file, for ingest.
//
// parquet-go does all the decoding. It allocates whatever a file claims, though, and a damaged file must fail
// alone and not end the process. So claims.go and codec.go check the claims first.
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
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// File is an open Parquet file, for one goroutine. Opening another with the same File reuses its buffers, and
// ends the use of its Columns.
type File struct {
	Fields []Field

	err     error
	source  window
	file    *parquet.File
	headers headerReader
	columns []*Column // by leaf
}

var readOptions = []parquet.FileOption{
	parquet.SkipMagicBytes(true), // at the file's start
	parquet.SkipPageIndex(true),
	parquet.SkipBloomFilters(true),
	parquet.FileCompressionCodecs(boundedCodecs...),
}

// Open reads the footer, and fills Fields.
func (f *File) Open(source io.ReaderAt, size int64) error {
	if err := f.readFooter(source, size); err != nil {
		return err
	}
	rows := f.Rows()
	for group := 0; group < f.Groups() && rows >= 0; group++ {
		rows -= int64(f.GroupRows(group))
	}
	if rows != 0 {
		return errors.New("the row groups don't add up to the Parquet file's rows")
	}
	for _, column := range f.file.Root().Columns() {
		f.Fields = append(f.Fields, newField(column))
	}
	return nil
}

func (f *File) readFooter(source io.ReaderAt, size int64) (err error) {
	defer recoverInto(&err)
	for _, column := range f.columns {
		column.close()
	}
	f.err = nil
	f.Fields = f.Fields[:0]
	f.source.reset(source, size)
	if err := checkFooter(&f.source); err != nil {
		return err
	}
	f.file, err = parquet.OpenFile(&f.source, size, readOptions...)
	if err != nil {
		return fmt.Errorf("unreadable Parquet footer: %.300w", err)
	}
	return nil
}

// recoverInto turns a panic into an error. parquet-go indexes by some numbers that it hasn't checked.
func recoverInto(err *error) {
	if recover() != nil {
		*err = errors.New("the Parquet file contradicts itself")
	}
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
func (f *File) Rows() int64 { return f.file.NumRows() }

// Groups returns the number of row groups.
func (f *File) Groups() int { return len(f.file.RowGroups()) }

// GroupRows returns the number of rows in a row group, or 0 if the file has no such group.
func (f *File) GroupRows(group int) int {
	if group < 0 || group >= f.Groups() {
		return 0
	}
	return int(f.file.RowGroups()[group].NumRows())
}

// Lookup returns a value of the file's key-value metadata, or "".
func (f *File) Lookup(key string) string {
	value, _ := f.file.Lookup(key)
	return value
}
