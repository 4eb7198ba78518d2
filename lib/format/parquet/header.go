package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// pageHeader has the parts of a PageHeader that the reader needs. Field ids are those of parquet.thrift.
type pageHeader struct {
	Type                          format.PageType
	Uncompressed, Compressed, CRC int32

	DictionaryValues int32
	V1               headerV1
	V2               headerV2
}

func (h *pageHeader) decode(d *decoder) {
	*h = pageHeader{}
	d.fields(1<<1|1<<2|1<<3, func(id int16) {
		switch id {
		case 1:
			h.Type = format.PageType(d.int32())
		case 2:
			h.Uncompressed = d.int32()
		case 3:
			h.Compressed = d.int32()
		case 4:
			h.CRC = d.int32()
		case 5:
			h.V1.decode(d)
		case 7:
			d.fields(1<<1, func(id int16) {
				if id == 1 {
					h.DictionaryValues = d.int32()
				}
			})
		case 8:
			h.V2.decode(d)
		}
	})
}

type headerV1 struct {
	Values                  int32
	Encoding, LevelEncoding format.Encoding
}

func (h *headerV1) decode(d *decoder) {
	d.fields(1<<1|1<<2|1<<3, func(id int16) {
		switch id {
		case 1:
			h.Values = d.int32()
		case 2:
			h.Encoding = format.Encoding(d.int32())
		case 3:
			h.LevelEncoding = format.Encoding(d.int32())
		}
	})
}

type headerV2 struct {
	Values, Nulls                    int32
	Encoding                         format.Encoding
	DefinitionBytes, RepetitionBytes int32
	IsUncompressed                   bool
}

func (h *headerV2) decode(d *decoder) {
	d.fields(1<<1|1<<2|1<<4|1<<5|1<<6, func(id int16) {
		switch id {
		case 1:
			h.Values = d.int32()
		case 2:
			h.Nulls = d.int32()
		case 4:
			h.Encoding = format.Encoding(d.int32())
		case 5:
			h.DefinitionBytes = d.int32()
		case 6:
			h.RepetitionBytes = d.int32()
		case 7:
			h.IsUncompressed = d.next == thrift.FALSE
		}
	})
}
