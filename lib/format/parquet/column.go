package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

const (
	maxPageRows = 1 << 24
	nullSlot    = -1
)

// Column reads one leaf of one row group. Rows are asked for in rising order, and a page that holds
// none of them is never decompressed. A nil Column is one that the file lacks: all its rows are null.
//
// It is strict about counts and sizes, since damage that turned a value into a null would let a row
// past the rules.
type Column struct {
	chunk
	rows int

	first, limit int // the current page holds rows first to limit-1
	// slots has, for each of those rows, its place in the page's values or dictionary, or nullSlot.
	// It is empty if the places are 0, 1, 2 and so on, and has one slot if the rows are all equal.
	slots     []int32
	isUniform bool
	isIndexed bool // the places are in the dictionary
}

// Column starts reading a leaf of a row group. It ends any earlier use of that leaf.
func (f *File) Column(group int, leaf Leaf) *Column {
	if leaf.index >= len(f.columns) {
		f.fail(errors.New("the Parquet file has no such column"))
		return nil
	}
	c := f.columns[leaf.index]
	c.start(f, group, leaf)
	c.rows = f.GroupRows(group)
	c.first = 0
	c.limit = 0
	return c
}

// Get returns a row's value in PLAIN form, or nil for null, and its dictionary entry, or -1.
// The value is valid until a later row is asked for. See File.Err for a value that can't be read.
func (c *Column) Get(row int) (value []byte, entry int) {
	if c == nil {
		return nil, -1
	}
	if row >= c.limit || row < c.first {
		c.seekOrFail(row)
	}
	slot := int32(row - c.first)
	if c.isUniform {
		slot = c.slots[0]
	} else if len(c.slots) > 0 {
		slot = c.slots[slot]
	}
	switch {
	case slot == nullSlot:
		return nil, -1
	case c.isIndexed:
		return c.dictionary.at(slot), int(slot)
	}
	return c.own.at(slot), -1
}

// Bytes is Get without the entry.
func (c *Column) Bytes(row int) []byte {
	value, _ := c.Get(row)
	return value
}

// Int64 returns the value of an INT64 or TIMESTAMP column.
func (c *Column) Int64(row int) (value int64, present bool) {
	raw := c.Bytes(row)
	if raw == nil {
		return 0, false
	}
	if c.leaf.physical != format.Int64 {
		c.file.fail(errors.New("a Parquet column is not of type INT64"))
		return 0, false
	}
	return int64(binary.LittleEndian.Uint64(raw)), true
}

// Constant reports whether every row from this one to the end of the row group is known to be equal.
func (c *Column) Constant(row int) bool {
	if c == nil {
		return true
	}
	c.Get(row)
	return c.limit == c.rows && c.isUniform
}

// seekOrFail moves to the page that holds the row. If that can't be read, it records why for
// File.Err, and the rest of the column reads as null.
func (c *Column) seekOrFail(row int) {
	err := c.seek(row)
	if err == nil {
		return
	}
	c.file.fail(err)
	c.first = 0
	c.limit = c.rows
	c.setUniform(nullSlot)
}

func (c *Column) seek(row int) error {
	if row < c.first || row >= c.rows {
		return errors.New("a Parquet column was read out of order")
	}
	for row >= c.limit {
		if err := c.nextDataPage(); err != nil {
			return err
		}
		count := int(c.header.values)
		if count > min(c.rows-c.limit, maxPageRows) {
			return errors.New("a Parquet page has more values than its row group has rows")
		}
		c.first = c.limit
		c.limit += count
	}
	return c.readPage(c.limit - c.first)
}

func (c *Column) setUniform(slot int32) {
	c.isUniform = true
	c.slots = append(c.slots[:0], slot)
}

func (c *Column) readPage(count int) error {
	page, err := c.openPage()
	if err != nil {
		return err
	}
	present, err := c.readLevels(page.definitions, count)
	if err != nil {
		return err
	}
	if c.header.kind == format.DataPageV2 && int(c.header.nulls) != count-present {
		return errCount
	}
	c.isIndexed = c.usesDictionary()
	switch {
	case !c.isIndexed:
		return c.own.decode(c.header.encoding, c.leaf, page.values, present)
	case present > 0:
		return c.readIndexes(page.values, present)
	}
	return nil
}

// readLevels numbers the rows that are not null, in slots, and counts them. Most pages are all null or
// have no nulls, and then need no memory for each row.
func (c *Column) readLevels(data []byte, count int) (present int, err error) {
	c.isUniform = false
	c.slots = c.slots[:0]
	levels := levelRuns(data, c.leaf.maxDefinition, count)
	level, isOnly := levels.only(count)
	switch {
	case isOnly && level == c.leaf.maxDefinition:
		return count, nil
	case isOnly && level < c.leaf.maxDefinition:
		c.setUniform(nullSlot)
		return 0, nil
	}
	c.slots = resize(c.slots, count)
	if err := levels.readAll(c.slots); err != nil {
		return 0, err
	}
	for row, level := range c.slots {
		switch {
		case level > c.leaf.maxDefinition:
			return 0, errLevel
		case level < c.leaf.maxDefinition:
			c.slots[row] = nullSlot
		default:
			c.slots[row] = int32(present)
			present++
		}
	}
	switch present {
	case 0:
		c.setUniform(nullSlot)
	case count:
		c.slots = c.slots[:0]
	}
	return present, nil
}

// readIndexes puts each row's dictionary entry in its slot.
func (c *Column) readIndexes(data []byte, present int) error {
	reader, err := indexRuns(data)
	if err != nil {
		return err
	}
	hasNulls := len(c.slots) > 0
	if index, isOnly := reader.only(present); isOnly && !hasNulls && c.dictionary.has(index) {
		c.setUniform(index)
		return nil
	}
	indexes := resize(c.file.indexes, present)
	c.file.indexes = indexes
	if err := reader.readAll(indexes); err != nil {
		return err
	}
	for _, index := range indexes {
		if !c.dictionary.has(index) {
			return errIndex
		}
	}
	switch {
	case hasNulls:
		for row, slot := range c.slots {
			if slot != nullSlot {
				c.slots[row] = indexes[slot]
			}
		}
	case slices.Equal(indexes[1:], indexes[:present-1]):
		c.setUniform(indexes[0])
	default:
		c.slots = append(c.slots, indexes...)
	}
	return nil
}
