package facts

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"slices"
)

// Pending collects facts for Store.Add. The zero value is empty.
type Pending struct {
	entries []entry
	values  []byte
}

type entry struct {
	key        uint64
	start, end uint32 // in values
}

// Add adds a fact. It keeps a copy of the value.
func (p *Pending) Add(key uint64, value []byte) {
	start := len(p.values)
	p.values = append(p.values, value...)
	p.entries = append(p.entries, entry{key, uint32(start), uint32(len(p.values))})
}

// Len returns the number of facts added.
func (p *Pending) Len() int { return len(p.entries) }

func (p *Pending) compare(x, y entry) int {
	if x.key != y.key {
		return cmp.Compare(x.key, y.key)
	}
	return bytes.Compare(p.values[x.start:x.end], p.values[y.start:y.end])
}

// toRun sorts the facts, drops repeats, and encodes them as run.go describes.
func (p *Pending) toRun() *run {
	const bytesPerEntry = 12
	slices.SortFunc(p.entries, p.compare)
	rest := slices.CompactFunc(p.entries, func(x, y entry) bool { return p.compare(x, y) == 0 })
	size := len(rest)*bytesPerEntry + len(p.values)
	data := make([]byte, 0, size+size/64+256)
	var directory []byte
	for len(rest) > 0 {
		count, filled := 0, 0
		for count < len(rest) && filled < blockBytes {
			filled += bytesPerEntry + int(rest[count].end-rest[count].start)
			count++
		}
		data = p.appendBlock(data, rest[:count])
		directory = le.AppendUint64(directory, rest[0].key)
		directory = le.AppendUint64(directory, rest[count-1].key)
		directory = le.AppendUint64(directory, uint64(len(data)))
		rest = rest[count:]
	}
	data = append(data, directory...)
	data = le.AppendUint32(data, crc32.ChecksumIEEE(directory))
	data = le.AppendUint64(data, uint64(len(directory)/directoryEntry))
	r, _ := openBytes(append(data, magic...)) // it was encoded just now
	return r
}

func (p *Pending) appendBlock(data []byte, entries []entry) []byte {
	start := len(data)
	data = le.AppendUint32(data, uint32(len(entries)))
	for _, e := range entries {
		data = le.AppendUint64(data, e.key)
	}
	var end uint32
	for _, e := range entries {
		end += e.end - e.start
		data = le.AppendUint32(data, end)
	}
	for _, e := range entries {
		data = append(data, p.values[e.start:e.end]...)
	}
	return le.AppendUint32(data, crc32.ChecksumIEEE(data[start:]))
}
