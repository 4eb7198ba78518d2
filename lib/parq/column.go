package parq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 24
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
	c, meta := f.columns[leaf.index], &f.footer.RowGroups[group].Columns[leaf.index].Meta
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
	if row >= c.limit {
		c.seek(row)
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

// seek reads pages up to the one that holds row.
func (c *Column) seek(row int) {
	for row >= c.limit {
		offset := c.readHeader()
		header := &c.header
		switch header.Type {
		case format.DictionaryPage:
			c.dictionary.decode(format.Plain, c.leaf.physical, c.decompress(&c.dictionary, c.body(offset), true), int(header.Dictionary.Values))
		case format.DataPage, format.DataPageV2:
			count := int(header.V1.Values) + int(header.V2.Values)
			if count < 0 || count > min(c.rows-c.limit, maxPageValues) {
				panic(errors.New("a Parquet page has more values than its row group has rows"))
			}
			c.first, c.limit = c.limit, c.limit+count
			if row < c.limit {
				c.readDataPage(c.body(offset), count)
			}
		}
	}
}

// readHeader reads the next page's header and returns the offset of its body.
func (c *Column) readHeader() int64 {
	if c.next >= c.end {
		panic(errors.New("a Parquet column ends before its last row"))
	}
	for want := int64(256); ; want *= 16 { // statistics can make a header long
		length := min(want, c.end-c.next)
		c.header = pageHeader{}
		used, err := c.file.thrift.decode(c.file.bytesAt(c.next, int(length)), &c.header)
		if err != nil && length == want {
			continue
		}
		offset := c.next + int64(used)
		c.next = offset + int64(c.header.Compressed)
		if err != nil || c.header.Compressed < 0 || c.next > c.end || c.header.Uncompressed > maxPageBytes {
			panic(errors.New("unreadable Parquet page header"))
		}
		return offset
	}
}

func (c *Column) body(offset int64) []byte {
	body := c.file.bytesAt(offset, int(c.header.Compressed))
	if c.header.CRC != 0 && uint32(c.header.CRC) != crc32.ChecksumIEEE(body) {
		panic(errors.New("a Parquet page fails its checksum"))
	}
	return body
}

// decompress puts the page's bytes in the buffer of the values that will point into them.
func (c *Column) decompress(into *values, body []byte, compressed bool) []byte {
	var err error
	switch {
	case !compressed || c.codec == format.Uncompressed || len(body) == 0:
		into.page = append(into.page[:0], body...)
	case c.codec == format.Snappy:
		length, _ := snappy.DecodedLen(body)
		if length > 32*len(body) { // more than snappy can pack
			panic(errors.New("a Parquet page claims an impossible size"))
		}
		into.page, err = snappy.Decode(slices.Grow(into.page[:0], length)[:length], body)
	default:
		into.page, err = parquet.LookupCompressionCodec(c.codec).Decode(into.page[:0], body)
	}
	check(err)
	return into.page
}

func (c *Column) readDataPage(body []byte, count int) {
	var levels, data []byte
	encoding := c.header.V1.Encoding
	if v2 := &c.header.V2; c.header.Type == format.DataPageV2 {
		body = body[v2.RepetitionBytes:]
		levels, encoding = body[:v2.DefinitionBytes], v2.Encoding
		data = c.decompress(&c.plain, body[v2.DefinitionBytes:], v2.IsCompressed.V || !v2.IsCompressed.Valid)
	} else if data = c.decompress(&c.plain, body, true); c.leaf.defined > 0 {
		if c.header.V1.LevelEncoding != format.RLE {
			panic(errors.New("a Parquet page has levels that are not run-length encoded"))
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		levels, data = data[4:end], data[end:]
	}
	present := c.readLevels(levels, count)
	var indexes []int32 // nil if the values are the page's own
	if c.current = &c.plain; encoding != format.RLEDictionary && encoding != format.PlainDictionary {
		c.plain.decode(encoding, c.leaf.physical, data, present)
	} else if present > 0 {
		c.current, indexes = &c.dictionary, c.readIndexes(data, present)
	}
	// Most columns are null or constant for a whole page, and so need no memory for each row.
	c.uniform = present == 0 || present == count && indexes != nil && slices.Equal(indexes[1:], indexes[:count-1])
	if c.uniform {
		count = min(count, 1)
	} else if present == count && indexes == nil {
		count = 0
	}
	c.slots = slices.Grow(c.slots[:0], count)[:count]
	next := int32(0)
	for row := range c.slots {
		switch {
		case c.leaf.defined > 0 && c.file.levels[row] != c.leaf.defined:
			c.slots[row] = -1
		case indexes != nil:
			c.slots[row], next = indexes[next], next+1
		default:
			c.slots[row], next = next, next+1
		}
	}
}

// readLevels decodes the definition levels, and counts the rows that are not null.
func (c *Column) readLevels(data []byte, count int) (present int) {
	if c.leaf.defined == 0 {
		return count
	}
	levels, err := (&rle.Encoding{BitWidth: int(c.leaf.defined)}).DecodeLevels(c.file.levels, data) // 1 or 2, as is its width
	check(err)
	c.file.levels = levels
	return bytes.Count(levels[:count:len(levels)], []byte{c.leaf.defined})
}

func (c *Column) readIndexes(data []byte, count int) []int32 {
	indexes, err := new(rle.DictionaryEncoding).DecodeInt32(c.file.indexes[:0], data)
	check(err)
	c.file.indexes, indexes = indexes, indexes[:count:len(indexes)]
	for _, index := range indexes {
		if uint32(index) >= uint32(c.dictionary.count) {
			panic(errors.New("a Parquet page refers past its dictionary"))
		}
	}
	return indexes
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("unreadable Parquet page: %w", err))
	}
}
