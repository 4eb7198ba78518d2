package segment

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/format/rowfile"
)

func startSegment(out io.Writer, columns []catalog.Column) *rowfile.File {
	file := rowfile.NewFile(out, columns)
	file.SetMetadata(cache.VersionKey, cache.SegmentVersion)
	return file
}

// copier writes the rows of some segments as one.
type copier struct {
	to          io.Writer
	keepNumbers bool
	drop        func(number uint64) bool

	reader  reader
	out     *rowfile.File // nil until the first row gives the columns
	columns []catalog.Column
}

// copy writes the segments' rows, less those that drop picks, and ends the file.
func (c *copier) copy(ctx context.Context, segments []cache.Segment) error {
	for _, segment := range segments {
		if err := c.copyOne(ctx, segment); err != nil {
			return err
		}
	}
	if c.out == nil {
		return unreadableError{segments[0].Path, errForeign}
	}
	return c.out.Close()
}

func (c *copier) copyOne(ctx context.Context, segment cache.Segment) error {
	var row [][]byte
	var room [8]byte
	started := false
	return c.reader.scan(ctx, segment, nil, func(number uint64, values [][]byte) error {
		if !started {
			started = true
			if err := c.takeColumns(); err != nil {
				return unreadableError{segment.Path, err}
			}
		}
		if c.drop(number) {
			return nil
		}
		row = append(row[:0], values...)
		if c.keepNumbers {
			row = append(row, binary.LittleEndian.AppendUint64(room[:0], number))
		}
		return c.out.Add(row)
	})
}

// takeColumns starts the output with the first segment's columns, and holds the others to them.
func (c *copier) takeColumns() error {
	if c.out != nil {
		if !slices.Equal(c.columns, c.reader.columns) {
			return errors.New("its columns differ from its neighbour's")
		}
		return nil
	}
	c.columns = c.reader.columns
	written := slices.Clone(c.columns)
	if c.keepNumbers {
		written = append(written, catalog.Column{Name: cache.SeqColumn, Type: catalog.Int64})
	}
	c.out = startSegment(c.to, written)
	return nil
}

// replace supersedes neighbouring segments with one that has their rows, less those that drop picks.
func replace(ctx context.Context, space workspace, segments []cache.Segment, drop func(number uint64) bool) error {
	file, err := space.newFile()
	if err != nil {
		return err
	}
	defer file.close()
	rows := copier{to: file, keepNumbers: true, drop: drop}
	if err := rows.copy(ctx, segments); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	generation := 0
	for _, segment := range segments {
		generation = max(generation, segment.Generation+1)
	}
	name := cache.SegmentName(segments[0].First, segments[len(segments)-1].Last, generation)
	if err := file.publish(filepath.Join(filepath.Dir(segments[0].Path), name)); err != nil {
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
