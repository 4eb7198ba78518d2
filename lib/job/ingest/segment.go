package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/format/parquet"
	"hypkit/lib/format/rowfile"
)

// segmentFile writes a segment into a staging file.
type segmentFile struct {
	*rowfile.File
	staging *stagingFile
}

func newSegmentFile(staging *stagingFile, columns []catalog.Column) *segmentFile {
	file := rowfile.NewFile(staging, columns)
	file.SetMetadata(cache.VersionKey, cache.SegmentVersion)
	return &segmentFile{file, staging}
}

func (s *segmentFile) finish() error {
	if err := s.Close(); err != nil {
		return err
	}
	return s.staging.Sync()
}

// unreadable is a fault in one segment, which need not stop work on the others.
type unreadable struct {
	path  string
	cause error
}

func (u unreadable) Error() string { return u.path + ": " + u.cause.Error() }
func (u unreadable) Unwrap() error { return u.cause }

// segmentReader reads segments, one after another.
type segmentReader struct {
	file    parquet.File
	columns []catalog.Column // of the open segment, less the row numbers
	leaves  []parquet.Leaf   // of columns
	numbers *parquet.Leaf    // nil if rows are numbered by position
}

// scan calls visit with the number and values of each row; only is one column's name, or "" for all.
// The values are valid during the call.
func (r *segmentReader) scan(ctx context.Context, segment cache.Segment, only string, visit func(number uint64, values [][]byte) error) (err error) {
	var fault error
	defer func() {
		if fault != nil {
			err = unreadable{segment.Path, fault}
		}
	}()
	defer parquet.Recover(&fault)
	source, fault := os.Open(segment.Path)
	if fault != nil {
		return nil
	}
	defer source.Close() //nolint:errcheck // only read
	if fault = r.open(source, segment, only); fault != nil {
		return nil
	}
	columns, values := make([]*parquet.Column, len(r.leaves)), make([][]byte, len(r.leaves))
	number := segment.First
	for group := range r.file.Groups() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for i, leaf := range r.leaves {
			columns[i] = r.file.Column(group, leaf)
		}
		var numbers *parquet.Column
		if r.numbers != nil {
			numbers = r.file.Column(group, *r.numbers)
		}
		for row := range r.file.GroupRows(group) {
			if numbers != nil {
				number = binary.LittleEndian.Uint64(numbers.Bytes(row))
			}
			for i, column := range columns {
				values[i] = column.Bytes(row)
			}
			if fault = r.file.Err(); fault != nil {
				return nil
			}
			if err := visit(number, values); err != nil {
				return err
			}
			number++
		}
	}
	return nil
}

var errForeign = errors.New("not a segment that this version of hyp-ingest wrote")

func (r *segmentReader) open(source *os.File, segment cache.Segment, only string) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := r.file.Open(source, info.Size()); err != nil {
		return err
	}
	r.columns, r.leaves, r.numbers = nil, nil, nil
	for _, field := range r.file.Fields {
		switch {
		case field.Type == "" || field.IsVariant():
			return errForeign
		case field.Name == cache.SeqColumn:
			r.numbers = &field.Value
		case only == "" || field.Name == only:
			r.columns, r.leaves = append(r.columns, catalog.Column{Name: field.Name, Type: field.Type}), append(r.leaves, field.Value)
		}
	}
	if r.file.Lookup(cache.VersionKey) != cache.SegmentVersion || len(r.columns) == 0 ||
		r.numbers == nil && uint64(r.file.Rows()) != segment.Last-segment.First+1 {
		return errForeign
	}
	return nil
}

// copyRows returns a synced staging file with the segments' rows, less those that drop picks, of which
// there must be at least one left. With numbered, each row keeps its number.
func copyRows(ctx context.Context, state statefile.Dir, segments []cache.Segment, numbered bool, drop func(number uint64) bool) (_ *stagingFile, err error) {
	staging, err := newStagingFile(state)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			staging.close()
		}
	}()
	var (
		reader  segmentReader
		out     *segmentFile
		columns []catalog.Column
		row     [][]byte
		room    [8]byte
	)
	for _, segment := range segments {
		checked := false
		err := reader.scan(ctx, segment, "", func(number uint64, values [][]byte) error {
			if out == nil {
				all := slices.Clip(reader.columns)
				if numbered {
					all = append(all, catalog.Column{Name: cache.SeqColumn, Type: catalog.Int64})
				}
				columns, out = reader.columns, newSegmentFile(staging, all)
			} else if !checked && !slices.Equal(columns, reader.columns) {
				return unreadable{segment.Path, errors.New("its columns differ from its neighbour's")}
			}
			if checked = true; drop(number) {
				return nil
			}
			if row = append(row[:0], values...); numbered {
				row = append(row, binary.LittleEndian.AppendUint64(room[:0], number))
			}
			return out.Add(row)
		})
		if err != nil {
			return nil, err
		}
	}
	if out == nil {
		return nil, unreadable{segments[0].Path, errForeign}
	}
	return staging, out.finish()
}

// replace supersedes neighbouring segments with one that has their rows, less those that drop picks.
func replace(ctx context.Context, state statefile.Dir, segments []cache.Segment, drop func(number uint64) bool) error {
	staging, err := copyRows(ctx, state, segments, true, drop)
	if err != nil {
		return err
	}
	defer staging.close()
	generation := 0
	for _, segment := range segments {
		generation = max(generation, segment.Generation+1)
	}
	name := cache.SegmentName(segments[0].First, segments[len(segments)-1].Last, generation)
	if err := staging.publish(filepath.Join(filepath.Dir(segments[0].Path), name)); err != nil {
		return err
	}
	return remove(segments)
}

// remove deletes segments durably, so that none comes back after the one that covered it has gone.
func remove(segments []cache.Segment) error {
	for i, segment := range segments {
		removeFile := os.Remove
		if i == len(segments)-1 {
			removeFile = statefile.Remove // syncs the directory
		}
		if err := removeFile(segment.Path); err != nil {
			return err
		}
	}
	return nil
}

// liveSegments lists a directory for the holder of the lock, finishing any clean-up that a kill cut short.
func liveSegments(dir string) ([]cache.Segment, error) {
	live, superseded, err := cache.ListSegments(dir)
	if err != nil {
		return nil, err
	}
	return live, remove(superseded)
}
