package sessions

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/build"
	"hypkit/lib/base/catalog"
	"hypkit/lib/base/facts"
	"hypkit/lib/cache"
)

// A first sync reads each message twice: here for its secrets, and then to encode it. So that the rules run only once,
// the index keeps the rows in whose text and arguments they found nothing. That holds only for the same build of
// hypkit and the very same files. Otherwise nothing is found here, and the rules run again.

// harmlessRows is a kind of fact: a FileSet and a build -> a set of rows. There is no room for another kind,
// so it shares one whose facts are also found by key alone.
const harmlessRows = turnOfSession

// fewestHarmless keeps ordinary ticks from storing a set that would save next to nothing.
const fewestHarmless = 4096

// FileSet is one of hypkit's own segments, or the whole of one of HypAware's tables, whose files are many and small.
type FileSet struct {
	table   *cache.Table
	segment uint64 // its unit, or 0
}

func (f FileSet) key() uint64 {
	units := f.table.Units
	if f.table.Own {
		units = []uint64{f.segment}
	}
	return factKey(harmlessRows, xxh3.HashString(fmt.Sprint(build.Version, rulesVersion, f.table.Name, units)))
}

// FileSetOf returns the set that holds a row.
func FileSetOf(row *cache.Row) FileSet {
	if row.Group.Table.Own {
		return FileSet{row.Group.Table, row.Group.File.Unit}
	}
	return FileSet{table: row.Group.Table}
}

// rowSets are the rows of some files in which the rules found nothing, and those in which they found something.
type rowSets struct{ harmless, suspect *roaring64.Bitmap }

func (n *maskNotes) setsOf(files FileSet) rowSets {
	if n.rows == nil {
		n.rows = map[FileSet]rowSets{}
	}
	if _, isKnown := n.rows[files]; !isKnown {
		n.rows[files] = rowSets{roaring64.New(), roaring64.New()}
	}
	return n.rows[files]
}

func (r *maskReader) noteHarmless(isHarmless bool) {
	sets := r.setsOf(FileSetOf(r.row))
	if isHarmless {
		sets.harmless.Add(r.row.Key)
	} else {
		sets.suspect.Add(r.row.Key) // another row may have its number
	}
}

func (x *Index) addHarmless(notes *maskNotes) error {
	var pending facts.Pending
	for files, sets := range notes.rows {
		sets.harmless.AndNot(sets.suspect)
		if files.table.Dataset.Name != catalog.Messages || sets.harmless.GetCardinality() < fewestHarmless {
			continue
		}
		sets.harmless.RunOptimize()
		value, err := sets.harmless.ToBytes()
		if err != nil {
			return err
		}
		pending.Add(files.key(), value)
	}
	x.addFacts(&pending)
	return nil
}

// Harmless returns rows of the files in whose text and arguments the built-in rules find nothing. It may lack any.
func (m *Masking) Harmless(files FileSet) *roaring64.Bitmap {
	rows := roaring64.New()
	values, err := m.index.facts.Get(files.key())
	if err != nil || len(values) == 0 || rows.UnmarshalBinary(values[0]) != nil {
		return roaring64.New()
	}
	return rows
}
