package sessions

import (
	"context"
	"errors"
	"slices"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
)

// Unreadable is a partition that may hold rows which the index hasn't seen.
type Unreadable struct {
	Partition *cache.Partition
	Err       error
}

// CatchUpOptions says how the index is brought up to date.
type CatchUpOptions struct {
	Now time.Time
	// SkipCalls saves finding what must be masked. Such an index can't be saved, and no row can be encoded by it.
	SkipCalls bool
}

// CatchUp reads the rows that are new to the index, and looks at their directories. A partition that
// can't be read is no error here: Unreadable lists it.
func (x *Index) CatchUp(ctx context.Context, all *cache.Listing, r *dirs.Resolver, options CatchUpOptions) error {
	x.hasCalls = !options.SkipCalls
	x.unreadable = nil
	if options.Now.UnixMicro() < x.file.IndexedAt { // the clock was set back, so more rows are now dated ahead
		x.file.forgetUnits()
	}
	var masks maskNotes
	for _, partition := range all.Partitions {
		record := x.record(partition.Name)
		if stamp := partition.Stamp(); stamp != "" && stamp == record.Stamp {
			continue
		}
		var found *findings
		err := partition.Read(func(table *cache.Table) (err error) {
			found, err = x.readNewRows(ctx, table, options)
			return err
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			x.unreadable = append(x.unreadable, Unreadable{partition, partition.Failed(err)})
			continue
		}
		if err := x.takeIn(found, r, options.Now); err != nil {
			return err
		}
		masks.merge(&found.masks)
	}
	return x.addMaskNotes(&masks)
}

func (x *Index) record(partition string) *partitionRecord {
	if x.file.Partitions[partition] == nil {
		x.file.Partitions[partition] = &partitionRecord{}
	}
	return x.file.Partitions[partition]
}

// readNewRows scans the units that the index hasn't read. If their numbers show that the table was
// rebuilt, it scans all of it, to learn which numbers still mean what they did.
func (x *Index) readNewRows(ctx context.Context, table *cache.Table, options CatchUpOptions) (*findings, error) {
	record := x.record(table.Name)
	found, err := x.scanRows(ctx, table, record, options)
	if err != nil {
		return nil, err
	}
	found.numbers, err = x.compareNumbers(table.Name, found.numbered)
	if err != nil || !found.numbers.reused {
		return found, err
	}
	found, err = x.scanRows(ctx, table, &partitionRecord{UnreadSince: record.UnreadSince}, options)
	if err != nil {
		return nil, err
	}
	found.numbers, err = x.compareNumbers(table.Name, found.numbered)
	return found, err
}

func (x *Index) takeIn(found *findings, resolver *dirs.Resolver, now time.Time) error {
	if err := x.Add(&found.notes, resolver, now); err != nil {
		return err
	}
	for place := range found.notes.places {
		if place.Cwd != "" {
			x.file.NewDirs[place.Cwd] = now.UnixMicro()
		}
	}
	if err := x.RecordFirstSeen(found.firstSeen); err != nil {
		return err
	}
	x.addClients(found.clients)
	x.recordNumbers(found.table.Name, found.numbered, found.numbers)

	record := x.record(found.table.Name)
	if err := x.recordIdentities(record, found.identified); err != nil {
		return err
	}
	units := statefile.NewHashes(found.table.Units)
	if !slices.Equal(units, record.Units) {
		x.file.IndexedAt = now.UnixMicro()
		x.changed = true
	}
	x.changed = x.changed || record.Stamp != found.table.Stamp() || record.UnreadSince != 0
	record.Units = units
	record.Spans = found.table.Spans
	record.recordRows(found.rows)
	record.Stamp = found.table.Stamp()
	record.UnreadSince = 0
	return nil
}

// Unreadable returns the partitions that CatchUp couldn't read.
func (x *Index) Unreadable() []Unreadable { return x.unreadable }

// Open returns a partition's table, if the index has read all of it.
func (x *Index) Open(partition *cache.Partition) (*cache.Table, error) {
	for _, unreadable := range x.unreadable {
		if unreadable.Partition == partition {
			return nil, unreadable.Err
		}
	}
	table, err := partition.Open()
	if err != nil {
		return nil, err
	}
	record := x.file.Partitions[partition.Name]
	if record == nil {
		return nil, errors.New("the index of sessions is not up to date")
	}
	if slices.ContainsFunc(table.Units, func(unit uint64) bool { return !record.Units.Contains(unit) }) {
		return nil, cache.ErrRewritten
	}
	return table, nil
}

// CutoffAt records that a cutoff was made, for the partitions that couldn't be read at the time.
func (x *Index) CutoffAt(at int64) {
	for _, unreadable := range x.unreadable {
		x.MarkUnread(unreadable.Partition.Name, at)
	}
}

// MarkUnread makes the rows that are next found in a partition count as having been there at the given time.
func (x *Index) MarkUnread(partition string, at int64) {
	if record := x.record(partition); record.UnreadSince == 0 || at < record.UnreadSince {
		record.UnreadSince = at
		x.changed = true
	}
}
