package rowfile

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/base/catalog"
)

// GroupBytes is the size at which a row group should close. Each of its columns is one page, so
// this bounds pages too.
const GroupBytes = 4 << 20

// Group builds a row group apart from any file, so that several can be built at once.
type Group struct {
	chunks []chunk
	rows   int
	size   int

	encoded  []byte
	metadata []format.ColumnChunk // with offsets into encoded

	// Room for the chunk being encoded.
	page       []byte
	runs       []byte
	compressed []byte
	dictionary dictionary
}

// chunk is one column of a group.
type chunk struct {
	name     string
	physical format.Type
	// levels has a 1 for each row with a value, and a 0 for each null. It stops at the last value, so
	// that a null, which most cells are, costs nothing to add.
	levels  []byte
	values  []byte // PLAIN, except that a boolean is a whole byte
	present int
}

// NewGroup returns an empty row group.
func NewGroup(columns []catalog.Column) *Group {
	g := &Group{chunks: make([]chunk, len(columns))}
	for i, column := range columns {
		g.chunks[i] = chunk{name: column.Name, physical: physicalType(column.Type)}
	}
	return g
}

// Add copies a row, given as Row.Values gives it.
func (g *Group) Add(values [][]byte) {
	for i, value := range values {
		if value != nil {
			g.chunks[i].add(g.rows, value)
			g.size += len(value)
		}
	}
	g.rows++
	g.size += len(values)
}

func (c *chunk) add(row int, value []byte) {
	c.fillNulls(row)
	c.levels = append(c.levels, 1)
	c.values = reserve(c.values, 4+len(value))
	if c.physical == format.ByteArray {
		c.values = binary.LittleEndian.AppendUint32(c.values, uint32(len(value)))
	}
	c.values = append(c.values, value...)
	c.present++
}

// reserve makes room for more bytes. It grows a large buffer by half where append would by a quarter,
// since the first group of a run spends much of its time on growth.
func reserve(buffer []byte, more int) []byte {
	if more <= cap(buffer)-len(buffer) {
		return buffer
	}
	return append(make([]byte, 0, max(len(buffer)+more, cap(buffer)*3/2, 256)), buffer...)
}

// fillNulls gives the chunk a level for each of the first rows.
func (c *chunk) fillNulls(rows int) {
	if missing := rows - len(c.levels); missing > 0 {
		c.levels = append(c.levels, make([]byte, missing)...)
	}
}

func (g *Group) empty() {
	for i := range g.chunks {
		g.chunks[i].empty()
	}
	g.rows = 0
	g.size = 0
}

func (c *chunk) empty() {
	c.levels = c.levels[:0]
	c.values = c.values[:0]
	c.present = 0
}

// Encode compresses the rows for File.WriteGroup, which must be the next use of the group.
func (g *Group) Encode() error {
	g.encoded = g.encoded[:0]
	g.metadata = g.metadata[:0]
	for i := range g.chunks {
		if err := g.encodeChunk(&g.chunks[i]); err != nil {
			return err
		}
	}
	g.dropSpareRoom()
	return nil
}

// dropSpareRoom frees the buffers of columns that were once large. They would add up if columns took
// turns at that.
func (g *Group) dropSpareRoom() {
	const smallBuffer = 16 << 10
	room := 0
	for i := range g.chunks {
		room += cap(g.chunks[i].values)
	}
	if room <= 2*GroupBytes {
		return
	}
	for i := range g.chunks {
		c := &g.chunks[i]
		if cap(c.values) > 4*len(c.values)+smallBuffer {
			c.values = nil
		}
	}
}

// encodeChunk appends a column's one data page, after a dictionary page if that pays.
func (g *Group) encodeChunk(c *chunk) error {
	start := int64(len(g.encoded))
	meta := format.ColumnMetaData{
		Type:         c.physical,
		PathInSchema: []string{c.name},
		Codec:        format.Snappy,
		NumValues:    int64(g.rows),
		Encoding:     []format.Encoding{format.Plain, format.RLE},
		Statistics:   format.Statistics{NullCount: int64(g.rows - c.present)},
	}
	encoding := format.Plain
	if c.physical == format.ByteArray {
		g.dictionary.build(c.values)
		if g.dictionary.pays {
			encoding = format.RLEDictionary
			if err := g.appendDictionaryPage(&meta); err != nil {
				return err
			}
		}
	}
	page, err := g.buildPage(c, encoding)
	if err != nil {
		return err
	}
	if err := g.appendDataPage(&meta, page, encoding); err != nil {
		return err
	}
	meta.TotalCompressedSize = int64(len(g.encoded)) - start
	g.metadata = append(g.metadata, format.ColumnChunk{MetaData: meta})
	return nil
}

// buildPage returns a column's levels, and then its values or their dictionary indexes.
func (g *Group) buildPage(c *chunk, encoding format.Encoding) (page []byte, err error) {
	c.fillNulls(g.rows)
	g.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(g.runs, c.levels)
	if err != nil {
		return nil, err
	}
	g.page = binary.LittleEndian.AppendUint32(g.page[:0], uint32(len(g.runs)))
	g.page = append(g.page, g.runs...)
	switch {
	case encoding == format.RLEDictionary:
		g.runs, err = new(rle.DictionaryEncoding).EncodeInt32(g.runs, g.dictionary.indexes)
		g.page = append(g.page, g.runs...)
	case c.physical == format.Boolean:
		g.page = appendBits(g.page, c.values)
	default: // the values can be most of the group, so they get no second buffer
		c.values = slices.Insert(c.values, 0, g.page...)
		return c.values, nil
	}
	return g.page, err
}

func appendBits(dst, booleans []byte) []byte {
	for i, bit := range booleans {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= bit << (i % 8)
	}
	return dst
}

func (g *Group) appendDictionaryPage(meta *format.ColumnMetaData) error {
	meta.Encoding = append(meta.Encoding, format.RLEDictionary)
	meta.DictionaryPageOffset = int64(len(g.encoded))
	g.page = reserve(g.page[:0], g.dictionary.size)
	for _, entry := range g.dictionary.entries {
		g.page = append(g.page, entry...)
	}
	header := format.DictionaryPageHeader{NumValues: int32(len(g.dictionary.numbers)), Encoding: format.Plain}
	return g.appendPage(meta, g.page, &format.PageHeader{
		Type:                 format.DictionaryPage,
		DictionaryPageHeader: thrift.New(header),
	})
}

func (g *Group) appendDataPage(meta *format.ColumnMetaData, page []byte, encoding format.Encoding) error {
	meta.DataPageOffset = int64(len(g.encoded))
	header := format.DataPageHeader{
		NumValues:               int32(g.rows),
		Encoding:                encoding,
		Statistics:              meta.Statistics,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
	}
	return g.appendPage(meta, page, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)})
}

func (g *Group) appendPage(meta *format.ColumnMetaData, page []byte, header *format.PageHeader) error {
	room := s2.MaxEncodedLen(len(page))
	g.compressed = s2.EncodeSnappy(reserve(g.compressed[:0], room)[:room], page)
	header.UncompressedPageSize = int32(len(page))
	header.CompressedPageSize = int32(len(g.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(g.compressed))
	head, err := marshal(header)
	if err != nil {
		return err
	}
	g.encoded = reserve(g.encoded, len(head)+len(g.compressed))
	g.encoded = append(g.encoded, head...)
	g.encoded = append(g.encoded, g.compressed...)
	meta.TotalUncompressedSize += int64(len(head) + len(page))
	return nil
}
