package transcript

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/added"
)

// This file decides when all histories are read again. That only adds: rows are dropped by their ids.

// checkVersion reads all again if the rules of reading have changed.
func (r *run) checkVersion() {
	offsets := r.offsets
	if offsets.Version >= added.Version {
		return
	}
	if offsets.Version == 0 && len(offsets.Entries) > 0 {
		offsets.FormerIDsUntil = time.Now().UTC()
	}
	offsets.Version = added.Version
	offsets.Rewind()
	r.hasNews = true
}

// checkSegments reads all again if a segment has gone since the last run, unless a prune took it. It was
// deleted, or set aside as damaged, and its rows may still be in a transcript.
func (r *run) checkSegments() {
	before := r.offsets.Cached
	now, err := r.cachedNow()
	if err != nil || now.Equal(before) {
		return // a cache that can't be listed fails the commit
	}
	if now.Pruned == before.Pruned && !now.Covers(before) {
		r.offsets.Rewind()
	}
	r.offsets.Cached = now
	r.hasNews = true
}

// noteSegments adds the segments of this moment to those that the next run expects.
func (r *run) noteSegments() {
	if now, err := r.cachedNow(); err == nil && now.Covers(r.offsets.Cached) {
		r.offsets.Cached.Ranges = now.Ranges
	}
}

func (r *run) cachedNow() (imports.Cached, error) {
	live, _, err := cache.ListSegments(cache.SegmentDir(r.State, catalog.Messages))
	cached := imports.Cached{Pruned: segment.PrunedSize(r.State)}
	for _, s := range live {
		if last := len(cached.Ranges) - 1; last >= 0 && cached.Ranges[last][1]+1 == s.First {
			cached.Ranges[last][1] = s.Last
		} else {
			cached.Ranges = append(cached.Ranges, [2]uint64{s.First, s.Last})
		}
	}
	return cached, err
}

// isBehind reports whether policy must be told of every line in a tree, since even the rows that are
// recorded were looked at under older rules, and may since have been pruned.
func (r *run) isBehind(tree *imports.Tree) bool {
	return slices.ContainsFunc(r.list.Clients, func(client added.Client) bool {
		_, isTaken := tree.Taken[client.ID]
		return isTaken && client.IsBehind() && r.before[client.ID].Rows > 0
	})
}

// formerRows says which messages the cache has under an id that their client repeats. The release ef98189
// recorded the first that it met under that id alone, and dropped the others.
type formerRows struct {
	has    map[formerRow]bool
	oldest map[string]int64 // by session: the time of its oldest cached row
}

type formerRow struct {
	session, id string
	micros      int64
}

func (r *run) readFormerRows(ctx context.Context) (*formerRows, error) {
	const longestID = 32
	rows := &formerRows{has: map[formerRow]bool{}, oldest: map[string]int64{}}
	listing, err := cache.List(r.State)
	if err != nil {
		return nil, err
	}
	for _, partition := range listing.Partitions {
		if !partition.Own || partition.Dataset.Name != catalog.Messages {
			continue
		}
		err = partition.Visit(ctx, func(row *cache.Row) {
			session := row.Origin.Session
			if oldest, known := rows.oldest[session]; !known || row.Time() < oldest {
				rows.oldest[session] = row.Time()
			}
			if len(row.MessageID()) <= longestID {
				rows.has[formerRow{session, string(row.MessageID()), row.Time()}] = true
			}
		})
	}
	return rows, err
}

// hasFormerRows reports whether a message was recorded under its FormerID. One that was read before, and is
// older than all that is left of its session, is taken to have been recorded and pruned.
func (r *recorder) hasFormerRows(message *agents.Message) bool {
	if message.FormerID == "" || message.Time >= r.round.offsets.FormerIDsUntil.UnixMicro() {
		return false
	}
	rows, err := r.round.formerRows()
	if err != nil {
		return false // a repeated row is better than a lost one
	}
	oldest, isCached := rows.oldest[message.Session]
	wasPruned := r.retells && r.task.resume >= 0 && (!isCached || message.Time < oldest)
	return wasPruned || rows.has[formerRow{message.Session, message.FormerID, message.Time}]
}
