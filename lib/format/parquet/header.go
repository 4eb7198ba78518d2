package parquet

import "github.com/parquet-go/parquet-go/format"

// pageHeader has the parts of a PageHeader that the reader needs.
type pageHeader struct {
	kind         format.PageType
	uncompressed int32
	compressed   int32
	checksum     int32 // 0 if there is none
	values       int32 // nulls included
	encoding     format.Encoding

	// A version 1 data page says how its levels are encoded.
	definitionEncoding format.Encoding
	repetitionEncoding format.Encoding

	// A version 2 data page keeps its levels outside of the compression.
	nulls           int32
	definitionBytes int32
	repetitionBytes int32
	isUncompressed  bool
}

func (h *pageHeader) decode(d *decoder) {
	const (
		pageType             = 1
		uncompressedPageSize = 2
		compressedPageSize   = 3
		crc                  = 4
		dataPageHeader       = 5
		dictionaryPageHeader = 7
		dataPageHeaderV2     = 8
	)
	*h = pageHeader{}
	described := format.IndexPage // the one kind that needs no header of its own
	d.fields(1<<pageType|1<<uncompressedPageSize|1<<compressedPageSize, func(field int) {
		switch field {
		case pageType:
			h.kind = format.PageType(d.int32())
		case uncompressedPageSize:
			h.uncompressed = d.int32()
		case compressedPageSize:
			h.compressed = d.int32()
		case crc:
			h.checksum = d.int32()
		case dataPageHeader:
			described = format.DataPage
			h.decodeV1(d)
		case dictionaryPageHeader:
			described = format.DictionaryPage
			h.decodeDictionary(d)
		case dataPageHeaderV2:
			described = format.DataPageV2
			h.decodeV2(d)
		}
	})
	if described != h.kind {
		d.fail(errField)
	}
}

func (h *pageHeader) decodeDictionary(d *decoder) {
	const numValues = 1
	d.fields(1<<numValues, func(field int) {
		if field == numValues {
			h.values = d.int32()
		}
	})
}

func (h *pageHeader) decodeV1(d *decoder) {
	const (
		numValues               = 1
		encoding                = 2
		definitionLevelEncoding = 3
		repetitionLevelEncoding = 4
	)
	d.fields(1<<numValues|1<<encoding|1<<definitionLevelEncoding, func(field int) {
		switch field {
		case numValues:
			h.values = d.int32()
		case encoding:
			h.encoding = format.Encoding(d.int32())
		case definitionLevelEncoding:
			h.definitionEncoding = format.Encoding(d.int32())
		case repetitionLevelEncoding:
			h.repetitionEncoding = format.Encoding(d.int32())
		}
	})
}

func (h *pageHeader) decodeV2(d *decoder) {
	const (
		numValues                  = 1
		numNulls                   = 2
		encoding                   = 4
		definitionLevelsByteLength = 5
		repetitionLevelsByteLength = 6
		isCompressed               = 7
	)
	const required = 1<<numValues | 1<<numNulls | 1<<encoding |
		1<<definitionLevelsByteLength | 1<<repetitionLevelsByteLength
	d.fields(required, func(field int) {
		switch field {
		case numValues:
			h.values = d.int32()
		case numNulls:
			h.nulls = d.int32()
		case encoding:
			h.encoding = format.Encoding(d.int32())
		case definitionLevelsByteLength:
			h.definitionBytes = d.int32()
		case repetitionLevelsByteLength:
			h.repetitionBytes = d.int32()
		case isCompressed:
			h.isUncompressed = !d.bool()
		}
	})
}
