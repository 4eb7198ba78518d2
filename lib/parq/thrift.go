package parq

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/catalog"
)

// These are the parts of Parquet's Thrift structures that the reader needs. Skipping the rest,
// statistics above all, is what makes opening a file cheap.

type footer struct {
	Schema    []schemaElement   `thrift:"2,required"`
	Rows      int64             `thrift:"3,required"`
	RowGroups []rowGroup        `thrift:"4,required"`
	Metadata  []format.KeyValue `thrift:"5,optional"`
}

// reset keeps the memory but no value, since the decoder leaves absent fields as they are.
func (f *footer) reset() {
	clear(f.Schema)
	for _, group := range f.RowGroups {
		clear(group.Columns)
	}
	f.Metadata = nil
}

type schemaElement struct {
	Physical   format.Type                           `thrift:"1,optional"`
	Repetition format.FieldRepetitionType            `thrift:"3,optional"`
	Name       string                                `thrift:"4,required"`
	Children   int32                                 `thrift:"5,optional"`
	Converted  thrift.Null[deprecated.ConvertedType] `thrift:"6,optional"`
	ID         int32                                 `thrift:"9,optional"`
	Logical    format.LogicalType                    `thrift:"10,optional"`
}

func (e *schemaElement) level() byte {
	if e.Repetition == format.Required {
		return 0
	}
	return 1
}

func (e *schemaElement) columnType() catalog.Type {
	if e.Repetition == format.Repeated {
		return ""
	}
	switch logical := e.Logical.Value.(type) {
	case *format.TimestampType:
		if _, micros := logical.Unit.Value.(*format.MicroSeconds); micros && e.Physical == format.Int64 {
			return catalog.Timestamp
		}
		return ""
	case *format.JsonType:
		if e.Physical == format.ByteArray {
			return catalog.JSON
		}
	}
	if e.Physical == format.Int64 && e.Converted.Valid && e.Converted.V == deprecated.TimestampMicros {
		return catalog.Timestamp
	}
	return physicalTypes[e.Physical]
}

var physicalTypes = map[format.Type]catalog.Type{
	format.Boolean: catalog.Boolean, format.Int32: catalog.Int32, format.Int64: catalog.Int64,
	format.Double: catalog.Double, format.ByteArray: catalog.String,
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	Rows    int64         `thrift:"3,required"`
}

type columnChunk struct {
	Meta struct {
		Codec            format.CompressionCodec `thrift:"4,required"`
		Bytes            int64                   `thrift:"7,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	} `thrift:"3,required"`
}

type pageHeader struct {
	Type         format.PageType `thrift:"1,required"`
	Uncompressed int32           `thrift:"2,required"`
	Compressed   int32           `thrift:"3,required"`
	CRC          int32           `thrift:"4,optional"`
	V1           struct {
		Values        int32           `thrift:"1,required"`
		Encoding      format.Encoding `thrift:"2,required"`
		LevelEncoding format.Encoding `thrift:"3,required"`
	} `thrift:"5,optional"`
	Dictionary struct {
		Values int32 `thrift:"1,required"`
	} `thrift:"7,optional"`
	V2 struct {
		Values          int32             `thrift:"1,required"`
		Nulls           int32             `thrift:"2,required"`
		Encoding        format.Encoding   `thrift:"4,required"`
		DefinitionBytes int32             `thrift:"5,required"`
		RepetitionBytes int32             `thrift:"6,required"`
		IsCompressed    thrift.Null[bool] `thrift:"7,optional"`
	} `thrift:"8,optional"`
}
