package holdback

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"hypkit/lib/cache"
	"hypkit/lib/catalog"
	"hypkit/lib/policy"
	"hypkit/lib/statefile"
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
	RowsOnly bool             `json:"rows_only,omitempty"` // dates play no part

	// Files list the cached rows that the dates don't cover, and Latest is the last date among them.
	Files  []string `json:"files,omitempty"`
	Latest int64    `json:"latest,omitempty"`
	// Unscanned partitions couldn't be read, and all their rows are held until they can be.
	Unscanned []string `json:"unscanned,omitempty"`

	once    sync.Once
	matcher *policy.Matcher
	unsaved map[string]*rowList
	load    sync.Once
	rows    []statefile.Hashes
	loadErr error
}

// rowList knows rows by what they are, not by number, so it outlasts a rebuilt cache.
type rowList struct {
	statefile.Version
	Rows statefile.Hashes `json:"rows"`
}

func (l *rowList) Validate() error {
	if len(l.Rows) == 0 {
		return errors.New("it lists no rows")
	}
	return l.Version.Validate()
}

func rowListPath(state statefile.Dir, name string) string { return state.Own("held", name+".json") }

// identities are two, since compaction can change a part_id and a rebuild changes the number.
func identities(row *cache.Row) [2]uint64 {
	fingerprint := row.Fingerprint()
	if id := row.PartID(); len(id) > 0 {
		return [2]uint64{xxh3.Hash(id), xxh3.HashSeed(nil, row.Key) ^ fingerprint}
	}
	return [2]uint64{fingerprint, fingerprint}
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

// capture lists the cached rows that the period covers and its dates don't. only, if not nil, narrows them.
func (p *Period) capture(ctx context.Context, partitions []*cache.Partition, places *policy.Places, only func(*cache.Partition, uint64) bool) error {
	var hashes []uint64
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
			if covered && !c.spans(row.Time()) && (only == nil || only(partition, row.Key)) {
				both := identities(row)
				hashes, p.Latest = append(hashes, both[:]...), max(p.Latest, row.Time())
			}
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			p.Unscanned = append(p.Unscanned, partition.Name)
		}
	}
	if len(hashes) > 0 {
		name := uuid.NewString()
		p.Files, p.unsaved = append(p.Files, name), map[string]*rowList{name: {statefile.V1, statefile.NewHashes(hashes)}}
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
				list = &rowList{}
				if found, err := statefile.Read(rowListPath(state, name), list); err != nil {
					p.loadErr = err
				} else if !found {
					p.loadErr = &statefile.Damaged{Path: rowListPath(state, name), Cause: statefile.ErrVanished}
				}
			}
			p.rows = append(p.rows, list.Rows)
		}
	})
	return p.loadErr
}

// lists panics with the damage if the period's files can't be read, as a scan expects.
func (p *Period) lists(state statefile.Dir, row *cache.Row) bool {
	if len(p.Files) == 0 || row.Time() > p.Latest {
		return false
	}
	if err := p.loadRows(state); err != nil {
		panic(err)
	}
	both := identities(row)
	return slices.ContainsFunc(p.rows, func(rows statefile.Hashes) bool { return rows.Contains(both[0]) || rows.Contains(both[1]) })
}
