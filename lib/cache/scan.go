package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/freelist"
	"hypkit/lib/format/parquet"
)

// Workers returns how many goroutines decode at once. Each holds a batch, so it is capped.
func Workers() int { return min(runtime.GOMAXPROCS(0), 4) }

// WorkersFor is Workers for a scan that reads many columns, where large files have fewer work at once. In one of
// HypAware's, each column has a page of 1 MB or 100,000 rows, and decoded they take a worker 32 MB.
func WorkersFor(files []*File) int {
	switch {
	case !slices.ContainsFunc(files, (*File).IsLarge):
		return Workers()
	case files[0].isSegment:
		return min(Workers(), 2)
	}
	return 1
}

// IsLarge reports whether the file is likely to have full pages in every column.
func (f *File) IsLarge() bool { return f.Size > 16<<20 }

// piece is a share of a file to scan: the row groups whose index is part modulo parts.
type piece struct {
	file        *File
	part, parts int
}

// divide cuts large files into pieces, so that workers can share one.
func divide(files []*File, workers int) (pieces []piece) {
	const large = 2 << 20
	for _, file := range files {
		parts := 1
		if file.Size > large {
			parts = workers
		}
		for part := range parts {
			pieces = append(pieces, piece{file, part, parts})
		}
	}
	return pieces
}

// Visitor is called with each row of a scan, and the number of the goroutine that calls it. The row
// is valid only during the call. Its Origin is known to have been read without fault. A visitor that
// acts at once on any other value checks Row.Err first; for the rest, the scan then fails.
type Visitor func(worker int, row *Row) error

// Scan visits the live rows of the files, in up to workers goroutines.
func (t *Table) Scan(ctx context.Context, files []*File, workers int, visit Visitor) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return t.explainMissing(err)
	}
	defer root.Close() //nolint:errcheck // only read
	pieces := divide(files, workers)
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for worker := range min(workers, len(pieces)) {
		group.Go(func() error {
			s := scanners.Get()
			defer s.release()
			s.table = t
			s.root = root
			s.visit = func(row *Row) error { return visit(worker, row) }
			for {
				next := int(taken.Add(1)) - 1
				if next >= len(pieces) {
					return nil
				}
				if err := s.scanPiece(ctx, pieces[next]); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// scanners keeps their page buffers between scans.
var scanners freelist.List[scanner]

// scanner reads one file at a time.
type scanner struct {
	table *Table
	root  *os.Root
	visit func(*Row) error

	file    parquet.File
	byName  map[string]*parquet.Field
	byID    map[int32]*parquet.Field
	group   int
	typeErr error // a column of the group has the wrong type
	fields  []Field
	row     Row
}

// release lets go of the visitor, which may hold all that a scan has gathered.
func (s *scanner) release() {
	s.visit = nil
	scanners.Put(s)
}

func (s *scanner) scanPiece(ctx context.Context, p piece) error {
	// O_NONBLOCK means nothing to a regular file, but saves the system calls with which Go would set and clear it.
	source, err := s.root.OpenFile(p.file.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return s.table.explainMissing(s.inFile(p.file, err))
	}
	defer source.Close() //nolint:errcheck // only read
	if err := s.open(source, p.file); err != nil {
		return s.inFile(p.file, err)
	}
	var position uint64
	for s.group = 0; s.group < s.file.Groups(); s.group++ {
		if s.group%p.parts == p.part {
			if err := s.scanGroup(ctx, p.file, position); err != nil {
				return err
			}
		}
		position += uint64(s.file.GroupRows(s.group))
	}
	return nil
}

// inFile names the file in a fault that was met while reading it.
func (s *scanner) inFile(file *File, err error) error {
	return fmt.Errorf("%s: %w", filepath.Join(s.table.dir, file.path), err)
}

// scanGroup visits a row group, whose first row is at the given position in the file.
func (s *scanner) scanGroup(ctx context.Context, file *File, first uint64) error {
	const rowsBetweenChecks = 1024
	row := s.startGroup(file)
	numbers := s.column(SeqColumn, catalog.Int64)
	if s.typeErr != nil {
		return s.inFile(file, s.typeErr)
	}
	for row.Index = range s.file.GroupRows(s.group) {
		if row.Index%rowsBetweenChecks == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		position := first + uint64(row.Index)
		if file.deleted != nil && file.deleted.Contains(position) {
			continue
		}
		row.Key = file.firstKey + position
		if number, ok := numbers.Int64(row.Index); ok && number >= 0 {
			row.Key = uint64(number)
		}
		row.readOrigin()
		if err := row.Err(); err != nil {
			return s.inFile(file, err)
		}
		err := s.visit(row)
		if fault := row.Err(); fault != nil && (err == nil || errors.Is(err, fault)) {
			return s.inFile(file, fault)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startGroup points the scanner's row at the columns of the current row group. None is read yet.
func (s *scanner) startGroup(file *File) *Row {
	s.typeErr = nil
	s.fields = s.fields[:0]
	for _, column := range s.table.Columns {
		s.fields = append(s.fields, s.field(column))
	}
	s.row = Row{file: &s.file, scratch: s.row.scratch}
	row := &s.row
	row.ownTime = s.timeColumn(s.table.Dataset.TimeColumn)
	row.time = row.ownTime
	if s.table.Own {
		extra := s.field(catalog.Column{Name: ExtraColumn, Type: catalog.JSON})
		extra.Spread = true
		s.fields = append(s.fields, extra)
		row.extra = extra.Values
		row.time = s.timeColumn(TimeColumn)
	}
	row.Group = &RowGroup{Table: s.table, File: file, Fields: s.fields}
	row.arguments = row.Group.Field("tool_args")
	for i, name := range originColumns {
		row.origins[i] = s.text(name)
	}
	row.partID = s.text("part_id")
	row.callID = s.text("tool_call_id")
	row.resultFor = s.text("tool_result_for")
	switch s.table.Dataset.Name {
	case catalog.Messages:
		row.origins[repoRootColumn] = s.text("repo_root")
		row.messageID = s.text("message_id")
		row.parentID = s.text("parent_uuid")
		row.threads = [...]*parquet.Column{s.text("conversation_id"), s.text("parent_thread_id")}
	case catalog.GitHubEvents:
		row.repo = s.text("repo")
	}
	return row
}
