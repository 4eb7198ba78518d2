package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/statefile"
)

// The columns that never leave, and the version in a segment's key-value metadata.
const (
	HiddenPrefix = "_hyp_"
	SeqColumn    = "_hyp_ingest_seq"
	TimeColumn   = "_hyp_time"
	ExtraColumn  = "_hyp_extra"

	VersionKey     = "hypkit.version"
	SegmentVersion = "1"
)

// Segment is a file that hyp-import or hyp-ingest wrote. Its name gives the range of its rows' numbers.
type Segment struct {
	First, Last uint64
	Generation  int // a rewrite supersedes the lower generations in its range
	Path        string
	Size        int64
}

// Span is the first and the last number of a segment. No later row is given a number between them.
type Span [2]uint64

// InSpans reports whether a number is in one of some spans, which are in order.
func InSpans(spans []Span, number uint64) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i][1] >= number })
	return i < len(spans) && spans[i][0] <= number
}

// SegmentDir returns the directory of a dataset's segments.
func SegmentDir(state statefile.Dir, dataset string) string {
	return state.Path("cache", "segments", dataset)
}

// SegmentName returns a segment's file name.
func SegmentName(first, last uint64, generation int) string {
	return fmt.Sprintf("%d-%d-%d.parquet", first, last, generation)
}

// ListSegments returns the segments in dir, in the order of their rows.
func ListSegments(dir string) (live, superseded []Segment, err error) {
	all, err := readSegments(dir)
	// Reading a directory is not atomic, and could miss both sides of a merge.
	for settled := false; err == nil && !settled; {
		before := all
		all, err = readSegments(dir)
		settled = slices.Equal(before, all)
	}
	for _, segment := range all {
		if len(live) > 0 && segment.Last <= live[len(live)-1].Last {
			superseded = append(superseded, segment)
		} else {
			live = append(live, segment)
		}
	}
	return live, superseded, err
}

func readSegments(dir string) (all []Segment, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || !strings.HasSuffix(name, ".parquet") {
			continue
		}
		s := Segment{Path: filepath.Join(dir, name)}
		_, _ = fmt.Sscanf(name, "%d-%d-%d", &s.First, &s.Last, &s.Generation) // checked by spelling it again
		if name != SegmentName(s.First, s.Last, s.Generation) {
			return nil, fmt.Errorf("%s: hypkit didn't write this file; move it out, then give it to hyp-ingest", s.Path)
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return readSegments(dir)
		}
		if err != nil {
			return nil, err
		}
		s.Size = info.Size()
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b Segment) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(b.Last, a.Last), cmp.Compare(b.Generation, a.Generation))
	})
	return all, err
}

func (p *Partition) openSegments() (*Table, error) {
	live, _, err := ListSegments(p.Dir)
	table := &Table{Partition: p, Columns: p.Dataset.Columns, dir: p.Dir, files: map[uint64][]*File{}}
	for _, segment := range live {
		name := filepath.Base(segment.Path)
		unit := xxh3.HashString(name) // numbers are never reused, so neither is a name
		rows := int64(segment.Last-segment.First) + 1
		table.Units = append(table.Units, unit)
		table.Spans = append(table.Spans, Span{segment.First, segment.Last})
		table.files[unit] = []*File{{
			Unit: unit, Size: segment.Size, path: name, isSegment: true, rows: rows, firstKey: segment.First,
		}}
	}
	return table, err
}
