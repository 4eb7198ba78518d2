package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 24
)

// seek reads pages up to the one that holds row.
func (c *Column) seek(row int) {
	if row < c.first {
		panic(errors.New("a Parquet column was read out of order"))
	}
	for row >= c.limit {
		offset := c.readHeader()
		header := &c.header
		switch header.Type {
		case format.DictionaryPage:
			c.readDictionary(c.body(offset))
		case format.DataPage, format.DataPageV2:
			count := int(header.V1.Values) + int(header.V2.Values)
			if count < 0 || count > min(c.rows-c.limit, maxPageValues) {
				panic(errors.New("a Parquet page has more values than its row group has rows"))
			}
			c.first, c.limit = c.limit, c.limit+count
			if row < c.limit {
				c.readDataPage(c.body(offset), count)
			}
		case format.IndexPage:
		default:
			panic(errors.New("a Parquet page is of an unknown kind"))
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

func (c *Column) readDictionary(body []byte) {
	d := &c.dictionary
	d.page = c.file.decompress(d.page, body, c.codec, int(c.header.Uncompressed))
	d.decode(format.Plain, c.leaf.physical, d.page, int(c.header.DictionaryValues))
}

// openPage returns a data page's definition levels and its values, which lie in c.plain's buffer.
func (c *Column) openPage(body []byte) (levels, data []byte, encoding format.Encoding) {
	v2, codec, size := &c.header.V2, c.codec, int(c.header.Uncompressed)
	if c.header.Type == format.DataPageV2 {
		rest := skipBytes(body, int(v2.RepetitionBytes))
		data = skipBytes(rest, int(v2.DefinitionBytes))
		if v2.IsUncompressed {
			codec = format.Uncompressed
		}
		c.plain.page = c.file.decompress(c.plain.page, data, codec, size-(len(body)-len(data)))
		return rest[:v2.DefinitionBytes], c.plain.page, v2.Encoding
	}
	c.plain.page = c.file.decompress(c.plain.page, body, codec, size)
	if data = c.plain.page; c.leaf.defined > 0 {
		if c.header.V1.LevelEncoding != format.RLE {
			panic(errors.New("a Parquet page has levels that are not run-length encoded"))
		}
		levels, data = cutPrefixed(data)
	}
	return levels, data, c.header.V1.Encoding
}

func (c *Column) readDataPage(body []byte, count int) {
	levels, data, encoding := c.openPage(body)
	present := c.readLevels(levels, count)
	// Damaged levels would turn values into nulls, to which no rule applies.
	if c.header.Type == format.DataPageV2 && int(c.header.V2.Nulls) != count-present {
		panic(errCount)
	}
	var indexes []int32                                                                               // nil if the values are the page's own
	if c.current = &c.plain; encoding != format.RLEDictionary && encoding != format.PlainDictionary { //nolint:staticcheck // older files have it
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
	width := int(c.leaf.defined) // a level of 1 or 2 takes as many bits
	levels, err := (&rle.Encoding{BitWidth: width}).DecodeLevels(c.file.levels, runsOf(data, width, count))
	check(err)
	c.file.levels, levels = levels, levels[:count]
	present = bytes.Count(levels, []byte{c.leaf.defined})
	if present < count && bytes.Count(levels, []byte{0}) < count-present && slices.Max(levels) > c.leaf.defined {
		panic(errors.New("a Parquet page has a level that its column can't have"))
	}
	return present
}

func (c *Column) readIndexes(data []byte, count int) []int32 {
	runs := skipBytes(data, 1)
	width := int(data[0])
	indexes, err := (&rle.Encoding{BitWidth: width}).DecodeInt32(c.file.indexes[:0], runsOf(runs, width, count))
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
