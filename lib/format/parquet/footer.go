package parquet

import (
	"bytes"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// Each decode method in this package begins with the numbers that parquet.thrift gives the fields it reads.

// footer has the parts of a FileMetaData that the reader needs.
type footer struct {
	schema   []schemaElement // the tree, depth first
	rows     int64
	groups   []rowGroup
	metadata []keyValue

	encodedSchema []byte // what schema was decoded from, or empty
}

// extend adds an element to a list, and leaves it the memory that it had for an earlier file.
func extend[T any](list *[]T) *T {
	*list = slices.Grow(*list, 1)[:len(*list)+1]
	return &(*list)[len(*list)-1]
}

func (f *footer) decode(d *decoder) {
	const (
		schema           = 2
		numRows          = 3
		rowGroups        = 4
		keyValueMetadata = 5
	)
	*f = footer{schema: f.schema, encodedSchema: f.encodedSchema, groups: f.groups[:0], metadata: f.metadata[:0]}
	d.fields(1<<schema|1<<numRows|1<<rowGroups, func(field int) {
		switch field {
		case schema:
			f.decodeSchema(d)
		case numRows:
			f.rows = d.int64()
		case rowGroups:
			d.items(func() { extend(&f.groups).decode(d) })
		case keyValueMetadata:
			d.items(func() { extend(&f.metadata).decode(d) })
		}
	})
}

// decodeSchema keeps the schema of the file before if this one's has the same bytes, as a table's files mostly do.
func (f *footer) decodeSchema(d *decoder) {
	if len(f.encodedSchema) > 0 && bytes.HasPrefix(d.data[d.at:], f.encodedSchema) {
		d.expect(thriftList)
		d.readBytes(uint64(len(f.encodedSchema)))
		return
	}
	start := d.at
	f.schema = f.schema[:0]
	f.encodedSchema = f.encodedSchema[:0]
	d.items(func() { extend(&f.schema).decode(d) })
	if d.err == nil {
		f.encodedSchema = append(f.encodedSchema, d.data[start:d.at]...)
	}
}

type keyValue struct{ key, value []byte }

func (p *keyValue) decode(d *decoder) {
	const (
		key   = 1
		value = 2
	)
	*p = keyValue{}
	d.fields(1<<key, func(field int) {
		switch field {
		case key:
			p.key = d.binary()
		case value:
			p.value = d.binary()
		}
	})
}

type rowGroup struct {
	chunks []chunkLocation // by leaf
	rows   int64
}

func (g *rowGroup) decode(d *decoder) {
	const (
		columns = 1
		numRows = 3
	)
	g.chunks = g.chunks[:0]
	d.fields(1<<columns|1<<numRows, func(field int) {
		switch field {
		case columns:
			d.items(func() { extend(&g.chunks).decode(d) })
		case numRows:
			g.rows = d.int64()
		}
	})
}

// chunkLocation has the parts of a ColumnChunk that say where its pages are.
type chunkLocation struct {
	codec            format.CompressionCodec
	values           int64 // nulls included
	bytes            int64
	dataOffset       int64
	dictionaryOffset int64
}

func (c *chunkLocation) decode(d *decoder) {
	const metaData = 3
	*c = chunkLocation{}
	d.fields(1<<metaData, func(field int) {
		if field == metaData {
			c.decodeMetaData(d)
		}
	})
}

func (c *chunkLocation) decodeMetaData(d *decoder) {
	const (
		codec                = 4
		numValues            = 5
		totalCompressedSize  = 7
		dataPageOffset       = 9
		dictionaryPageOffset = 11
	)
	d.fields(1<<codec|1<<numValues|1<<totalCompressedSize|1<<dataPageOffset, func(field int) {
		switch field {
		case codec:
			c.codec = format.CompressionCodec(d.int32())
		case numValues:
			c.values = d.int64()
		case totalCompressedSize:
			c.bytes = d.int64()
		case dataPageOffset:
			c.dataOffset = d.int64()
		case dictionaryPageOffset:
			c.dictionaryOffset = d.int64()
		}
	})
}

// start returns the offset of the first page. Some writers give 0 for an offset that they don't know.
func (c *chunkLocation) start() int64 {
	if c.dictionaryOffset > 0 && (c.dictionaryOffset < c.dataOffset || c.dataOffset == 0) {
		return c.dictionaryOffset
	}
	return c.dataOffset
}
