package seam

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Query says which rows to classify, and for what.
type Query struct {
	Purpose    Purpose
	Partitions []*cache.Partition
	// Disk looks at the rows' directories, and keeps what it finds. If it is nil, a new one does.
	Disk *dirs.Resolver
	// Skip names the units that need not be read. It may be nil.
	Skip func(partition string, unit uint64) bool
	// Pick chooses among the rows that are read. It may be nil, and is called concurrently.
	Pick func(*cache.Row) bool
	// Observe sees each row that is read, picked or not, which spares a review a scan of its own. It may
	// be nil. It is called concurrently, with a number below cache.Workers that tells the goroutines apart.
	Observe func(worker int, row *cache.Row)
}

// Classification is some rows of one partition, sorted by origin and verdict.
type Classification struct {
	*cache.Partition
	Units    []uint64 // all of the partition's, read or not
	Complete bool     // it has every row of the partition
	Groups   []*Group
	All      *roaring64.Bitmap

	snap    *snapshot.Snapshot
	disk    *dirs.Resolver
	purpose Purpose
	table   *cache.Table
	files   []*cache.File
	spans   map[*cache.File]span
	rulings map[cache.Origin]*ruling
	masking func() (*masking, error)
}

// Purpose returns where its rows may go.
func (c *Classification) Purpose() Purpose { return c.purpose }

// HasLargeFiles reports whether encoding its rows takes more memory than usual.
func (c *Classification) HasLargeFiles() bool {
	return slices.ContainsFunc(c.files, (*cache.File).IsLarge)
}

// Group is the rows that have one origin and one verdict.
type Group struct {
	cache.Origin
	Verdict policy.Verdict
	Rows    *roaring64.Bitmap
	// First and Last are the earliest and the latest date, in microseconds. First is greater if no row has one.
	First, Last int64
}

