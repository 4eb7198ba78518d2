package parquet

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

// Column reads one leaf of one row group. Rows are asked for in rising order, and a page that holds
// none of them is never decompressed. A nil Column is one that the file lacks: all its rows are null.
//
// It is strict about counts and sizes, since damage that turned a value into a null would let a row
// past the rules.
type Column struct {
	chunk
	rows int

	// The current page holds rows pageFirst to pageLimit-1, and pageStart reads it from the first.
	pageFirst, pageLimit int
	pageStart            pageCursor
	cursor               pageCursor // reads on from limit

	// Rows first to limit-1 are ready to be read. If they are uniform, as whole pages of most columns
	// are, they all have the first slot.
	first, limit int
	slots        [slotsAtOnce]int32
	isUniform    bool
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
	c.pageFirst, c.pageLimit = 0, 0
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
	slot := c.slots[0]
	if !c.isUniform {
		slot = c.slots[row-c.first]
	}
	switch {
	case slot == nullSlot:
		return nil, -1
	case c.cursor.isIndexed:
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

// SameUntil returns a later row, such that all from this one to just before that are equal. It is not
// always the first that differs.
func (c *Column) SameUntil(row int) int {
	if c == nil {
		return math.MaxInt
	}
	c.Get(row)
	if c.isUniform {
		return max(c.limit, row+1)
	}
	next := row + 1
	for next < c.limit && c.slots[next-c.first] == c.slots[row-c.first] {
		next++
	}
	return next
}

// seekOrFail moves to the page that holds the row. If that can't be read, it records why for
// File.Err, and the rest of the column reads as null.
func (c *Column) seekOrFail(row int) {
	err := c.seek(row)
	if err == nil {
		return
	}
	c.file.fail(err)
	c.pageFirst, c.pageLimit = 0, c.rows
	c.setUniform(nullSlot)
}

func (c *Column) setUniform(slot int32) {
	c.first, c.limit = c.pageFirst, c.pageLimit
	c.slots[0] = slot
	c.isUniform = true
}

func (c *Column) seek(row int) error {
	if row < c.pageFirst || row >= c.rows {
		return errors.New("a Parquet column was read out of order")
	}
	if row >= c.pageLimit {
		if err := c.seekPage(row); err != nil {
			return err
		}
	} else if row < c.first {
		c.rewind()
	}
	for row >= c.limit {
		c.first = c.limit
		c.limit = min(c.first+slotsAtOnce, c.pageLimit)
		if err := c.cursor.readSlots(c.slots[:c.limit-c.first]); err != nil {
			return err
		}
	}
	return nil
}

// rewind moves to before the first row of the current page.
func (c *Column) rewind() {
	c.cursor = c.pageStart
	c.first, c.limit = c.pageFirst, c.pageFirst
	c.isUniform = false
}

// seekPage reads the page that holds the row, and only the headers of those before it.
func (c *Column) seekPage(row int) error {
	for row >= c.pageLimit {
		if err := c.nextDataPage(); err != nil {
			return err
		}
		if int(c.header.values) > c.rows-c.pageLimit {
			return errors.New("a Parquet page has more values than its row group has rows")
		}
		c.pageFirst = c.pageLimit
		c.pageLimit += int(c.header.values)
	}
	page, err := c.readPage()
	if err != nil {
		return err
	}
	count := int(c.header.values)
	if c.header.kind == format.DataPageV2 && int(c.header.nulls) != count-page.present {
		return errCount
	}
	c.pageStart = page
	c.rewind()
	if page.present == 0 {
		c.setUniform(nullSlot)
	} else if entry, ok := page.onlyEntry(); ok {
		c.setUniform(entry)
	}
	return nil
}
