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

// harmlessRows is a kind of fact: a table's files, and a build -> a set of rows. There is no room for another kind,
// so it shares one whose facts are also found by key alone.
const harmlessRows = turnOfSession

// fewestHarmless keeps ordinary ticks from storing a set that would save next to nothing.
const fewestHarmless = 4096

func harmlessKey(table *cache.Table) uint64 {
	return factKey(harmlessRows, xxh3.HashString(fmt.Sprint(build.Version, rulesVersion, table.Name, table.Units)))
}

// rowSets are the rows of one table in which the rules found nothing, and those in which they found something.
type rowSets struct{ harmless, suspect *roaring64.Bitmap }

func (n *maskNotes) setsOf(table *cache.Table) rowSets {
	if n.rows == nil {
		n.rows = map[*cache.Table]rowSets{}
	}
	if _, isKnown := n.rows[table]; !isKnown {
		n.rows[table] = rowSets{roaring64.New(), roaring64.New()}
	}
	return n.rows[table]
}

func (r *maskReader) noteHarmless(isHarmless bool) {
	sets := r.setsOf(r.row.Group.Table)
	if isHarmless {
		sets.harmless.Add(r.row.Key)
	} else {
		sets.suspect.Add(r.row.Key) // another row may have its number
	}
}

func (x *Index) addHarmless(notes *maskNotes) error {
	var pending facts.Pending
	for table, sets := range notes.rows {
		sets.harmless.AndNot(sets.suspect)
		if table.Dataset.Name != catalog.Messages || sets.harmless.GetCardinality() < fewestHarmless {
			continue
		}
		sets.harmless.RunOptimize()
		value, err := sets.harmless.ToBytes()
		if err != nil {
			return err
		}
		pending.Add(harmlessKey(table), value)
	}
	x.addFacts(&pending)
	return nil
}

// Harmless returns rows of the table in whose text and arguments the built-in rules find nothing. It may lack any.
func (m *Masking) Harmless(table *cache.Table) *roaring64.Bitmap {
	rows := roaring64.New()
	values, err := m.index.facts.Get(harmlessKey(table))
	if err != nil || len(values) == 0 || rows.UnmarshalBinary(values[0]) != nil {
		return roaring64.New()
	}
	return rows
}
