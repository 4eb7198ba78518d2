package parquet

// Stream reads the entries of one leaf of one row group in order. An entry is a value, or a null at
// some depth, with the levels from which nested values are rebuilt. It accepts the harmless mistakes
// of other writers, such as padding after a page's values.
type Stream struct {
	chunk
	leftInChunk int64
	leftInPage  int

	levels      []byte // a copy of the page's, since other streams read the file meanwhile
	repetitions runs
	definitions runs
	indexes     runs
	nextValue   int32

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
		if err := s.readPage(); err != nil {
			return err
		}
	}
	s.leftInPage--
	s.leftInChunk--
	s.entry.Repetition, err = s.repetitions.next()
	if err != nil {
		return err
	}
	s.entry.Definition, err = s.definitions.next()
	if err != nil {
		return err
	}
	if s.entry.Repetition > s.leaf.maxRepetition || s.entry.Definition > s.leaf.maxDefinition {
		return errLevel
	}
	s.entry.Value = nil
	if s.entry.Definition == s.leaf.maxDefinition {
		s.entry.Value, err = s.readValue()
	}
	return err
}

func (s *Stream) readValue() ([]byte, error) {
	if !s.usesDictionary() {
		s.nextValue++
		return s.own.at(s.nextValue - 1), nil
	}
	index, err := s.indexes.next()
	if err != nil {
		return nil, err
	}
	if !s.dictionary.has(index) {
		return nil, errIndex
	}
	return s.dictionary.at(index), nil
}

func (s *Stream) readPage() error {
	if err := s.nextDataPage(); err != nil {
		return err
	}
	count := int(s.header.values)
	if int64(count) > s.leftInChunk {
		return errCount
	}
	page, err := s.openPage()
	if err != nil {
		return err
	}
	s.levels = append(s.levels[:0], page.repetitions...)
	s.levels = append(s.levels, page.definitions...)
	s.repetitions = levelRuns(s.levels[:len(page.repetitions)], s.leaf.maxRepetition, count)
	s.definitions = levelRuns(s.levels[len(page.repetitions):], s.leaf.maxDefinition, count)
	s.leftInPage = count
	s.nextValue = 0
	present, err := countLevel(s.definitions, count, s.leaf.maxDefinition)
	switch {
	case err != nil:
	case !s.usesDictionary():
		err = s.own.decode(s.header.encoding, s.leaf, page.values, present)
	case present > 0:
		s.indexes, err = indexRuns(page.values)
	}
	return err
}

// countLevel returns how many of the first count levels are want.
func countLevel(levels runs, count int, want int32) (int, error) {
	var room [256]int32
	found := 0
	for ; count > 0; count -= len(room) {
		part := room[:min(count, len(room))]
		if err := levels.read(part); err != nil {
			return 0, err
		}
		for _, level := range part {
			if level == want {
				found++
			}
		}
	}
	return found, nil
}
