package parquet

// Stream reads the entries of one leaf of one row group in order. An entry is a value, or a null at
// some depth, with the levels from which nested values are rebuilt.
type Stream struct {
	chunk
	repetitions          []byte
	nextEntry, nextValue int // within the page

	isPeeked bool
	entry    Entry
}

// Entry is one step of a Stream.
type Entry struct {
	Repetition, Definition int32
	Value                  []byte // in PLAIN form; nil for a null
}

// Start begins the leaf in a row group of a file that OpenTree opened.
func (s *Stream) Start(file *File, group int, leaf *Node) {
	s.start(file, group, leaf.column)
	s.metadata.TotalCompressedSize = file.source.size // some writers leave the dictionary's header out of it
	s.nextEntry = 0
	s.isPeeked = false
}

// Peek returns the next entry, which is valid until Peek follows an Advance. It returns nil at the
// end, and after a fault, which File.Err then has.
func (s *Stream) Peek() *Entry {
	if s.isPeeked {
		return &s.entry
	}
	for s.nextEntry == s.entries {
		if s.valuesLeft <= 0 {
			return nil
		}
		s.nextEntry, s.nextValue = 0, 0
		if err := s.nextPage(); err != nil {
			return s.fail(err)
		}
		s.repetitions = s.source.RepetitionLevels()
	}
	s.entry = Entry{Repetition: levelAt(s.repetitions, s.nextEntry), Definition: levelAt(s.definitions, s.nextEntry)}
	if int(s.entry.Repetition) > s.leaf.MaxRepetitionLevel() {
		return s.fail(errLevel)
	}
	s.nextEntry++
	if s.entry.Definition == int32(s.maxDefinition) {
		s.entry.Value, _ = s.at(s.nextValue)
		s.nextValue++
	}
	s.isPeeked = true
	return &s.entry
}

// Advance moves past the entry that Peek returned.
func (s *Stream) Advance() { s.isPeeked = false }

// fail ends the stream.
func (s *Stream) fail(err error) *Entry {
	s.file.fail(err)
	s.valuesLeft = 0
	s.nextEntry = s.entries
	return nil
}

// levelAt gives 0 for a column that needs no levels.
func levelAt(levels []byte, i int) int32 {
	if len(levels) == 0 {
		return 0
	}
	return int32(levels[i])
}
