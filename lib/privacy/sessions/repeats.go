package sessions

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/statefile"
)

// This file knows a message that comes into the cache a second time, under a new number: after a prune, or
// imported again because its segment was lost. A destination that had it then doesn't get it twice.

// identifiedRow is one of hypkit's own messages.
type identifiedRow struct{ identity, number uint64 }

// numbersKey finds the numbers that a message has had, by its identity.
func numbersKey(identity uint64) uint64 { return factKey(numbersOfMessage, identity) }

// identityKey finds a repeated message's identity, by its number.
func identityKey(number uint64) uint64 { return factKey(numbersOfMessage, xxh3.HashSeed(nil, number)) }

func (x *Index) recordIdentities(record *partitionRecord, rows []identifiedRow) error {
	slices.SortFunc(rows, func(a, b identifiedRow) int { return cmp.Compare(a.identity, b.identity) })
	var batch facts.Pending
	var room [8]byte
	for _, row := range rows {
		numbers, err := x.numbersUnder(numbersKey(row.identity))
		if err != nil {
			return err
		}
		if slices.Contains(numbers, row.number) {
			continue
		}
		batch.Add(numbersKey(row.identity), binary.LittleEndian.AppendUint64(room[:0], row.number))
		if len(numbers) == 0 {
			continue
		}
		batch.Add(identityKey(row.number), binary.LittleEndian.AppendUint64(room[:0], row.identity))
		if record.Repeats == nil {
			record.Repeats = new(statefile.NewRows())
		}
		record.Repeats.Add(row.number)
	}
	x.addFacts(&batch)
	return nil
}

func (x *Index) numbersUnder(key uint64) (numbers []uint64, err error) {
	err = x.facts.Range(key, key, func(_ uint64, value []byte) {
		numbers = append(numbers, binary.LittleEndian.Uint64(value))
	})
	return numbers, err
}

// FormerNumbers returns, for those of some rows that have been in the cache before, all their numbers.
func (x *Index) FormerNumbers(partition string, rows *roaring64.Bitmap) (map[uint64][]uint64, error) {
	record := x.file.Partitions[partition]
	if record == nil || record.Repeats == nil {
		return nil, nil
	}
	former := map[uint64][]uint64{}
	for _, number := range roaring64.And(rows, record.Repeats.Bitmap).ToArray() {
		identities, err := x.numbersUnder(identityKey(number))
		if err == nil && len(identities) > 0 {
			former[number], err = x.numbersUnder(numbersKey(identities[0]))
		}
		if err != nil {
			return nil, err
		}
	}
	return former, nil
}

// RowsOf returns how many rows one of hypkit's own segments had when it was read.
func (x *Index) RowsOf(partition string, unit uint64) (rows int64, isKnown bool) {
	if record := x.file.Partitions[partition]; record != nil {
		rows, isKnown = record.Rows[unit]
	}
	return rows, isKnown
}

// recordRows keeps the count of each live segment, for a repair to say what a damaged one held.
func (r *partitionRecord) recordRows(read map[uint64]int64) {
	maps.Copy(read, r.Rows)
	maps.DeleteFunc(read, func(unit uint64, _ int64) bool { return !r.Units.Contains(unit) })
	r.Rows = read
}
