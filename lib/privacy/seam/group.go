package seam

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

type groupKey struct {
	origin  cache.Origin
	verdict policy.Verdict
}

// span is the range of a file's keys.
type span struct{ lowest, highest uint64 }

// grouper sorts one worker's rows into groups. Neighbours are mostly alike, so it works a run at a time.
type grouper struct {
	verdictOf verdicts // nil to group by origin alone
	groups    map[groupKey]*Group
	spans     map[*cache.File]span

	origin *cache.Origin
	file   *cache.File
	group  *Group
	run    []uint64 // keys of that group and file, not yet added
}

// group scans the classification's files, and replaces its groups. newVerdicts may be nil.
func (c *Classification) group(ctx context.Context, query Query, newVerdicts func() verdicts) error {
	groupers := make([]*grouper, cache.WorkersFor(c.files))
	for i := range groupers {
		groupers[i] = &grouper{groups: map[groupKey]*Group{}, spans: map[*cache.File]span{}}
		if newVerdicts != nil {
			groupers[i].verdictOf = newVerdicts()
		}
	}
	err := c.table.Scan(ctx, c.files, len(groupers), func(worker int, row *cache.Row) error {
		if query.Observe != nil {
			query.Observe(worker, row)
		}
		if query.Pick != nil && !query.Pick(row) {
			return nil
		}
		return groupers[worker].add(row)
	})
	if err != nil {
		return err
	}
	all := groupers[0]
	all.endRun()
	for _, other := range groupers[1:] {
		other.endRun()
		all.merge(other)
	}
	c.spans = all.spans
	c.Groups = slices.SortedFunc(maps.Values(all.groups), func(a, b *Group) int {
		return cmp.Compare(a.Rows.Minimum(), b.Rows.Minimum())
	})
	c.All = c.Rows(func(*Group) bool { return true })
	return nil
}

func (g *grouper) add(row *cache.Row) (err error) {
	const longestRun = 4096
	var verdict policy.Verdict
	if g.verdictOf != nil {
		verdict, err = g.verdictOf(row)
		if err != nil {
			return err
		}
	}
	if row.Origin != g.origin || verdict != g.group.Verdict || len(g.run) == longestRun {
		g.endRun()
		g.origin = row.Origin // a new row group has a new origin, so this also notices a new file
		g.file = row.Group.File
		g.group = g.groupOf(groupKey{*row.Origin, verdict})
	}
	g.run = append(g.run, row.Key)
	if date := row.Time(); date != cache.Undated {
		g.group.First = min(g.group.First, date)
		g.group.Last = max(g.group.Last, date)
	}
	return nil
}

func (g *grouper) groupOf(key groupKey) *Group {
	if g.groups[key] == nil {
		g.groups[key] = &Group{key.origin, key.verdict, roaring64.New(), math.MaxInt64, math.MinInt64}
	}
	return g.groups[key]
}

func (g *grouper) endRun() {
	if len(g.run) == 0 {
		return
	}
	g.group.Rows.AddMany(g.run)
	g.widen(g.file, span{slices.Min(g.run), slices.Max(g.run)})
	g.run = g.run[:0]
}

func (g *grouper) widen(file *cache.File, more span) {
	if keys, known := g.spans[file]; known {
		more = span{min(keys.lowest, more.lowest), max(keys.highest, more.highest)}
	}
	g.spans[file] = more
}

func (g *grouper) merge(other *grouper) {
	for key, more := range other.groups {
		group := g.groups[key]
		if group == nil {
			g.groups[key] = more
			continue
		}
		group.Rows.Or(more.Rows)
		group.First = min(group.First, more.First)
		group.Last = max(group.Last, more.Last)
	}
	for file, keys := range other.spans {
		g.widen(file, keys)
	}
}

// classifiedGroup is a group with the classification that holds it.
type classifiedGroup struct {
	*Group
	from    *Classification
	session policy.SessionKey
}

// inIndexOrder returns all the groups in the order in which the index stores their sessions, which it reads quickest.
func inIndexOrder(all []*Classification) (groups []classifiedGroup) {
	for _, c := range all {
		groups = slices.Grow(groups, len(c.Groups))
		for _, group := range c.Groups {
			groups = append(groups, classifiedGroup{group, c, sessions.KeyOfRows(&group.Origin)})
		}
	}
	slices.SortFunc(groups, func(a, b classifiedGroup) int { return cmp.Compare(a.session, b.session) })
	return groups
}