// Classify judges the rows that the query names, and changes no file. A partition that can't be read fails alone: it is
// left out, and named in the error. If the error is one that needs a restart, nothing is returned.
func Classify(ctx context.Context, snap *snapshot.Snapshot, query Query) (all []*Classification, failed error) {
	masking := sync.OnceValues(func() (*masking, error) { return newMasking(snap) })
	if query.Disk == nil {
		query.Disk = snap.NewResolver()
	}
	for _, partition := range query.Partitions {
		c := &Classification{Partition: partition, snap: snap, disk: query.Disk, purpose: query.Purpose, masking: masking}
		if err := c.findOrigins(ctx, query); err != nil {
			failed = errors.Join(failed, partition.Failed(err))
		} else {
			all = append(all, c)
		}
	}
	if err := giveRulings(snap, query, all); err != nil {
		return nil, errors.Join(failed, err)
	}
	all = slices.DeleteFunc(all, func(c *Classification) bool {
		err := c.applyRulings(ctx, query.Pick)
		if err != nil {
			failed = errors.Join(failed, c.Failed(err))
		}
		return err != nil
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(failed, cache.ErrRewritten):
		return nil, cache.ErrRewritten
	}
	return all, failed
}

// findOrigins groups the rows by origin alone.
func (c *Classification) findOrigins(ctx context.Context, query Query) (err error) {
	if err := c.snap.WatermarkErrs[c.Name]; err != nil && c.purpose != ForReplay {
		return err
	}
	c.table, err = c.snap.Index.Open(c.Partition)
	if err != nil {
		return err
	}
	c.Units = c.table.Units
	skip := func(unit uint64) bool { return query.Skip != nil && query.Skip(c.Name, unit) }
	c.Complete = query.Pick == nil && !slices.ContainsFunc(c.Units, skip)
	c.files, err = c.table.Files(skip)
	if err != nil {
		return err
	}
	return c.group(ctx, query, nil)
}

// giveRulings looks at the directories of every origin, and only then judges.
func giveRulings(snap *snapshot.Snapshot, query Query, all []*Classification) error {
	groups := inIndexOrder(all)
	if len(groups) == 0 {
		return nil
	}
	survey := snap.Index.NewSurvey(query.Disk)
	for _, group := range groups {
		if err := survey.LookAtRows(&group.Origin); err != nil {
			return err
		}
	}
	survey.Finish()
	judge := newJudge(snap, query)
	for _, c := range all {
		c.rulings = make(map[cache.Origin]*ruling, len(c.Groups))
	}
	for _, group := range groups {
		session, remotes, err := survey.Rows(&group.Origin)
		if err != nil {
			return err
		}
		row := policy.Row{
			Dataset: group.from.Dataset, Partition: group.from.Name, Client: group.Client, Source: group.Source,
			Cwd: group.Cwd, Remotes: remotes,
		}
		group.from.rulings[group.Origin] = judge.rule(subject{row, session, group.Session != ""})
	}
	return nil
}

func newJudge(snap *snapshot.Snapshot, query Query) *judge {
	marks := query.Disk.Memory().Marks()
	cutoffs := snap.History.Cutoffs
	if query.Purpose == ForReplay {
		cutoffs = nil
	}
	return &judge{
		rules:      policy.Compile(snap.Policy.Settings, marks),
		cutoffs:    cutoff.NewIndex(cutoffs, marks.FoldCase),
		unreadable: snap.Index.Unreadable(),
		behind:     snap.Clients.Behind,
		bySession:  map[policy.SessionKey]sessionMatches{},
	}
}

// applyRulings gives each group its verdict. If a cutoff may divide one, the rows are grouped again.
func (c *Classification) applyRulings(ctx context.Context, pick func(*cache.Row) bool) error {
	mustRegroup := false
	for _, group := range c.Groups {
		ruling := c.rulings[group.Origin]
		group.Verdict = ruling.verdictWithoutCutoffs()
		if ruling.standing.Reason == policy.None && len(ruling.cutoffs) > 0 {
			allAreLater := c.snap.Index.GoesByDatesAlone() && group.First > ruling.cutoffs.Latest() && len(ruling.summaries) == 0
			mustRegroup = mustRegroup || !allAreLater
		}
	}
	if !mustRegroup {
		return nil
	}
	return c.group(ctx, Query{Pick: pick}, c.newVerdicts)
}

// verdicts gives the verdict on each row of a scan. It serves one goroutine.
type verdicts func(*cache.Row) (policy.Verdict, error)

var errUnjudged = errors.New("a file changed while it was being read")

func (c *Classification) newVerdicts() verdicts {
	var origin *cache.Origin
	var current *ruling
	return func(row *cache.Row) (policy.Verdict, error) {
		if row.Origin != origin {
			origin = row.Origin
			current = c.rulings[*origin]
		}
		if current == nil {
			return policy.Verdict{}, errUnjudged
		}
		return current.verdict(row, c.snap.Index)
	}
}

// Rows returns the rows of the groups that keep accepts.
func (c *Classification) Rows(keep func(*Group) bool) *roaring64.Bitmap {
	rows := roaring64.New()
	for _, group := range c.Groups {
		if keep(group) {
			rows.Or(group.Rows)
		}
	}
	return rows
}

// Covering returns the rules of present policy that cover a group, and the cutoffs whose rules do.
func (c *Classification) Covering(group *Group) ([]policy.Match, cutoff.Covering) {
	ruling := c.rulings[group.Origin]
	return ruling.matches, ruling.cutoffs
}

// MayLeave returns the rows that nothing withholds from the classification's purpose.
func (c *Classification) MayLeave() *roaring64.Bitmap {
	return c.Rows(func(group *Group) bool { return c.purpose.Admits(group.Verdict) })
}

// UnitsWithout returns the partition's units, less any that may hold one of these classified rows.
func (c *Classification) UnitsWithout(rows *roaring64.Bitmap) []uint64 {
	holds := map[uint64]bool{}
	for _, file := range c.filesWith(rows) {
		holds[file.Unit] = true
	}
	return slices.DeleteFunc(slices.Clone(c.Units), func(unit uint64) bool { return holds[unit] })
}

// Arrived returns about when the first of these rows came into the cache. There must be some.
func (c *Classification) Arrived(rows *roaring64.Bitmap) time.Time {
	first := time.Now()
	for _, file := range c.filesWith(rows) {
		if arrived := c.table.Arrived(file); arrived.Before(first) {
			first = arrived
		}
	}
	return first
}

// filesWith returns the files that may hold any of the rows.
func (c *Classification) filesWith(rows *roaring64.Bitmap) (files []*cache.File) {
	if rows.IsEmpty() {
		return nil
	}
	for _, file := range c.files {
		keys, hasRows := c.spans[file]
		if hasRows && (rows.Contains(keys.lowest) || rows.Rank(keys.highest) > rows.Rank(keys.lowest)) {
			files = append(files, file)
		}
	}
	return files
}
