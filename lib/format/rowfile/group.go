package rowfile

import (
	"encoding/binary"
	"errors"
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
	chunks     []chunk
	rows, size int

	encoded  []byte
	metadata []format.ColumnChunk // with offsets into encoded

	page, runs []byte
	dictionary dictionary
}

type chunk struct {
	name     string
	physical format.Type
	levels   []byte // for each row, 1 if it has a value
	values   []byte // PLAIN, except that a boolean is a whole byte
	present  int
}

// NewGroup returns an empty row group.
func NewGroup(columns []catalog.Column) *Group {
	g := &Group{chunks: make([]chunk, len(columns))}
	for i, column := range columns {
		g.chunks[i] = chunk{name: column.Name, physical: schemaElement(column).Type.V}
	}
	return g
}

// Add copies a row, given as Row.Values gives it.
func (g *Group) Add(values [][]byte) {
	for i, value := range values {
		c := &g.chunks[i]
		if value == nil {
			c.levels = append(c.levels, 0)
			continue
		}
		if c.physical == format.ByteArray {
			c.values = binary.LittleEndian.AppendUint32(c.values, uint32(len(value)))
		}
		c.levels, c.values = append(c.levels, 1), append(c.values, value...)
		c.present++
		g.size += len(value)
	}
	g.rows++
	g.size += len(values)
}

func (g *Group) empty() {
	for i := range g.chunks {
		g.chunks[i].empty()
	}
	g.rows, g.size = 0, 0
}

func (c *chunk) empty() { c.levels, c.values, c.present = c.levels[:0], c.values[:0], 0 }

// Encode compresses the rows for File.WriteGroup.
func (g *Group) Encode() error {
	g.encoded, g.metadata = g.encoded[:0], g.metadata[:0]
	room := 0
	for i := range g.chunks {
		room += cap(g.chunks[i].values)
	}
	for i := range g.chunks {
		c := &g.chunks[i]
		if err := g.encodeChunk(c); err != nil {
			return err
		}
		// Room that is kept for columns which take turns at being large would add up.
		if room > 2*GroupBytes && cap(c.values) > 4*len(c.values)+(16<<10) {
			c.values = nil
		}
		c.empty()
	}
	return nil
}

func (g *Group) encodeChunk(c *chunk) error {
	start := int64(len(g.encoded))
	meta := format.ColumnMetaData{
		Type: c.physical, PathInSchema: []string{c.name}, Codec: format.Snappy, NumValues: int64(g.rows),
		Encoding:   []format.Encoding{format.Plain, format.RLE},
		Statistics: format.Statistics{NullCount: int64(g.rows - c.present)},
	}
	var dictionaryErr, levelsErr, valuesErr error
	g.runs, levelsErr = (&rle.Encoding{BitWidth: 1}).EncodeLevels(g.runs, c.levels)
	g.page = append(binary.LittleEndian.AppendUint32(g.page[:0], uint32(len(g.runs))), g.runs...)
	encoding := format.Plain
	switch d := &g.dictionary; {
	case c.physical == format.Boolean:
		g.page = appendBits(g.page, c.values)
	case c.physical == format.ByteArray && d.build(c.values):
		encoding = format.RLEDictionary
		meta.Encoding, meta.DictionaryPageOffset = append(meta.Encoding, encoding), start
		dictionaryErr = g.appendPage(&meta, d.entries, &format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(len(d.numbers)), Encoding: format.Plain}),
		})
		g.runs, valuesErr = new(rle.DictionaryEncoding).EncodeInt32(g.runs, d.indexes)
		g.page = append(g.page, g.runs...)
	default:
		g.page = append(g.page, c.values...)
	}
	meta.DataPageOffset = int64(len(g.encoded))
	pageErr := g.appendPage(&meta, g.page, &format.PageHeader{
		Type: format.DataPage,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(g.rows), Encoding: encoding, Statistics: meta.Statistics,
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	})
	meta.TotalCompressedSize = int64(len(g.encoded)) - start
	g.metadata = append(g.metadata, format.ColumnChunk{MetaData: meta})
	return errors.Join(levelsErr, dictionaryErr, valuesErr, pageErr)
}

func (g *Group) appendPage(meta *format.ColumnMetaData, page []byte, header *format.PageHeader) error {
	room := s2.MaxEncodedLen(len(page))
	body := s2.EncodeSnappy(slices.Grow(g.runs[:0], room)[:room], page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(body))
	header.CRC = int32(crc32.ChecksumIEEE(body))
	head, err := marshal(header)
	g.encoded, g.runs = append(append(g.encoded, head...), body...), body
	meta.TotalUncompressedSize += int64(len(head) + len(page))
	return err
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

type dictionary struct {
	numbers map[string]int32
	entries []byte
	indexes []int32
}

// build numbers the distinct PLAIN byte arrays in values. It gives up once they pass half of the
// whole: readers work once for each entry, which pays only if entries repeat.
func (d *dictionary) build(values []byte) bool {
	if d.numbers == nil {
		d.numbers = map[string]int32{}
	}
	clear(d.numbers)
	d.entries, d.indexes = d.entries[:0], d.indexes[:0]
	var last string
	var number int32
	for rest := values; len(rest) > 0; {
		entry := stringView(rest[:4+binary.LittleEndian.Uint32(rest)])
		if entry != last {
			var known bool
			if number, known = d.numbers[entry]; !known {
				if len(d.entries)+len(entry) > len(values)/2 {
					return false
				}
				number = int32(len(d.numbers))
				d.numbers[entry], d.entries = number, append(d.entries, entry...)
			}
		}
		d.indexes, last, rest = append(d.indexes, number), entry, rest[len(entry):]
	}
	return len(values) > 0
}
