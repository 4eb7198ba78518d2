package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// maxPackedValues bounds the encodings in which a few bytes can stand for any number of values.
const maxPackedValues = 1 << 25

var errEncoding = errors.New("a Parquet page's encoding doesn't fit its values")

// values are a dictionary, or the values of a page that are not null. PLAIN ones are used where they lie.
type values struct {
	allowPadding bool // after the last PLAIN value

	page    []byte // decompressed
	decoded []byte // holds data for the other encodings
	data    []byte
	count   int
	width   int      // of each value, or 0 for byte arrays
	offsets []uint32 // byte array i is data[offsets[i]+prefix:offsets[i+1]]
	prefix  uint32
}

// at returns a value in PLAIN form, less any length. A boolean is a whole byte.
func (v *values) at(i int32) []byte {
	if v.width > 0 {
		start := int(i) * v.width
		return v.data[start : start+v.width : start+v.width]
	}
	end := v.offsets[i+1]
	return v.data[v.offsets[i]+v.prefix : end : end]
}

// decode reads count values. Unless it fails, at then works for each of them.
func (v *values) decode(encoding format.Encoding, leaf Leaf, data []byte, count int) error {
	v.count = count
	v.data = data
	v.width = widthOf(leaf)
	switch {
	case count == 0:
		return nil
	case encoding != format.Plain && encoding != format.ByteStreamSplit && count > maxPackedValues:
		return fmt.Errorf("%w of %d values", ErrLimit, maxPackedValues)
	case leaf.physical == format.Boolean:
		return v.decodeBooleans(encoding)
	case leaf.physical == format.ByteArray && encoding == format.Plain:
		return v.findByteArrays()
	case leaf.physical != format.ByteArray && v.width <= 0:
		return errEncoding
	case encoding == format.Plain:
		return v.checkUsed(count * v.width)
	case encoding == format.ByteStreamSplit:
		return v.joinStreams()
	}
	return v.decodeDeltas(encoding, leaf.physical)
}

func widthOf(leaf Leaf) int {
	switch leaf.physical {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(leaf.length)
	}
	return 0
}

// checkUsed checks that the values fill the page. They don't when damage has levels taken for values.
func (v *values) checkUsed(used int) error {
	if used > len(v.data) || used < len(v.data) && !v.allowPadding {
		return errCount
	}
	return nil
}

// findByteArrays finds PLAIN byte arrays, each of which follows its length.
func (v *values) findByteArrays() error {
	const lengthBytes = 4
	data := v.data
	if v.count > len(data)/lengthBytes {
		return errShortPage
	}
	v.prefix = lengthBytes
	v.offsets = resize(v.offsets, v.count+1)
	v.offsets[0] = 0
	end := 0
	for i := range v.count {
		if end > len(data)-lengthBytes {
			return errShortPage
		}
		end += lengthBytes + int(binary.LittleEndian.Uint32(data[end:]))
		v.offsets[i+1] = uint32(end)
	}
	return v.checkUsed(end)
}

func (v *values) decodeBooleans(encoding format.Encoding) error {
	var reader runs
	switch encoding {
	case format.Plain: // one packed run, with no header
		reader = runs{width: 1, left: 8 * len(v.data), isPacked: true, packed: v.data}
	case format.RLE:
		data, _, err := cutPrefixed(v.data)
		if err != nil {
			return err
		}
		reader = runs{data: data, width: 1}
	default:
		return errEncoding
	}
	var room [256]int32
	v.decoded = v.decoded[:0]
	for len(v.decoded) < v.count {
		part := room[:min(len(room), v.count-len(v.decoded))]
		if err := reader.read(part); err != nil {
			return err
		}
		for _, bit := range part {
			v.decoded = append(v.decoded, byte(bit&1))
		}
	}
	v.data = v.decoded
	return nil
}

// joinStreams decodes BYTE_STREAM_SPLIT, which has the first byte of every value, then the second, and so on.
func (v *values) joinStreams() error {
	if v.width == 0 || len(v.data) != v.count*v.width {
		return errCount
	}
	v.decoded = resize(v.decoded, len(v.data))
	for stream := range v.width {
		for i, b := range v.data[stream*v.count:][:v.count] {
			v.decoded[i*v.width+stream] = b
		}
	}
	v.data = v.decoded
	return nil
}
