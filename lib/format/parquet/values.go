package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// values are the non-null values of a page, or a dictionary. PLAIN ones are used where they lie.
type values struct {
	page    []byte // decompressed
	decoded []byte // holds data for the other encodings
	data    []byte
	count   int
	width   int      // of each value, or 0 for byte arrays
	offsets []uint32 // byte array i is data[offsets[i]+gap:offsets[i+1]]
	gap     uint32
}

var (
	errShortPage = errors.New("a Parquet page has fewer values than it claims")
	errEncoding  = errors.New("a Parquet page's encoding doesn't fit its values")
)

func (v *values) at(i int32) []byte {
	if v.width > 0 {
		return v.data[int(i)*v.width:][:v.width:v.width]
	}
	end := v.offsets[i+1]
	return v.data[v.offsets[i]+v.gap : end : end]
}

func (v *values) decode(encoding format.Encoding, physical format.Type, page []byte, count int) {
	if v.count = max(count, 0); v.count == 0 {
		return
	}
	v.data, v.width = page, 8
	switch physical {
	case format.ByteArray:
		v.decodeByteArrays(encoding, page)
		return
	case format.Boolean:
		v.decodeBooleans(encoding, page)
	case format.Int32:
		v.width = 4
		decodeNumbers(v, encoding, parquet.LookupEncoding(encoding).DecodeInt32)
	case format.Int64:
		decodeNumbers(v, encoding, parquet.LookupEncoding(encoding).DecodeInt64)
	case format.Double:
		decodeNumbers(v, encoding, parquet.LookupEncoding(encoding).DecodeDouble)
	}
	if len(v.data) != count*v.width {
		panic(errCount)
	}
}

func decodeNumbers[N int32 | int64 | float64](v *values, encoding format.Encoding, decode func([]N, []byte) ([]N, error)) {
	if encoding == format.Plain {
		return
	}
	if encoding == format.DeltaBinaryPacked {
		skipDeltas(v.data, 8*v.width, v.count)
	} else if encoding != format.ByteStreamSplit || len(v.data) != v.count*v.width {
		panic(errEncoding)
	}
	numbers, err := decode(nil, v.data)
	check(err)
	v.decoded, err = binary.Append(v.decoded[:0], binary.LittleEndian, numbers)
	check(err)
	v.data = v.decoded
}

func (v *values) decodeBooleans(encoding format.Encoding, page []byte) {
	if encoding == format.RLE {
		runs, _ := cutPrefixed(page)
		if len(runsOf(runs, 1, v.count)) != len(runs) {
			panic(errCount)
		}
	}
	bits, err := parquet.LookupEncoding(encoding).DecodeBoolean(nil, page)
	check(err)
	v.decoded = v.decoded[:0]
	for i := range min(v.count, 8*len(bits)) {
		v.decoded = append(v.decoded, bits[i/8]>>(i%8)&1)
	}
	v.data, v.width = v.decoded, 1
}

func (v *values) decodeByteArrays(encoding format.Encoding, page []byte) {
	v.width = 0
	if encoding != format.Plain {
		checkDeltaArrays(encoding, page, v.count)
		var err error
		// Grow keeps data non-nil, so that an empty string is never taken for null.
		v.decoded, v.offsets, err = parquet.LookupEncoding(encoding).DecodeByteArray(v.decoded[:0], page, v.offsets[:0])
		check(err)
		v.data, v.gap = slices.Grow(v.decoded, 1), 0
		if len(v.offsets) <= v.count {
			panic(errShortPage)
		}
		return
	}
	v.gap, v.offsets = 4, append(v.offsets[:0], 0)
	for end := 0; len(v.offsets) <= v.count; v.offsets = append(v.offsets, uint32(end)) {
		if len(page)-end < 4 {
			panic(errShortPage)
		}
		if end += 4 + int(binary.LittleEndian.Uint32(page[end:])); end > len(page) {
			panic(errShortPage)
		}
	}
	if int(v.offsets[v.count]) != len(page) { // as when damage to the schema has levels taken for values
		panic(errCount)
	}
}
