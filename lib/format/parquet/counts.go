package parquet

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquet-go's decoders allocate whatever their input claims to hold. These check the claims first.

var errCount = errors.New("a Parquet page holds other values than its header counts")

// uvarint reads a number that fits in 31 bits.
func uvarint(data []byte) (n int, rest []byte) {
	value, used := binary.Uvarint(data)
	if used <= 0 || value > math.MaxInt32 {
		panic(errCount)
	}
	return int(value), data[used:]
}

func skipBytes(data []byte, n int) []byte {
	if n < 0 || n > len(data) {
		panic(errShortPage)
	}
	return data[n:]
}

func skipVarint(data []byte) []byte {
	_, used := binary.Varint(data)
	if used <= 0 {
		panic(errShortPage)
	}
	return data[used:]
}

// cutPrefixed splits off the bytes that a four-byte length counts.
func cutPrefixed(data []byte) (counted, rest []byte) {
	counted = skipBytes(data, 4)
	length := int(binary.LittleEndian.Uint32(data))
	rest = skipBytes(counted, length)
	return counted[:length], rest
}

// runsOf returns the part of run-length or bit-packed data that holds its first count values.
func runsOf(data []byte, bitWidth, count int) []byte {
	const padding = 1024 // writers fill their last bit-packed block
	rest := data
	for count > 0 {
		var header int
		header, rest = uvarint(rest)
		values, size := header>>1, (bitWidth+7)/8
		if header&1 != 0 {
			values, size = 8*values, bitWidth*values
		}
		if count, rest = count-values, skipBytes(rest, size); count < -padding || values == 0 {
			panic(errCount)
		}
	}
	return data[:len(data)-len(rest)]
}

// skipDeltas returns what follows count DELTA_BINARY_PACKED integers of the given size.
func skipDeltas(data []byte, maxBitWidth, count int) []byte {
	blockValues, data := uvarint(data)
	miniblocks, data := uvarint(data)
	total, data := uvarint(data)
	if total != count || miniblocks == 0 || blockValues < miniblocks {
		panic(errCount)
	}
	data = skipVarint(data)
	for left, each := count-1, blockValues/miniblocks; left > 0; {
		widths := skipVarint(data)
		data = skipBytes(widths, miniblocks)
		for i := 0; i < miniblocks && left > 0; i++ {
			if int(widths[i]) > maxBitWidth {
				panic(errCount)
			}
			left, data = left-each, skipBytes(data, each*int(widths[i])/8)
		}
	}
	return data
}

func checkDeltaArrays(encoding format.Encoding, page []byte, count int) {
	if encoding != format.DeltaLengthByteArray && encoding != format.DeltaByteArray {
		panic(errEncoding)
	}
	if rest := skipDeltas(page, 32, count); encoding == format.DeltaByteArray {
		if skipDeltas(rest, 32, count); parquet.DeltaByteArray.EstimateDecodeByteArraySize(page) > maxPageBytes {
			panic(errPageSize)
		}
	}
}
