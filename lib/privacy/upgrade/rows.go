package upgrade

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

// longAgo is earlier than any row's date. The cutoff at this time is in effect a list of rows.
const longAgo = math.MinInt64 + 1

type rowList struct {
	statefile.Version
	Rows statefile.Hashes `json:"rows"`
}

type cursorFile struct {
	statefile.Version
	Partitions map[string]cursorRecord `json:"partitions"`
}

type cursorRecord struct {
	Withheld  statefile.Rows    `json:"withheld"`
	Inherited statefile.Rows    `json:"inherited"` // passed by HypAware's exporter
	Witnesses map[uint64]uint64 `json:"witnesses"` // some rows' fingerprints, by number
	Calls     statefile.Hashes  `json:"sensitive_calls"`
	// orgSince is when the cursor's org was joined, if it wasn't the first. Rows from before that were
	// withheld from the org alone.
	orgSince int64
}

// carrier moves what version 1 knew of single rows into the index and the cutoffs.
type carrier struct {
	State   statefile.Dir
	Listing *cache.Listing
	Index   *sessions.Index
	Now     time.Time
	// Repairing lets a list be damaged. Every cached row that a cutoff could cover is then held.
	Repairing bool

	seenBy  map[uint64]int64 // by version 1's hash of a row
	cutoffs cutoff.List
}

// carryRows returns the cutoffs with those that it adds. It runs before the index has read the cache.
func (c *carrier) carryRows(ctx context.Context, old *History, cutoffs cutoff.List) (cutoff.List, error) {
	c.seenBy = map[uint64]int64{}
	c.cutoffs = cutoffs
	if err := c.readLists(old); err != nil {
		return cutoffs, err
	}
	records, err := c.readCursors(old)
	if err != nil {
		return cutoffs, err
	}
	var sightings []sessions.FirstSeen
	for _, partition := range c.Listing.Partitions {
		sightings = append(sightings, c.carryPartition(ctx, partition, records[partition.Name])...)
	}
	for hash, at := range c.seenBy { // rows that have been pruned may come back
		sightings = append(sightings, sessions.FirstSeen{Identity: hash, At: at})
	}
	for _, sighting := range sightings {
		if sighting.At == longAgo {
			c.cutoffs = c.cutoffs.With(longAgo, &policy.Rule{Kind: policy.Everything, Name: "this work"})
			break
		}
	}
	return c.cutoffs, errors.Join(context.Cause(ctx), c.Index.RecordFirstSeen(sightings))
}

func (c *carrier) readLists(old *History) error {
	paths, err := statefile.SavedFiles(c.State.HypkitPath("withheld"))
	for _, path := range paths {
		err = errors.Join(err, c.readList(path, longAgo))
	}
	for _, p := range old.Periods {
		for _, name := range p.Files {
			err = errors.Join(err, c.readList(c.State.HypkitPath("held", name+".json"), p.End))
		}
		for _, partition := range p.Unscanned {
			c.Index.MarkUnread(partition, p.End)
		}
	}
	return err
}

func (c *carrier) readList(path string, seenAt int64) error {
	var list rowList
	found, err := statefile.Read(path, &list)
	if !found {
		err = &statefile.Damaged{Path: path, Cause: statefile.ErrVanished}
	}
	if c.Repairing && statefile.IsDamage(err) {
		for _, partition := range c.Listing.Partitions {
			c.Index.MarkUnread(partition.Name, longAgo+1)
		}
		return nil
	}
	for _, hash := range list.Rows {
		if earlier, known := c.seenBy[hash]; !known || seenAt < earlier {
			c.seenBy[hash] = seenAt
		}
	}
	return err
}

// readCursors returns every cursor's records, by partition.
func (c *carrier) readCursors(old *History) (map[string][]cursorRecord, error) {
	records := map[string][]cursorRecord{}
	paths, err := statefile.SavedFiles(c.State.CursorsDir())
	for _, path := range paths {
		var file cursorFile
		_, readErr := statefile.Load(path, &file)
		err = errors.Join(err, readErr)
		for partition, record := range file.Partitions {
			record.orgSince = old.orgSince(filepath.Base(path))
			records[partition] = append(records[partition], record)
			c.Index.AddSensitiveCalls(record.Calls)
		}
	}
	return records, err
}

