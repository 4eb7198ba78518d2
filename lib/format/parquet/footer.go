package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/base/catalog"
)

// footer has the parts of a FileMetaData that the reader needs. Field ids are those of parquet.thrift.
type footer struct {
	Schema    []schemaElement
	Rows      int64
	RowGroups []rowGroup
	Metadata  map[string]string
}

// extend adds an element, and leaves it what memory it had.
func extend[T any](list *[]T) *T {
	*list = slices.Grow(*list, 1)[:len(*list)+1]
	return &(*list)[len(*list)-1]
}

func (f *footer) decode(d *decoder) {
	*f = footer{Schema: f.Schema[:0], RowGroups: f.RowGroups[:0], Metadata: map[string]string{}}
	d.fields(1<<2|1<<3|1<<4, func(id int16) {
		switch id {
		case 2:
			d.items(func() { extend(&f.Schema).decode(d) })
		case 3:
			f.Rows = d.int64()
		case 4:
			d.items(func() { extend(&f.RowGroups).decode(d) })
		case 5:
			d.items(func() { f.decodePair(d) })
		}
	})
}

func (f *footer) decodePair(d *decoder) {
	var key, value string
	d.fields(1<<1, func(id int16) {
		switch id {
		case 1:
			key = d.string()
		case 2:
			value = d.string()
		}
	})
	f.Metadata[key] = value
}

type schemaElement struct {
	Name         string
	Physical     format.Type
	Repetition   format.FieldRepetitionType
	Children, ID int32

	isJSON, isTimestamp, inMicros bool
}

func (e *schemaElement) decode(d *decoder) {
	*e = schemaElement{}
	d.fields(1<<4, func(id int16) {
		switch id {
		case 1:
			e.Physical = format.Type(d.int32())
		case 3:
			e.Repetition = format.FieldRepetitionType(d.int32())
		case 4:
			e.Name = d.string()
		case 5:
			e.Children = d.int32()
		case 6:
			e.inMicros = deprecated.ConvertedType(d.int32()) == deprecated.TimestampMicros
		case 9:
			e.ID = d.int32()
		case 10:
			e.decodeLogicalType(d)
		}
	})
}

func (e *schemaElement) decodeLogicalType(d *decoder) {
	const timestamp, json, unit, micros = 8, 12, 2, 2
	d.fields(0, func(kind int16) {
		if e.isJSON, e.isTimestamp = kind == json, kind == timestamp; e.isTimestamp {
			d.fields(1<<unit, func(id int16) {
				if id == unit {
					d.fields(0, func(id int16) { e.inMicros = id == micros })
				}
			})
		}
	})
}

func (e *schemaElement) level() byte {
	if e.Repetition == format.Required {
		return 0
	}
	return 1
}

func (e *schemaElement) columnType() catalog.Type {
	switch {
	case e.Repetition == format.Repeated:
		return ""
	case e.inMicros && e.Physical == format.Int64:
		return catalog.Timestamp
	case e.isTimestamp:
		return ""
	case e.isJSON && e.Physical == format.ByteArray:
		return catalog.JSON
	}
	return physicalTypes[e.Physical]
}

var physicalTypes = map[format.Type]catalog.Type{
	format.Boolean: catalog.Boolean, format.Int32: catalog.Int32, format.Int64: catalog.Int64,
	format.Double: catalog.Double, format.ByteArray: catalog.String,
}

type rowGroup struct {
	Columns []columnChunk
	Rows    int64
}

func (g *rowGroup) decode(d *decoder) {
	g.Columns = g.Columns[:0]
	d.fields(1<<1|1<<3, func(id int16) {
		switch id {
		case 1:
			d.items(func() { extend(&g.Columns).decode(d) })
		case 3:
			g.Rows = d.int64()
		}
	})
}

type columnChunk struct {
	Codec                               format.CompressionCodec
	Bytes, DataOffset, DictionaryOffset int64
}

func (c *columnChunk) decode(d *decoder) {
	const metadata = 3
	*c = columnChunk{}
	d.fields(1<<metadata, func(id int16) {
		if id != metadata {
			return
		}
		d.fields(1<<4|1<<7|1<<9, func(id int16) {
			switch id {
			case 4:
				c.Codec = format.CompressionCodec(d.int32())
			case 7:
				c.Bytes = d.int64()
			case 9:
				c.DataOffset = d.int64()
			case 11:
				c.DictionaryOffset = d.int64()
			}
		})
	})
}
