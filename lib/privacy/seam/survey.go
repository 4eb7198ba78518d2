package seam

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/redact"
)

// Query says what a survey is for.
type Query struct {
	Audience Audience
	// Skip names the units that need not be read.
	Skip func(unit uint64) bool
	// Watch holds the witnesses to look for.
	Watch cache.Witnesses
	// Sending also finds the tool calls that name sensitive files, without which no batch is made.
	Sending bool
	// Select picks the rows of Survey.Selected. It is called concurrently.
	Select func(*cache.Row) bool
}

// Survey is a partition's rows, sorted by verdict. It has read no row's content but tool arguments.
type Survey struct {
	*cache.Partition
	Units    []uint64 // all of the partition's, skipped or not
	Complete bool     // none was skipped
	All      *roaring64.Bitmap
	Classes  map[Class]*roaring64.Bitmap
	Selected *roaring64.Bitmap
	Sample   cache.Witnesses
	Found    cache.Witnesses // of those watched
	Calls    []uint64        // that name a sensitive file

	view      *View
	query     Query
	table     *cache.Table
	spans     map[*cache.File]*span
	sensitive *roaring64.Bitmap // the rows that make those calls
}

// span is the range of a file's keys.
type span struct{ lowest, highest uint64 }

func (v *View) newSurvey(table *cache.Table, query Query) *Survey {
	return &Survey{
		Partition: table.Partition, Units: table.Units, Complete: table.Skipped == 0,
		All: roaring64.New(), Classes: map[Class]*roaring64.Bitmap{}, Selected: roaring64.New(), Found: cache.Witnesses{},
		view: v, query: query, table: table, spans: map[*cache.File]*span{}, sensitive: roaring64.New(),
	}
}

// Survey judges a partition's rows.
func (v *View) Survey(ctx context.Context, partition *cache.Partition, query Query) (*Survey, error) {
	var whole *Survey
	err := partition.Read(query.Skip, func(table *cache.Table) error {
		var mu sync.Mutex
		whole = v.newSurvey(table, query)
		return table.Scan(ctx, cache.Pieces(table.Files), cache.Workers(), func(rows iter.Seq[*cache.Row]) error {
			part := v.newSurvey(table, query)
			part.take(rows)
			mu.Lock()
			defer mu.Unlock()
			whole.merge(part)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	v.AddSensitiveCalls(whole.Calls)
	return whole, nil
}

func (s *Survey) take(rows iter.Seq[*cache.Row]) {
	judge := judge{view: s.view, partition: s.Partition, audience: s.query.Audience}
	sampler := cache.Sampler{Watched: s.query.Watch}
	var class Class
	var members *roaring64.Bitmap
	var file *cache.File
	var keys *span
	for row := range rows {
		if now := judge.classOf(row); members == nil || now != class {
			class, members = now, s.class(now)
		}
		members.Add(row.Key)
		if row.Group.File != file {
			file, keys = row.Group.File, s.widen(row.Group.File, span{row.Key, row.Key})
		}
		keys.lowest, keys.highest = min(keys.lowest, row.Key), max(keys.highest, row.Key)
		sampler.See(row)
		if s.query.Select != nil && s.query.Select(row) {
			s.Selected.Add(row.Key)
		}
		if s.query.Sending && redact.NamesSensitiveFile(row.ToolArguments()) {
			s.sensitive.Add(row.Key)
			if call, _ := row.Calls(); call != 0 {
				s.Calls = append(s.Calls, call)
			}
		}
	}
	s.Sample, s.Found = sampler.Sample(), sampler.Found
}

func (s *Survey) class(class Class) *roaring64.Bitmap {
	if s.Classes[class] == nil {
		s.Classes[class] = roaring64.New()
	}
	return s.Classes[class]
}

func (s *Survey) widen(file *cache.File, more span) *span {
	keys := cmp.Or(s.spans[file], &more)
	*keys = span{min(keys.lowest, more.lowest), max(keys.highest, more.highest)}
	s.spans[file] = keys
	return keys
}

func (s *Survey) merge(part *Survey) {
	for class, rows := range part.Classes {
		s.class(class).Or(rows)
		s.All.Or(rows)
	}
	for file, keys := range part.spans {
		s.widen(file, *keys)
	}
	s.Selected.Or(part.Selected)
	s.sensitive.Or(part.sensitive)
	s.Sample, s.Calls = s.Sample.With(part.Sample), append(s.Calls, part.Calls...)
	maps.Copy(s.Found, part.Found)
}

// filesWith returns the files that may hold any of the rows.
func (s *Survey) filesWith(rows *roaring64.Bitmap) (files []*cache.File, size int64) {
	for _, file := range s.table.Files {
		if keys := s.spans[file]; keys != nil && (rows.Contains(keys.lowest) || rows.Rank(keys.highest) > rows.Rank(keys.lowest)) {
			files, size = append(files, file), size+file.Size()
		}
	}
	return files, size
}

// UnitsWithout returns the units that hold none of these surveyed rows.
func (s *Survey) UnitsWithout(rows *roaring64.Bitmap) []uint64 {
	holding := map[uint64]bool{}
	files, _ := s.filesWith(rows)
	for _, file := range files {
		holding[file.Unit] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Units), func(unit uint64) bool { return holding[unit] })
}

// AddSensitiveCalls names tool calls whose results are to be masked. All come before any batch is made.
func (v *View) AddSensitiveCalls(calls []uint64) {
	v.sensitiveMu.Lock()
	defer v.sensitiveMu.Unlock()
	for _, call := range calls {
		v.sensitive[call] = true
	}
}

// Rows returns the rows of the classes that keep accepts.
func (s *Survey) Rows(keep func(Class) bool) *roaring64.Bitmap {
	rows := roaring64.New()
	for class, members := range s.Classes {
		if keep(class) {
			rows.Or(members)
		}
	}
	return rows
}

// Reason counts the rows that one verdict withholds.
type Reason struct {
	policy.Verdict
	Rows int64 `json:"rows"`
}

// Reasons is a list of reasons in a fixed order.
type Reasons []Reason

// Add counts rows under their verdict.
func (r *Reasons) Add(verdict policy.Verdict, rows int64) {
	i, found := slices.BinarySearchFunc(*r, verdict, func(have Reason, want policy.Verdict) int {
		return cmp.Or(cmp.Compare(have.Rule, want.Rule), cmp.Compare(have.By, want.By))
	})
	if found {
		(*r)[i].Rows += rows
	} else if rows > 0 {
		*r = slices.Insert(*r, i, Reason{verdict, rows})
	}
}
