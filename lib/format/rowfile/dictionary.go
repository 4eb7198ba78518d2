package rowfile

import "encoding/binary"

// dictionary numbers the distinct values of a column.
type dictionary struct {
	// pays says that the entries are at most half of the whole. Readers work once for each entry,
	// which is a gain only if entries repeat. Otherwise the other fields are not complete.
	pays    bool
	numbers map[string]int32
	entries []string // in PLAIN form
	size    int      // of the entries
	indexes []int32  // the entry of each value
}

// build reads PLAIN byte arrays, which must not change while the dictionary is in use.
func (d *dictionary) build(values []byte) {
	if d.numbers == nil {
		d.numbers = map[string]int32{}
	}
	clear(d.numbers)
	d.entries = d.entries[:0]
	d.size = 0
	d.indexes = d.indexes[:0]
	d.pays = len(values) > 0
	var previous string
	var number int32
	for rest := values; len(rest) > 0 && d.pays; {
		entry := stringView(rest[:4+binary.LittleEndian.Uint32(rest)])
		if entry != previous { // runs are common, and comparing is quicker than hashing
			number = d.numberOf(entry)
			previous = entry
			d.pays = d.size <= len(values)/2
		}
		d.indexes = append(d.indexes, number)
		rest = rest[len(entry):]
	}
}

// numberOf adds the entry if it is new.
func (d *dictionary) numberOf(entry string) int32 {
	number, isKnown := d.numbers[entry]
	if !isKnown {
		number = int32(len(d.numbers))
		d.numbers[entry] = number
		d.entries = append(d.entries, entry)
		d.size += len(entry)
	}
	return number
}
