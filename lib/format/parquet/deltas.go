package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// parquet-go decodes the delta encodings. It allocates whatever its input claims to hold, so
// skipDeltas checks the claims first.

var errDeltas = errors.New("a Parquet page's delta encoding is damaged")

func (v *values) decodeDeltas(encoding format.Encoding, physical format.Type) (err error) {
	defer func() {
		if recover() != nil { // the library panics on some damage
			err = errDeltas
		}
	}()
	isArray := physical == format.ByteArray || physical == format.FixedLenByteArray
	switch {
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		return decodeDeltaIntegers(v, new(delta.BinaryPackedEncoding).DecodeInt32)
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		return decodeDeltaIntegers(v, new(delta.BinaryPackedEncoding).DecodeInt64)
	case encoding == format.DeltaLengthByteArray && isArray:
		if _, err := skipDeltas(v.data, 32, v.count); err != nil {
			return err
		}
		return v.decodeDeltaArrays(new(delta.LengthByteArrayEncoding).DecodeByteArray)
	case encoding == format.DeltaByteArray && isArray:
		if err := v.checkPrefixesAndSuffixes(); err != nil {
			return err
		}
		return v.decodeDeltaArrays(new(delta.ByteArrayEncoding).DecodeByteArray)
	}
	return errEncoding
}

func decodeDeltaIntegers[N int32 | int64](v *values, decode func([]N, []byte) ([]N, error)) error {
	if _, err := skipDeltas(v.data, 8*v.width, v.count); err != nil {
		return err
	}
	numbers, err := decode(nil, v.data)
	if err != nil || len(numbers) != v.count {
		return errDeltas
	}
	v.decoded, err = binary.Append(v.decoded[:0], binary.LittleEndian, numbers)
	v.data = v.decoded
	return err
}

func (v *values) checkPrefixesAndSuffixes() error {
	suffixes, err := skipDeltas(v.data, 32, v.count)
	if err != nil {
		return err
	}
	if _, err := skipDeltas(suffixes, 32, v.count); err != nil {
		return err
	}
	if new(delta.ByteArrayEncoding).EstimateDecodeByteArraySize(v.data) > maxPageBytes {
		return fmt.Errorf("%w of %d MiB", ErrLimit, maxPageBytes>>20)
	}
	return nil
}

func (v *values) decodeDeltaArrays(decode func(dst, src []byte, offsets []uint32) ([]byte, []uint32, error)) error {
	data, offsets, err := decode(v.decoded[:0], v.data, v.offsets[:0])
	if err != nil || len(offsets) != v.count+1 || !slices.IsSorted(offsets) || int(offsets[v.count]) > len(data) {
		return errDeltas
	}
	for i := 0; i < v.count && v.width > 0; i++ {
		if int(offsets[i+1]) != (i+1)*v.width {
			return errDeltas
		}
	}
	v.decoded = slices.Grow(data, 1) // never nil, so that an empty string is not taken for null
	v.data = v.decoded
	v.offsets = offsets
	v.prefix = 0
	return nil
}

// skipDeltas returns what follows count DELTA_BINARY_PACKED integers.
func skipDeltas(data []byte, maxBitWidth, count int) ([]byte, error) {
	const maxBlockValues = math.MaxUint16 + 1
	// The encoding has Thrift's varints, so its decoder reads them.
	d := decoder{data: data}
	blockValues := d.readUnsigned()
	miniblocks := d.readUnsigned()
	total := d.readUnsigned()
	d.readSigned() // the first value
	if total != uint64(count) || miniblocks == 0 || blockValues < miniblocks || blockValues > maxBlockValues {
		return nil, errCount
	}
	each := int(blockValues / miniblocks)
	for left := count - 1; left > 0 && d.err == nil; {
		d.readSigned() // the block's least delta
		for _, width := range d.readBytes(miniblocks) {
			if left <= 0 { // the last block's spare miniblocks have widths, but no data
				break
			}
			if int(width) > maxBitWidth {
				return nil, errDeltas
			}
			d.readBytes(uint64(each) * uint64(width) / 8)
			left -= each
		}
	}
	if d.err != nil {
		return nil, errShortPage
	}
	return data[d.at:], nil
}
