package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

const maxPageBytes = 1 << 30

// ErrLimit is wrapped by the error for a page that may be sound, but is too large to read.
var ErrLimit = errors.New("a Parquet page is larger than the limit")

var (
	errHeader    = errors.New("unreadable Parquet page header")
	errShortPage = errors.New("a Parquet page has fewer values than it claims")
	errCount     = errors.New("a Parquet page holds other values than its header counts")
	errLevel     = errors.New("a Parquet page has a level that its column can't have")
	errIndex     = errors.New("a Parquet page refers past its dictionary")
)

// chunk steps through the pages of one leaf in one row group.
type chunk struct {
	file      *File
	leaf      Leaf
	codec     format.CompressionCodec
	next, end int64 // the offsets of the pages not yet read

	header     pageHeader // of the current page
	bodyOffset int64

	hasDictionary bool
	dictionary    values
	own           values // those that the current page holds itself
	levels        []byte // of the current page
}

// start moves to before the first page. A chunk that the file lacks has no pages.
func (c *chunk) start(file *File, group int, leaf Leaf) chunkLocation {
	var location chunkLocation
	if group >= 0 && group < file.Groups() && leaf.index < len(file.footer.groups[group].chunks) {
		location = file.footer.groups[group].chunks[leaf.index]
	}
	c.file = file
	c.leaf = leaf
	c.codec = location.codec
	c.next = location.start()
	c.end = c.next + location.bytes
	c.hasDictionary = false
	c.dictionary.count = 0
	return location
}

// nextDataPage reads the header of the next data page, and any dictionary that comes before it.
func (c *chunk) nextDataPage() error {
	for {
		if err := c.readHeader(); err != nil {
			return err
		}
		switch c.header.kind {
		case format.DataPage, format.DataPageV2:
			return nil
		case format.DictionaryPage:
			if err := c.readDictionary(); err != nil {
				return err
			}
		}
	}
}

func (c *chunk) readHeader() error {
	if c.next < 0 || c.next >= c.end {
		return errors.New("a Parquet column ends before its last row")
	}
	// A header's length is not stored, and statistics can make it long.
	for want := int64(256); ; want *= 16 {
		length := min(want, c.end-c.next)
		data, err := c.file.bytesAt(c.next, int(length))
		if err != nil {
			return err
		}
		decoder := newDecoder(data)
		c.header.decode(&decoder)
		if decoder.err == nil {
			return c.locateBody(c.next + int64(decoder.at))
		}
		if length < want || !errors.Is(decoder.err, errCutShort) {
			return errHeader
		}
	}
}

func (c *chunk) locateBody(offset int64) error {
	header := &c.header
	c.bodyOffset = offset
	c.next = offset + int64(header.compressed)
	if header.compressed < 0 || header.uncompressed < 0 || header.values < 0 || c.next > c.end {
		return errHeader
	}
	if header.uncompressed > maxPageBytes {
		return fmt.Errorf("%w of %d MiB", ErrLimit, maxPageBytes>>20)
	}
	return nil
}

// body returns the current page as it is stored, until the file is next read.
func (c *chunk) body() ([]byte, error) {
	body, err := c.file.bytesAt(c.bodyOffset, int(c.header.compressed))
	if err != nil {
		return nil, err
	}
	if c.header.checksum != 0 && uint32(c.header.checksum) != crc32.ChecksumIEEE(body) {
		return nil, errors.New("a Parquet page fails its checksum")
	}
	return body, nil
}

func (c *chunk) readDictionary() error {
	if c.hasDictionary { // callers remember what they made of each entry of the first
		return errors.New("a Parquet column has two dictionaries")
	}
	c.hasDictionary = true
	body, err := c.body()
	if err != nil {
		return err
	}
	page, err := c.file.decompressor.decompress(c.dictionary.page, body, c.codec, int(c.header.uncompressed))
	if err != nil {
		return err
	}
	c.dictionary.page = page
	return c.dictionary.decode(format.Plain, c.leaf, page, int(c.header.values))
}

// dataPage is the parts of a data page. The levels are valid until the file is next read.
type dataPage struct {
	repetitions []byte
	definitions []byte
	values      []byte
}

// openPage decompresses the current data page.
func (c *chunk) openPage() (dataPage, error) {
	body, err := c.body()
	if err != nil {
		return dataPage{}, err
	}
	if c.header.kind == format.DataPageV2 {
		return c.openV2(body)
	}
	return c.openV1(body)
}

func (c *chunk) openV1(body []byte) (page dataPage, err error) {
	c.own.page, err = c.file.decompressor.decompress(c.own.page, body, c.codec, int(c.header.uncompressed))
	if err != nil {
		return page, err
	}
	rest := c.own.page
	page.repetitions, rest, err = cutLevels(rest, c.leaf.maxRepetition, c.header.repetitionEncoding)
	if err != nil {
		return page, err
	}
	page.definitions, page.values, err = cutLevels(rest, c.leaf.maxDefinition, c.header.definitionEncoding)
	return page, err
}

// cutLevels splits one kind of level off a version 1 page. A column that needs none stores none.
func cutLevels(data []byte, maxLevel int32, encoding format.Encoding) (levels, rest []byte, err error) {
	switch {
	case maxLevel == 0:
		return nil, data, nil
	case encoding != format.RLE:
		return nil, nil, errors.New("a Parquet page has levels that are not run-length encoded")
	}
	return cutPrefixed(data)
}

func (c *chunk) openV2(body []byte) (page dataPage, err error) {
	repetitionBytes := int(c.header.repetitionBytes)
	levelBytes := repetitionBytes + int(c.header.definitionBytes)
	if repetitionBytes < 0 || levelBytes < repetitionBytes || levelBytes > len(body) {
		return page, errShortPage
	}
	codec := c.codec
	if c.header.isUncompressed {
		codec = format.Uncompressed
	}
	size := int(c.header.uncompressed) - levelBytes
	c.own.page, err = c.file.decompressor.decompress(c.own.page, body[levelBytes:], codec, size)
	return dataPage{body[:repetitionBytes], body[repetitionBytes:levelBytes], c.own.page}, err
}

// cutPrefixed splits off the bytes that a four-byte length counts.
func cutPrefixed(data []byte) (counted, rest []byte, err error) {
	if len(data) < 4 {
		return nil, nil, errShortPage
	}
	end := 4 + int64(binary.LittleEndian.Uint32(data))
	if end > int64(len(data)) {
		return nil, nil, errShortPage
	}
	return data[4:end], data[end:], nil
}

// usesDictionary reports whether the current page holds indexes in place of values.
func (c *chunk) usesDictionary() bool {
	const plainDictionary = 2 // the older name of the same encoding
	return c.header.encoding == format.RLEDictionary || c.header.encoding == plainDictionary
}

// levelRuns returns a reader of count levels.
func levelRuns(data []byte, maxLevel int32, count int) runs {
	if maxLevel == 0 {
		return runs{left: count}
	}
	return runs{data: data, width: uint(bits.Len32(uint32(maxLevel)))}
}

// indexRuns returns a reader of a page's dictionary indexes, which follow their width in bits.
func indexRuns(data []byte) (runs, error) {
	if len(data) == 0 || data[0] > 32 {
		return runs{}, errShortPage
	}
	return runs{data: data[1:], width: uint(data[0])}, nil
}
