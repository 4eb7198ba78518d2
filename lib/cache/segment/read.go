package segment

import (
	"context"
	"errors"
	"os"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/parquet"
)

// unreadableError is a fault in one segment, which need not stop work on the others.
type unreadableError struct {
	path  string
	cause error
}

func (u unreadableError) Error() string { return u.path + ": " + u.cause.Error() }
func (u unreadableError) Unwrap() error { return u.cause }

var errForeign = errors.New("not a segment that this version of hypkit wrote")

// visitFunc receives a row's number and values, which are valid during the call.
type visitFunc func(number uint64, values [][]byte) error

// reader reads segments, one after another.
type reader struct {
	file    parquet.File
	columns []catalog.Column // those being read
	leaves  []parquet.Leaf   // of columns
	numbers *parquet.Leaf    // nil if rows are numbered by position
}

// scan visits each row with the named columns, in that order. With no names it reads them all, less
// the row numbers. A fault in the segment is an unreadableError.
func (r *reader) scan(ctx context.Context, segment cache.Segment, names []string, visit visitFunc) error {
	source, err := os.Open(segment.Path)
	if err != nil {
		return unreadableError{segment.Path, err}
	}
	defer source.Close() //nolint:errcheck // only read
	return r.scanFile(ctx, source, segment, names, visit)
}

// scanFile is scan for a segment that is already open.
func (r *reader) scanFile(
	ctx context.Context, source *os.File, segment cache.Segment, names []string, visit visitFunc,
) error {
	var visitErr error
	err := r.decode(source, segment, names, func(number uint64, values [][]byte) error {
		visitErr = context.Cause(ctx)
		if visitErr == nil {
			visitErr = visit(number, values)
		}
		return visitErr
	})
	if err != nil && visitErr == nil {
		return unreadableError{segment.Path, err}
	}
	return err
}

func (r *reader) decode(source *os.File, segment cache.Segment, names []string, visit visitFunc) error {
	if err := r.open(source, segment, names); err != nil {
		return err
	}
	columns := make([]*parquet.Column, len(r.leaves))
	values := make([][]byte, len(r.leaves))
	number := segment.First
	for group := range r.file.Groups() {
		for i, leaf := range r.leaves {
			columns[i] = r.file.Column(group, leaf)
		}
		var numbers *parquet.Column
		if r.numbers != nil {
			numbers = r.file.Column(group, *r.numbers)
		}
		for row := range r.file.GroupRows(group) {
			stored, isStored := numbers.Int64(row)
			if isStored {
				number = uint64(stored)
			}
			for i, column := range columns {
				values[i] = column.Bytes(row)
			}
			if err := r.file.Err(); err != nil {
				return err
			}
			if numbers != nil && !isStored {
				return errForeign
			}
			if err := visit(number, values); err != nil {
				return err
			}
			number++
		}
	}
	return nil
}

func (r *reader) open(source *os.File, segment cache.Segment, names []string) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := r.file.Open(source, info.Size()); err != nil {
		return err
	}
	r.numbers = nil
	var fields []*parquet.Field
	for i := range r.file.Fields {
		field := &r.file.Fields[i]
		switch {
		case field.Type == "" || field.IsVariant():
			return errForeign
		case field.Name == cache.SeqColumn:
			r.numbers = &field.Value
		default:
			fields = append(fields, field)
		}
	}
	numbered := r.numbers != nil || uint64(r.file.Rows()) == segment.Last-segment.First+1
	if r.file.Lookup(cache.VersionKey) != cache.SegmentVersion || !numbered {
		return errForeign
	}
	return r.choose(fields, names)
}

func (r *reader) choose(fields []*parquet.Field, names []string) error {
	chosen := fields
	if len(names) > 0 {
		chosen = nil
	}
	for _, name := range names {
		i := slices.IndexFunc(fields, func(field *parquet.Field) bool { return field.Name == name })
		if i < 0 {
			return errForeign
		}
		chosen = append(chosen, fields[i])
	}
	r.columns = nil
	r.leaves = nil
	for _, field := range chosen {
		r.columns = append(r.columns, catalog.Column{Name: field.Name, Type: field.Type})
		r.leaves = append(r.leaves, field.Value)
	}
	return nil
}
