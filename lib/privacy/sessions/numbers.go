package sessions

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/statefile"
)

// This is the one rebuild detector. A cursor knows rows by number, and HypAware gives old numbers to
// new rows when its cache is rebuilt or rolled back. So the index keeps a fingerprint of each of
// HypAware's rows by number, and any number that comes with another one shows a rebuild. hypkit's own
// segments never reuse a number.

type numberedRow struct {
	number      uint64
	fingerprint uint32
}

// A fact holds the rows of one chunk of numbers: for each, its number's last byte and its fingerprint.
const (
	chunkSize  = 256
	entryBytes = 5
)

// comparison is how some rows compare with the fingerprints recorded for their numbers.
type comparison struct {
	reused    bool
	unchanged *roaring64.Bitmap
}

func (x *Index) chunkKey(partition string, number uint64) uint64 {
	var rebuilds int
	if record := x.file.Partitions[partition]; record != nil {
		rebuilds = len(record.Rebuilds) // a rebuild starts the fingerprints afresh
	}
	return factKey(fingerprintsOfRows, xxh3.HashStringSeed(partition, number/chunkSize)+uint64(rebuilds)<<4)
}

// eachChunk calls do with each run of sorted rows whose numbers are in one chunk.
func eachChunk(rows []numberedRow, do func(chunk []numberedRow) error) error {
	for len(rows) > 0 {
		end := 1
		for end < len(rows) && rows[end].number/chunkSize == rows[0].number/chunkSize {
			end++
		}
		if err := do(rows[:end]); err != nil {
			return err
		}
		rows = rows[end:]
	}
	return nil
}

// compareNumbers also sorts the rows.
func (x *Index) compareNumbers(partition string, rows []numberedRow) (comparison, error) {
	slices.SortFunc(rows, func(a, b numberedRow) int { return cmp.Compare(a.number, b.number) })
	result := comparison{unchanged: roaring64.New()}
	err := eachChunk(rows, func(chunk []numberedRow) error {
		values, err := x.facts.Get(x.chunkKey(partition, chunk[0].number))
		var isKnown [chunkSize]bool
		var known [chunkSize]uint32
		for entry := range slices.Chunk(slices.Concat(values...), entryBytes) {
			isKnown[entry[0]] = true
			known[entry[0]] = binary.LittleEndian.Uint32(entry[1:])
		}
		for _, row := range chunk {
			switch slot := row.number % chunkSize; {
			case !isKnown[slot]:
			case known[slot] == row.fingerprint:
				result.unchanged.Add(row.number)
			default:
				result.reused = true
			}
		}
		return err
	})
	return result, err
}

func (x *Index) recordNumbers(partition string, rows []numberedRow, compared comparison) {
	if compared.reused {
		record := x.record(partition)
		record.Rebuilds = append(record.Rebuilds, statefile.Rows{Bitmap: compared.unchanged})
	} else {
		rows = slices.DeleteFunc(rows, func(row numberedRow) bool { return compared.unchanged.Contains(row.number) })
	}
	var batch facts.Pending
	var value []byte
	_ = eachChunk(rows, func(chunk []numberedRow) error {
		value = value[:0]
		for _, row := range chunk {
			value = binary.LittleEndian.AppendUint32(append(value, byte(row.number)), row.fingerprint)
		}
		batch.Add(x.chunkKey(partition, chunk[0].number), value)
		return nil
	})
	x.addFacts(&batch)
}

// Rebuilds returns, for each time that a partition has reused numbers, those that kept their meaning.
func (x *Index) Rebuilds(partition string) []statefile.Rows {
	if record := x.file.Partitions[partition]; record != nil {
		return record.Rebuilds
	}
	return nil
}

// Contradicts reports whether any of these numbers now stands for a row with another fingerprint.
func (x *Index) Contradicts(partition string, fingerprints map[uint64]uint64) (bool, error) {
	var rows []numberedRow
	for number, fingerprint := range fingerprints {
		rows = append(rows, numberedRow{number, uint32(fingerprint)})
	}
	compared, err := x.compareNumbers(partition, rows)
	return compared.reused, err
}

// UnchangedNumbers returns those of a partition's numbers that mean the same rows as they did to an earlier index.
func (x *Index) UnchangedNumbers(partition string, earlier *Index, numbers *roaring64.Bitmap) *roaring64.Bitmap {
	return x.UnchangedSince(partition, len(earlier.Rebuilds(partition)), numbers)
}

// UnchangedSince is UnchangedNumbers for the time at which the partition had been rebuilt that often.
func (x *Index) UnchangedSince(partition string, count int, numbers *roaring64.Bitmap) *roaring64.Bitmap {
	rebuilds := x.Rebuilds(partition)
	for _, unchanged := range rebuilds[min(count, len(rebuilds)):] {
		numbers = roaring64.And(numbers, unchanged.Bitmap)
	}
	return numbers
}
