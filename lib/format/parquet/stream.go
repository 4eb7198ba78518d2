package parquet

// Stream reads the entries of one leaf of one row group in order. An entry is a value, or a null at
// some depth, with the levels from which nested values are rebuilt. It accepts the harmless mistakes
// of other writers, such as padding after a page's values.
type Stream struct {
	chunk
	leftInChunk int64
	leftInPage  int

	cursor pageCursor

	isPeeked bool
	entry    Entry
}

// Entry is one step of a Stream.
type Entry struct {
	Repetition, Definition int32
	Value                  []byte // in PLAIN form; nil for a null
}

// Start begins the leaf in a row group of a file that OpenTree opened. It keeps the stream's memory.
func (s *Stream) Start(file *File, group int, leaf *Node) {
	location := s.start(file, group, leaf.leaf)
	s.end = file.size // some writers leave the dictionary's header out of the chunk's size
	s.dictionary.allowPadding = true
	s.own.allowPadding = true
	s.leftInChunk = location.values
	s.leftInPage = 0
	s.isPeeked = false
}

// Peek returns the next entry, which is valid until Peek follows an Advance. It returns nil at the
// end, and after a fault, which File.Err then has.
func (s *Stream) Peek() *Entry {
	if s.isPeeked {
		return &s.entry
	}
	if s.leftInChunk <= 0 {
		return nil
	}
	if err := s.readEntry(); err != nil {
		s.file.fail(err)
		s.leftInChunk = 0
		return nil
	}
	s.isPeeked = true
	return &s.entry
}

// Advance moves past the entry that Peek returned.
func (s *Stream) Advance() { s.isPeeked = false }

func (s *Stream) readEntry() (err error) {
	for s.leftInPage == 0 {
		if err := s.nextPage(); err != nil {
			return err
		}
	}
	s.leftInPage--
	s.leftInChunk--
	s.entry.Repetition, err = s.cursor.repetitions.next()
	if err != nil {
		return err
	}
	s.entry.Definition, err = s.cursor.definitions.next()
	if err != nil {
		return err
	}
	if s.entry.Repetition > s.leaf.maxRepetition {
		return errLevel
	}
	s.entry.Value = nil
	if s.entry.Definition == s.leaf.maxDefinition {
		s.entry.Value, err = s.readValue()
	}
	return err
}

func (s *Stream) readValue() ([]byte, error) {
	var place [1]int32
	if err := s.cursor.readPlaces(place[:]); err != nil {
		return nil, err
	}
	if s.cursor.isIndexed {
		return s.dictionary.at(place[0]), nil
	}
	return s.own.at(place[0]), nil
}

func (s *Stream) nextPage() (err error) {
	if err := s.nextDataPage(); err != nil {
		return err
	}
	if int64(s.header.values) > s.leftInChunk {
		return errCount
	}
	s.leftInPage = int(s.header.values)
	s.cursor, err = s.readPage()
	return err
}
