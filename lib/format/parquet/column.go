package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// Column reads one leaf of one row group. Rows are asked for in rising order, and a page that holds
// none of them is never decompressed. A nil Column is one that the file lacks: all its rows are null.
type Column struct {
	file      *File
	leaf      Leaf
	codec     format.CompressionCodec
	rows      int
	next, end int64 // of the pages not yet read

	header pageHeader

	first, limit int     // the current page holds rows first to limit-1
	slots        []int32 // for each of those rows: an index into current, or -1 for null; empty if it is the row's own
	uniform      bool    // the rows are all equal, and slots has only the first
	current      *values
	dictionary   values
	plain        values
}

// Column starts reading a leaf of a row group. It ends any earlier use of that leaf.
func (f *File) Column(group int, leaf Leaf) *Column {
	c, meta := f.columns[leaf.index], &f.footer.RowGroups[group].Columns[leaf.index]
	c.leaf, c.codec, c.rows = leaf, meta.Codec, f.GroupRows(group)
	c.next = meta.DataOffset
	if meta.DictionaryOffset > 0 && (meta.DictionaryOffset < c.next || c.next == 0) {
		c.next = meta.DictionaryOffset
	}
	c.end = c.next + meta.Bytes
	c.first, c.limit, c.dictionary.count = 0, 0, 0
	return c
}

// Get returns a row's value in PLAIN form, or nil for null, and its dictionary entry, or -1.
// The value is valid until a later row is asked for.
func (c *Column) Get(row int) (value []byte, entry int) {
	if c == nil {
		return nil, -1
	}
	if row >= c.limit || row < c.first {
		c.seekOrFail(row)
	}
	slot := int32(row - c.first)
	if c.uniform {
		slot = c.slots[0]
	} else if len(c.slots) > 0 {
		slot = c.slots[slot]
	}
	if slot < 0 {
		return nil, -1
	}
	if c.current != &c.dictionary {
		return c.plain.at(slot), -1
	}
	return c.dictionary.at(slot), int(slot)
}

// seekOrFail moves to the page that holds the row. If that can't be read, it records why for
// File.Err, and the rest of the column reads as null.
func (c *Column) seekOrFail(row int) {
	err := c.trySeek(row)
	if err == nil {
		return
	}
	if c.file.err == nil {
		c.file.err = err
	}
	c.first, c.limit = 0, c.rows
	c.uniform = true
	c.slots = append(c.slots[:0], -1)
}

func (c *Column) trySeek(row int) (err error) {
	defer Recover(&err)
	c.seek(row)
	return nil
}

// Bytes is Get without the entry.
func (c *Column) Bytes(row int) []byte {
	value, _ := c.Get(row)
	return value
}

// Int64 returns the value of an INT64 or TIMESTAMP column.
func (c *Column) Int64(row int) (value int64, present bool) {
	if raw := c.Bytes(row); raw != nil {
		return int64(binary.LittleEndian.Uint64(raw)), true
	}
	return 0, false
}

// Constant reports whether every row from this one to the end of the row group is known to be equal.
func (c *Column) Constant(row int) bool {
	if c == nil {
		return true
	}
	c.Get(row)
	return c.limit == c.rows && c.uniform
}
