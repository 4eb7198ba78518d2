package parquet

// nullSlot is the slot of a null. Any other is a place in a page's own values, or in its dictionary.
const nullSlot = -1

// pageCursor turns the definition levels and dictionary indexes of a data page into slots, a few at a
// time. A page can have millions of entries, and so nothing is kept for each. A copy reads on by itself.
type pageCursor struct {
	repetitions   runs
	definitions   runs
	maxDefinition int32
	present       int // how many of the page's entries are not null
	hasNulls      bool

	isIndexed      bool
	indexes        runs
	dictionarySize int
	nextValue      int32 // of a page that is not indexed
}

// slotsAtOnce is the most slots that are read in one call.
const slotsAtOnce = 512

// readPage decodes the values of the current data page, and returns a cursor before its first entry.
func (c *chunk) readPage() (pageCursor, error) {
	page, err := c.openPage()
	if err != nil {
		return pageCursor{}, err
	}
	// The levels may lie in the file's window, which other columns will reuse.
	c.levels = append(c.levels[:0], page.repetitions...)
	c.levels = append(c.levels, page.definitions...)
	count := int(c.header.values)
	cursor := pageCursor{
		repetitions:    levelRuns(c.levels[:len(page.repetitions)], c.leaf.maxRepetition, count),
		definitions:    levelRuns(c.levels[len(page.repetitions):], c.leaf.maxDefinition, count),
		maxDefinition:  c.leaf.maxDefinition,
		isIndexed:      c.usesDictionary(),
		dictionarySize: c.dictionary.count,
	}
	cursor.present, err = cursor.definitions.countHighest(count, c.leaf.maxDefinition)
	if err != nil {
		return pageCursor{}, err
	}
	cursor.hasNulls = cursor.present < count
	switch {
	case !cursor.isIndexed:
		err = c.own.decode(c.header.encoding, c.leaf, page.values, cursor.present)
	case cursor.present > 0:
		cursor.indexes, err = indexRuns(page.values)
	}
	return cursor, err
}

// readSlots fills slots, which are at most slotsAtOnce, for the next entries.
func (p *pageCursor) readSlots(slots []int32) error {
	if !p.hasNulls {
		return p.readPlaces(slots)
	}
	if err := p.definitions.read(slots); err != nil {
		return err
	}
	present := 0
	for _, level := range slots {
		if level == p.maxDefinition {
			present++
		}
	}
	var room [slotsAtOnce]int32
	places := room[:present]
	if err := p.readPlaces(places); err != nil {
		return err
	}
	for i, level := range slots {
		slots[i] = nullSlot
		if level == p.maxDefinition {
			slots[i] = places[0]
			places = places[1:]
		}
	}
	return nil
}

// readPlaces fills places with the slots of the next values that are not null.
func (p *pageCursor) readPlaces(places []int32) error {
	if !p.isIndexed {
		for i := range places {
			places[i] = p.nextValue + int32(i)
		}
		p.nextValue += int32(len(places))
		return nil
	}
	if err := p.indexes.read(places); err != nil {
		return err
	}
	for _, index := range places {
		if index < 0 || int(index) >= p.dictionarySize {
			return errIndex
		}
	}
	return nil
}

// onlyEntry returns the dictionary entry that is all that a page holds, if there is one.
func (p *pageCursor) onlyEntry() (entry int32, ok bool) {
	if p.hasNulls || !p.isIndexed {
		return 0, false
	}
	entry, ok = p.indexes.onlyValue(p.present)
	return entry, ok && entry >= 0 && int(entry) < p.dictionarySize
}
