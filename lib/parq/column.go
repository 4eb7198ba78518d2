package parq

import (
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
	readAhead     = 32 << 10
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

	window       []byte // bytes of the file from windowOffset
	windowOffset int64
	header       pageHeader

	first, limit int     // the current page holds rows first to limit-1
	slots        []int32 // for each of those rows: an index into current, or -1 for null
	current      *values
	dictionary   values
	plain        values
	levels       []byte
	indexes      []int32
}

// Column starts reading a leaf of a row group. It ends any earlier use of that leaf.
func (f *File) Column(group int, leaf Leaf) *Column {
	c, meta := f.columns[leaf.index], &f.footer.RowGroups[group].Columns[leaf.index].Meta
	c.leaf, c.codec, c.rows = leaf, meta.Codec, f.GroupRows(group)
	c.next = meta.DataOffset
	if meta.DictionaryOffset > 0 && (meta.DictionaryOffset < c.next || c.next == 0) {
		c.next = meta.DictionaryOffset
	}
	c.end, c.window = c.next+meta.Bytes, c.window[:0]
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
	slot := c.slots[row-c.first]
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

// Constant reports whether every row from this one to the end of the row group is sure to be equal.
func (c *Column) Constant(row int) bool {
	if c == nil {
		return true
	}
	c.Get(row)
	slots := c.slots[row-c.first:]
	return c.limit == c.rows && slices.Equal(slots[1:], slots[:len(slots)-1])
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
		used, err := c.file.thrift.decode(c.bytesAt(c.next, int(length)), &c.header)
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

func (c *Column) bytesAt(offset int64, length int) []byte {
	start := offset - c.windowOffset
	if start < 0 || start+int64(length) > int64(len(c.window)) {
		c.window = c.file.read(c.window, offset, int(min(int64(max(length, readAhead)), c.end-offset)))
		c.windowOffset, start = offset, 0
	}
	return c.window[start:][:length]
}

func (c *Column) body(offset int64) []byte {
	body := c.bytesAt(offset, int(c.header.Compressed))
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
	present := c.numberSlots(levels, count)
	if encoding != format.RLEDictionary && encoding != format.PlainDictionary {
		c.current = &c.plain
		c.plain.decode(encoding, c.leaf.physical, data, present)
		return
	}
	c.current = &c.dictionary
	if present == 0 {
		return
	}
	var err error
	c.indexes, err = new(rle.DictionaryEncoding).DecodeInt32(c.indexes[:0], data)
	check(err)
	for row, slot := range c.slots {
		if slot >= 0 {
			if c.slots[row] = c.indexes[slot]; uint32(c.slots[row]) >= uint32(c.dictionary.count) {
				panic(errors.New("a Parquet page refers past its dictionary"))
			}
		}
	}
}

// numberSlots gives each row that is not null its place among the page's values, and counts them.
func (c *Column) numberSlots(levels []byte, count int) (present int) {
	c.slots = slices.Grow(c.slots[:0], count)[:count]
	if c.leaf.defined == 0 {
		for row := range c.slots {
			c.slots[row] = int32(row)
		}
		return count
	}
	var err error
	c.levels, err = (&rle.Encoding{BitWidth: int(c.leaf.defined)}).DecodeLevels(c.levels, levels) // 1 or 2, as is its width
	check(err)
	for row, level := range c.levels[:count:len(c.levels)] {
		c.slots[row] = -1
		if level == c.leaf.defined {
			c.slots[row] = int32(present)
			present++
		}
	}
	return present
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("unreadable Parquet page: %w", err))
	}
}
