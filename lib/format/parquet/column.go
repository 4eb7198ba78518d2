package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Column reads one leaf of one row group. Rows are asked for in rising order, and no page after the last of
// them is read. A nil Column is one that the file lacks: all its rows are null.
//
// It is strict about counts, since damage that turned a value into a null would let a row past the rules.
type Column struct {
	chunk
	rows         int
	first, limit int // the current page holds rows first to limit-1

	// Of the page's first counted entries, valuesBefore are not null.
	counted, valuesBefore int

	// Whole pages of most columns have one value. It is copied, so that the page's memory can be used again.
	isUniform bool
	only      []byte
	onlyEntry int
	room      []byte // for only
}

// Column starts reading a leaf of a row group. It ends any earlier use of that leaf.
func (f *File) Column(group int, leaf Leaf) *Column {
	if leaf.column == nil {
		f.fail(errors.New("the Parquet file has no such column"))
		return nil
	}
	for len(f.columns) <= leaf.column.Index() {
		f.columns = append(f.columns, &Column{room: []byte{}})
	}
	c := f.columns[leaf.column.Index()]
	c.start(f, group, leaf.column)
	c.rows = f.GroupRows(group)
	c.first, c.limit = 0, 0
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
	i := row - c.first
	switch {
	case c.isUniform:
		return c.only, c.onlyEntry
	case c.present == c.entries:
		return c.at(i)
	case c.definitions[i] != c.maxDefinition:
		return nil, -1
	}
	return c.at(c.countValuesBefore(i))
}

// countValuesBefore counts on from the entry that was last asked for.
func (c *Column) countValuesBefore(i int) int {
	if i < c.counted {
		c.counted, c.valuesBefore = 0, 0
	}
	for _, level := range c.definitions[c.counted:i] {
		if level == c.maxDefinition {
			c.valuesBefore++
		}
	}
	c.counted = i
	return c.valuesBefore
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
	if c.leaf.Type().Kind() != parquet.Int64 {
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

// SameUntil returns a later row, such that all from this one to just before that are equal. It is not
// always the first that differs.
func (c *Column) SameUntil(row int) int {
	if c == nil {
		return math.MaxInt
	}
	value, entry := c.Get(row)
	if c.isUniform {
		return max(c.limit, row+1)
	}
	i := row - c.first
	switch {
	case value == nil:
		return row + runLength(c.definitions[i:])
	case entry < 0:
		return row + 1
	case c.present == c.entries:
		return row + runLength(c.indexes[i:])
	}
	const farEnough = 256 // each run is measured anew when the other one ends
	levels := c.definitions[i:min(i+farEnough, c.entries)]
	return row + runLength(c.indexes[c.valuesBefore:][:runLength(levels)])
}

// runLength counts the items that equal the first, up to one that differs.
func runLength[T comparable](items []T) int {
	if n := slices.IndexFunc(items, func(item T) bool { return item != items[0] }); n >= 0 {
		return n
	}
	return len(items)
}

// seekOrFail moves to the page that holds the row. If that can't be read, it records why for
// File.Err, and the rest of the column reads as null.
func (c *Column) seekOrFail(row int) {
	if err := c.seek(row); err != nil {
		c.file.fail(err)
		c.first, c.limit = 0, c.rows
		c.setUniform(nil, -1)
	}
}

func (c *Column) seek(row int) error {
	if row < c.first || row >= c.rows {
		return errors.New("a Parquet column was read out of order")
	}
	if c.limit == 0 && c.valuesLeft != int64(c.rows) {
		return errors.New("a Parquet column has other values than its row group has rows")
	}
	for row >= c.limit {
		if err := c.nextPage(); err != nil {
			return err
		}
		c.first = c.limit
		c.limit += c.entries
	}
	c.counted, c.valuesBefore = 0, 0
	c.isUniform = false
	if c.present == 0 {
		c.setUniform(nil, -1)
	} else if len(c.indexes) == c.entries && runLength(c.indexes) == c.entries {
		value, entry := c.at(0)
		c.room = append(c.room[:0], value...)
		c.setUniform(c.room, entry)
	}
	return nil
}

func (c *Column) setUniform(value []byte, entry int) {
	c.isUniform = true
	c.only, c.onlyEntry = value, entry
	c.releasePage()
}
