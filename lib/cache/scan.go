package cache

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/parquet"
	"hypkit/lib/privacy/encode"
)

// Workers returns how many goroutines decode at once. Each holds a batch, so it is capped.
func Workers() int { return min(runtime.GOMAXPROCS(0), 4) }

// Piece is a share of a file to scan: the row groups whose index is Part modulo Parts.
type Piece struct {
	File        *File
	Part, Parts int
}

// Pieces divides files so that workers can share a large one.
func Pieces(files []*File) (pieces []Piece) {
	for _, file := range files {
		parts := 1
		if file.size > 8<<20 {
			parts = Workers()
		}
		for part := range parts {
			pieces = append(pieces, Piece{file, part, parts})
		}
	}
	return pieces
}

// Scan runs workers at once, and gives each the live rows of the pieces that fall to it. A worker
// may use a Row only until it asks for the next, and may panic with an error as parq does.
func (t *Table) Scan(ctx context.Context, pieces []Piece, workers int, worker func(rows iter.Seq[*Row]) error) error {
	if len(pieces) == 0 {
		return nil
	}
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // only read
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(workers, len(pieces)) {
		group.Go(func() (err error) {
			s := takeScanner()
			s.table, s.root, s.path = t, root, ""
			defer func() {
				if err != nil && s.path != "" {
					err = fmt.Errorf("%s: %w", filepath.Join(t.dir, s.path), err)
				}
				s.release()
			}()
			defer parquet.Recover(&err)
			return worker(func(yield func(*Row) bool) {
				for more := true; more; s.path = "" {
					i := int(next.Add(1)) - 1
					more = i < len(pieces) && s.scan(ctx, pieces[i], yield)
				}
			})
		})
	}
	return group.Wait()
}

// Visit calls visit for every live row of the partition, in one goroutine. Rows may be visited
// again if the partition is rewritten meanwhile.
func (p *Partition) Visit(ctx context.Context, visit func(*Row)) error {
	return p.Read(nil, func(t *Table) error { return t.visit(ctx, t.Files, visit) })
}

func (t *Table) visit(ctx context.Context, files []*File, visit func(*Row)) error {
	return t.Scan(ctx, Pieces(files), 1, func(rows iter.Seq[*Row]) error {
		for row := range rows {
			visit(row)
		}
		return nil
	})
}

// idleScanners keeps their page buffers. A sync.Pool would at times have a second set made beside them.
var idleScanners = make(chan *scanner, Workers())

func takeScanner() *scanner {
	select {
	case s := <-idleScanners:
		return s
	default:
		return &scanner{byName: map[string]*parquet.Field{}, byID: map[int32]*parquet.Field{}}
	}
}

type scanner struct {
	table   *Table
	root    *os.Root
	path    string // of the file being read, for errors
	file    parquet.File
	byName  map[string]*parquet.Field
	byID    map[int32]*parquet.Field
	group   int
	sources []encode.Source
	row     Row
}

func (s *scanner) release() {
	select {
	case idleScanners <- s:
	default:
	}
}

func (s *scanner) scan(ctx context.Context, piece Piece, yield func(*Row) bool) bool {
	file := piece.File
	s.path = file.path
	source, err := s.root.Open(file.path)
	if err != nil {
		panic(err)
	}
	defer source.Close() //nolint:errcheck // only read
	if err := s.open(source, file); err != nil {
		panic(err)
	}
	var position uint64
	for s.group = 0; s.group < s.file.Groups(); s.group++ {
		rows := s.file.GroupRows(s.group)
		if s.group%piece.Parts == piece.Part {
			row := s.startGroup(file)
			seq := s.column(SeqColumn, catalog.Int64)
			for row.Index = 0; row.Index < rows; row.Index++ {
				if row.Index%1024 == 0 && ctx.Err() != nil {
					s.path = ""
					panic(context.Cause(ctx))
				}
				at := position + uint64(row.Index)
				if file.deleted != nil && file.deleted.Contains(at) {
					continue
				}
				row.Key = file.firstKey + at
				if number, ok := seq.Int64(row.Index); ok && number >= 0 {
					row.Key = uint64(number)
				}
				more := yield(row)
				if err := s.file.Err(); err != nil {
					panic(err)
				}
				if !more {
					return false
				}
			}
		}
		position += uint64(rows)
	}
	return true
}

func (s *scanner) startGroup(file *File) *Row {
	s.sources = s.sources[:0]
	for _, column := range s.table.Columns {
		s.sources = append(s.sources, s.source(column))
	}
	timeColumn := s.table.Dataset.TimeColumn
	if s.table.Own {
		extra := s.source(catalog.Column{Name: ExtraColumn, Type: catalog.JSON})
		extra.Spread, timeColumn = true, TimeColumn
		s.sources = append(s.sources, extra)
	}
	s.row = Row{
		Group:     &Group{Dataset: s.table.Dataset, File: file, Sources: s.sources},
		origins:   [...]*parquet.Column{s.text("client_name"), s.text("entrypoint"), s.text("cwd"), s.text("session_id"), s.text("git_remote")},
		partID:    s.text("part_id"),
		callID:    s.text("tool_call_id"),
		resultFor: s.text("tool_result_for"),
		scratch:   s.row.scratch,
	}
	// A time that can't be read leaves the row undated, which the rules treat with most caution.
	if field := s.byName[timeColumn]; field != nil && field.Type == catalog.Timestamp {
		s.row.time = s.column(timeColumn, catalog.Timestamp)
	}
	for _, source := range s.sources {
		if source.Name == "tool_args" || source.Spread && s.row.arguments.Values == nil {
			s.row.arguments = source
		}
	}
	return &s.row
}