// orgSince reads a cursor's name, which for an org's server ends in the number of changes of org.
func (h *History) orgSince(cursorName string) int64 {
	_, suffix, _ := strings.Cut(strings.TrimSuffix(cursorName, ".json"), "-")
	moves, _ := strconv.Atoi(suffix) // 0 for a blob store
	for _, p := range h.Periods {
		if p.OrgOnly {
			moves--
		}
		if p.OrgOnly && moves == 0 {
			return p.End
		}
	}
	return longAgo
}

// carryPartition returns, under their present identities, the cached rows that version 1 held back.
func (c *carrier) carryPartition(
	ctx context.Context, partition *cache.Partition, records []cursorRecord,
) (sightings []sessions.FirstSeen) {
	var matched []uint64
	isRebuilt := make([]bool, len(records))
	passed := make([][]sessions.FirstSeen, len(records))
	err := partition.Visit(ctx, func(row *cache.Row) {
		seenAt, isListed := c.listedAt(row)
		if isListed {
			sightings = appendSightings(sightings, row, seenAt)
			matched = append(matched, row.Fingerprint())
		}
		for i, record := range records {
			if witness, ok := record.Witnesses[row.Key]; ok && witness != row.Fingerprint() {
				isRebuilt[i] = true
			}
			if holds(record.Withheld, row.Key) && min(seenAt, row.Time()) > record.orgSince || undatedHeld(record, row) {
				passed[i] = appendSightings(passed[i], row, longAgo)
			}
		}
	})
	if err != nil {
		c.holdUnreadable(partition, records)
		return nil
	}
	for _, fingerprint := range matched { // it would also match new rows of the same session and time
		delete(c.seenBy, fingerprint)
	}
	for i, record := range records {
		if !isRebuilt[i] {
			sightings = append(sightings, passed[i]...)
			c.holdInherited(partition, record.Inherited.Bitmap)
		}
	}
	return sightings
}

func holds(rows statefile.Rows, key uint64) bool { return rows.Bitmap != nil && rows.Contains(key) }

// undatedHeld is for a withheld row with no date, which can't be told to be from before an org was joined.
func undatedHeld(record cursorRecord, row *cache.Row) bool {
	return row.Time() == cache.Undated && holds(record.Withheld, row.Key)
}

// listedAt returns math.MaxInt64 for a row that no list has.
func (c *carrier) listedAt(row *cache.Row) (seenAt int64, isListed bool) {
	seenAt = math.MaxInt64
	if len(c.seenBy) == 0 {
		return seenAt, false
	}
	identities := row.Identities()
	for _, hash := range []uint64{identities[0], identities[1], row.Fingerprint()} {
		if at, ok := c.seenBy[hash]; ok {
			seenAt = min(seenAt, at)
		}
	}
	return seenAt, seenAt != math.MaxInt64
}

func appendSightings(sightings []sessions.FirstSeen, row *cache.Row, at int64) []sessions.FirstSeen {
	for _, identity := range row.Identities() {
		sightings = append(sightings, sessions.FirstSeen{Identity: identity, At: at})
	}
	return sightings
}

func (c *carrier) holdInherited(partition *cache.Partition, inherited *roaring64.Bitmap) {
	if inherited != nil && !inherited.IsEmpty() {
		rule := &policy.Rule{Kind: policy.PassedByHypAware, Partition: partition.Name, UpTo: inherited.Maximum()}
		c.cutoffs = c.cutoffs.With(c.Now.UnixMicro(), rule)
	}
}

// holdUnreadable holds all of a partition back if it has withheld rows that can't now be told from the rest.
func (c *carrier) holdUnreadable(partition *cache.Partition, records []cursorRecord) {
	c.Index.MarkUnread(partition.Name, c.Now.UnixMicro())
	for _, record := range records {
		c.holdInherited(partition, record.Inherited.Bitmap)
		if record.Withheld.Bitmap != nil && !record.Withheld.IsEmpty() {
			rule := &policy.Rule{Kind: policy.Everything, Name: "some of " + partition.Name, Partition: partition.Name}
			c.cutoffs = c.cutoffs.With(c.Now.UnixMicro(), rule)
		}
	}
}
