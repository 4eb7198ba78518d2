package holdback

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/google/uuid"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
)

// noBeginning is the start of a period whose start is not known.
const noBeginning = math.MinInt64

// Period is a stretch of time in which some rows were kept local. It holds back those of them that
// are dated within it, and those that were in the cache at its end.
type Period struct {
	// The rows that it is about:
	Clients    []string      `json:"clients,omitempty"`
	Marks      *policy.Marks `json:"marks,omitempty"`
	Everything bool          `json:"everything,omitempty"`
	OrgOnly    bool          `json:"org_only,omitempty"` // blob destinations still get them

	// Since is by client or directory. One that is absent has no beginning.
	Since    map[string]int64 `json:"since,omitempty"`
	End      int64            `json:"end"`
	RowsOnly bool             `json:"rows_only,omitempty"` // it holds only the rows recorded as withheld

	// Files list the cached rows that the dates don't cover. Latest is the last date among them and
	// among the rows recorded as withheld.
	Files  []string `json:"files,omitempty"`
	Latest int64    `json:"latest,omitempty"`
	// Unscanned partitions couldn't be read, and all their rows are held until they can be.
	Unscanned []string `json:"unscanned,omitempty"`

	once    sync.Once
	matcher *policy.Matcher
	unsaved map[string]*RowList
	load    sync.Once
	rows    []*RowList
	loadErr error
}

func rowListPath(state statefile.Dir, name string) string {
	return state.HypkitPath("held", name+".json")
}

// cover is a period's claim on rows of one origin.
type cover struct {
	*Period
	by    string
	start int64
}

// covers reports whether the period is about such a row, and since when.
func (p *Period) covers(dataset *catalog.Dataset, row *cache.Origin, now *policy.Place) (c cover, ok bool) {
	c = cover{p, "", math.MaxInt64}
	claim := func(by string, keys ...string) {
		c.by, ok = by, true
		for _, key := range keys {
			if since, seen := p.Since[key]; seen {
				c.start = min(c.start, since)
			} else {
				c.start = noBeginning
			}
		}
	}
	if p.Everything {
		claim("everything", "")
	}
	if p.Marks != nil {
		p.once.Do(func() { p.matcher = policy.NewMatcher(*p.Marks) })
		if then := p.matcher.Match(row.Cwd, now.Spellings...); then.Withholds() {
			claim(then.By, then.Covering...)
		}
	}
	for i, client := range p.Clients {
		if policy.JudgeClient(p.Clients[i:i+1], dataset, row).Rule != policy.None {
			claim(client, client)
		}
	}
	return c, ok
}

func (c cover) spans(time int64) bool { return !c.RowsOnly && c.start <= time && time <= c.End }

// capture lists the cached rows that the period covers and its dates don't.
func (p *Period) capture(ctx context.Context, partitions []*cache.Partition, places *policy.Places) error {
	var list RowList
	p.Unscanned = nil
	for _, partition := range partitions {
		var origin *cache.Origin
		var c cover
		var covered bool
		err := partition.Visit(ctx, func(row *cache.Row) {
			if row.Origin() != origin {
				origin = row.Origin()
				now := places.Locate(origin.Cwd)
				c, covered = p.covers(partition.Dataset, origin, now)
				// A directory that is still kept local gets its own period when that ends.
				covered = covered && (p.Marks == nil || !now.Withholds())
			}
			if covered && !c.spans(row.Time()) {
				list.Add(row)
			}
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			p.Unscanned = append(p.Unscanned, partition.Name)
		}
	}
	if len(list.Rows) > 0 {
		name := uuid.NewString()
		p.Files, p.unsaved = append(p.Files, name), map[string]*RowList{name: join(&list)}
		p.Latest = max(p.Latest, list.Latest)
	}
	return nil
}

func (p *Period) saveRows(state statefile.Dir) error {
	for name, list := range p.unsaved {
		if err := statefile.WriteJSON(rowListPath(state, name), list); err != nil {
			return err
		}
	}
	p.unsaved = nil
	return nil
}

// loadRows is put off until a row's date calls for it, so that a tick doesn't pay for old periods.
func (p *Period) loadRows(state statefile.Dir) error {
	p.load.Do(func() {
		for _, name := range p.Files {
			list := p.unsaved[name]
			if list == nil {
				list = &RowList{}
				if found, err := statefile.Read(rowListPath(state, name), list); err != nil {
					p.loadErr = err
				} else if !found {
					p.loadErr = &statefile.Damaged{Path: rowListPath(state, name), Cause: statefile.ErrVanished}
				}
			}
			p.rows = append(p.rows, list)
		}
	})
	return p.loadErr
}

// lists panics with the damage if a list can't be read, as a scan expects.
func (h *History) lists(p *Period, row *cache.Row) bool {
	if row.Time() > p.Latest {
		return false
	}
	if err := p.loadRows(h.state); err != nil {
		panic(err)
	}
	if slices.ContainsFunc(p.rows, func(list *RowList) bool { return list.has(row) }) {
		return true
	}
	withheld, err := h.withheld()
	if err != nil {
		panic(err)
	}
	return withheld.has(row)
}
