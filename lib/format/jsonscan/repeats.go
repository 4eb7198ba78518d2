package jsonscan

import (
	"bytes"
	"slices"
)

// DropRepeatedKeys returns a sound document with each key once in each object, at any depth. The last
// value stays, as it does for most readers. conflict says whether a different value was dropped.
// A document with no repeat is returned itself.
func DropRepeatedKeys(document []byte) (unique []byte, conflict bool) {
	if bytes.IndexByte(document, '{') < 0 {
		return document, false
	}
	var room [32]member
	finder := repeatFinder{scanner: Scanner{data: document}}
	finder.search(room[:0])
	if len(finder.drops) == 0 {
		return document, false
	}
	slices.SortFunc(finder.drops, func(a, b span) int { return a.start - b.start })
	copied := 0
	for _, drop := range finder.drops {
		if drop.start >= copied { // else it is inside one that has gone
			unique = append(unique, document[copied:drop.start]...)
			copied = drop.end
		}
	}
	return append(unique, document[copied:]...), finder.conflict
}

type span struct{ start, end int }

type member struct {
	key, value []byte
	span       // from its key to just past the comma that follows it
}

type repeatFinder struct {
	scanner  Scanner
	drops    []span
	conflict bool
}

// search reads one value. room is spare memory for an object's members.
func (f *repeatFinder) search(room []member) {
	s := &f.scanner
	switch s.Peek() {
	case '[':
		for more := s.enter('[', ']'); more; more = s.next(']') {
			f.search(room)
		}
	case '{':
		f.searchObject(room)
	default:
		s.skip()
	}
}

func (f *repeatFinder) searchObject(members []member) {
	s := &f.scanner
	for more := s.enter('{', '}'); more; {
		start := s.at
		key := s.key()
		valueStart := s.at
		f.search(members[len(members):])
		value := s.Since(valueStart)
		more = s.next('}')
		members = append(members, member{key, value, span{start, s.at}})
	}
	slices.SortFunc(members, func(a, b member) int {
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return a.start - b.start
	})
	for i := 1; i < len(members); i++ {
		earlier := &members[i-1]
		if bytes.Equal(earlier.key, members[i].key) {
			f.drops = append(f.drops, earlier.span)
			f.conflict = f.conflict || !bytes.Equal(earlier.value, members[i].value)
		}
	}
}
