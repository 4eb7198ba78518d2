// Package variant turns Parquet's VARIANT encoding into JSON text.
//
// A VARIANT is two byte strings. The metadata lists the keys that the value uses, and the value is a
// tree in which each object names its keys by their place in that list.
//
// The decoder is our own because HypAware stores every JSON column this way, which is much of a real cache.
// It goes straight to JSON text, and so is 4 times as fast as a library that builds a Go value first.
package variant

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"hypkit/lib/format/jsonwrite"
)

const (
	maxDecimalScale = 38
	maxDepth        = 10_000
	maxJSONBytes    = 256 << 20 // keys can repeat without limit, and no destination takes such a row
	// Looking over all the keys at once pays unless many values share one long list of them.
	maxKeysToCheck = 4 << 10
)

var (
	errDamaged = errors.New("a VARIANT value is damaged")
	errVersion = errors.New("a VARIANT value has an unknown version")
)

// The basic types, which are the low two bits of a value's first byte. The other six are its header.
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray
)

// The primitive types, as the encoding numbers them.
const (
	typeNull = iota
	typeTrue
	typeFalse
	typeInt8
	typeInt16
	typeInt32
	typeInt64
	typeDouble
	typeDecimal4
	typeDecimal8
	typeDecimal16
	typeDate
	typeTimestamp
	typeLocalTimestamp
	typeFloat
	typeBinary
	typeString
	typeTime
	typeNanoTimestamp
	typeLocalNanoTimestamp
	typeUUID
)

// AppendJSON appends a VARIANT as JSON. Of a key that an object repeats, it keeps the last.
func AppendJSON(dst, metadata, value []byte) (out []byte, err error) {
	// Every length and offset is checked by slicing with it, so damage ends in a panic.
	defer func() {
		if recover() != nil {
			out, err = dst, errDamaged
		}
	}()
	metadata = slices.Clip(metadata)
	if version := metadata[0] & 15; version != 1 {
		return dst, errVersion
	}
	width := int(metadata[0]>>6) + 1
	keyCount := numbers{metadata[1:], width}.at(0)
	keysStart := 1 + width + (keyCount+1)*width
	d := decoder{
		keyOffsets: numbers{metadata[1+width : keysStart : keysStart], width},
		keyText:    metadata[keysStart:],
		unread:     len(value),
		limit:      len(dst) + maxJSONBytes,
	}
	d.keysArePlain = len(d.keyText) <= maxKeysToCheck && jsonwrite.IsPlain(d.keyText)
	return d.appendValue(dst, slices.Clip(value), 0), nil
}

// numbers is a list of little-endian integers.
type numbers struct {
	data  []byte
	width int
}

func (list numbers) at(i int) int {
	if list.width == 1 {
		return int(list.data[i])
	}
	n := 0
	for place, b := range list.data[i*list.width:][:list.width] {
		n |= int(b) << (8 * place)
	}
	return n
}

// decoder decodes one VARIANT.
type decoder struct {
	keyOffsets   numbers
	keyText      []byte
	keysArePlain bool

	unread int // bytes of the value not yet decoded, so that overlapping offsets can't multiply the work
	limit  int // on the length of the output
}

func (d *decoder) key(id int) []byte { return d.keyText[d.keyOffsets.at(id):d.keyOffsets.at(id+1)] }

func (d *decoder) consume(length int) {
	d.unread -= length
	if d.unread < 0 {
		panic(errDamaged)
	}
}

func (d *decoder) appendValue(dst, value []byte, depth int) []byte {
	d.consume(1)
	if depth > maxDepth || len(dst) > d.limit {
		panic(errDamaged)
	}
	header := int(value[0] >> 2)
	body := value[1:]
	switch value[0] & 3 {
	case basicPrimitive:
		return d.appendPrimitive(dst, header, body)
	case basicShortString:
		d.consume(header)
		return jsonwrite.AppendString(dst, body[:header])
	case basicObject:
		return d.appendObject(dst, header, body, depth+1)
	}
	return d.appendArray(dst, header, body, depth+1)
}

// cutCount splits off the count that begins an array or an object.
func cutCount(body []byte, isLarge bool) (count int, rest []byte) {
	if isLarge {
		return int(binary.LittleEndian.Uint32(body)), body[4:]
	}
	return int(body[0]), body[1:]
}

// appendArray reads a count, an offset for each element and one more, and then the elements.
func (d *decoder) appendArray(dst []byte, header int, body []byte, depth int) []byte {
	const largeBit = 1 << 2
	count, body := cutCount(body, header&largeBit != 0)
	offsets := numbers{body, header&3 + 1}
	elements := body[(count+1)*offsets.width:]
	dst = append(dst, '[')
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = d.appendValue(dst, elements[offsets.at(i):], depth)
	}
	return append(dst, ']')
}

// appendObject reads what an array has, with the id of each member's key before the offsets.
func (d *decoder) appendObject(dst []byte, header int, body []byte, depth int) []byte {
	const largeBit = 1 << 4
	count, body := cutCount(body, header&largeBit != 0)
	ids := numbers{body, header>>2&3 + 1}
	offsets := numbers{body[count*ids.width:], header&3 + 1}
	values := offsets.data[(count+1)*offsets.width:]
	d.consume(count)
	superseded := d.supersededMembers(ids, count)
	dst = append(dst, '{')
	start := len(dst)
	for i := range count {
		if superseded != nil && superseded[i] {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = d.appendKey(dst, d.key(ids.at(i)))
		dst = d.appendValue(dst, values[offsets.at(i):], depth)
	}
	return append(dst, '}')
}

func (d *decoder) appendKey(dst, key []byte) []byte {
	if !d.keysArePlain {
		dst = jsonwrite.AppendString(dst, key)
		return append(dst, ':')
	}
	dst = append(dst, '"')
	dst = append(dst, key...)
	return append(dst, '"', ':')
}

// supersededMembers marks the members of an object whose key a later member has too. It may return nil
// if there are none.
func (d *decoder) supersededMembers(ids numbers, count int) []bool {
	if d.keysAscend(ids, count) {
		return nil
	}
	superseded := make([]bool, count)
	places := map[string]int{}
	for i := range count {
		key := string(jsonwrite.AppendString(nil, d.key(ids.at(i)))) // keys of invalid UTF-8 may come out alike
		if earlier, isRepeat := places[key]; isRepeat {
			superseded[earlier] = true
			d.limit -= len(key) // the work counts, though it leaves no output
		}
		if d.limit < 0 {
			panic(errDamaged)
		}
		places[key] = i
	}
	return superseded
}

// keysAscend reports whether the keys are valid text and in order, as the encoding asks of writers.
func (d *decoder) keysAscend(ids numbers, count int) bool {
	var previous []byte
	for i := range count {
		key := d.key(ids.at(i))
		if i > 0 && bytes.Compare(previous, key) >= 0 || !d.keysArePlain && !utf8.Valid(key) {
			return false
		}
		previous = key
	}
	return true
}

func (d *decoder) appendPrimitive(dst []byte, kind int, body []byte) []byte {
	le := binary.LittleEndian
	switch kind {
	case typeNull:
		return append(dst, "null"...)
	case typeTrue:
		return append(dst, "true"...)
	case typeFalse:
		return append(dst, "false"...)
	case typeInt8:
		return jsonwrite.AppendInt(dst, int64(int8(body[0])))
	case typeInt16:
		return jsonwrite.AppendInt(dst, int64(int16(le.Uint16(body))))
	case typeInt32:
		return jsonwrite.AppendInt(dst, int64(int32(le.Uint32(body))))
	case typeInt64:
		return jsonwrite.AppendInt(dst, int64(le.Uint64(body)))
	case typeFloat:
		return jsonwrite.AppendFloat32(dst, math.Float32frombits(le.Uint32(body)))
	case typeDouble:
		return jsonwrite.AppendFloat(dst, math.Float64frombits(le.Uint64(body)))
	case typeDecimal4, typeDecimal8, typeDecimal16:
		return appendDecimal(dst, body, 4<<(kind-typeDecimal4))
	case typeString:
		return jsonwrite.AppendString(dst, d.counted(body))
	case typeBinary:
		return jsonwrite.AppendBytes(dst, d.counted(body))
	case typeUUID:
		return jsonwrite.AppendString(dst, []byte(uuid.UUID(body[:16]).String()))
	}
	return appendTemporal(dst, kind, body)
}

// counted returns the bytes that follow a four-byte length.
func (d *decoder) counted(body []byte) []byte {
	data := body[4:][:binary.LittleEndian.Uint32(body)]
	d.consume(len(data))
	return data
}

// appendDecimal reads a scale, and then a little-endian integer of the given size.
func appendDecimal(dst, body []byte, size int) []byte {
	scale := int(body[0])
	if scale > maxDecimalScale {
		panic(errDamaged)
	}
	bigEndian := slices.Clone(body[1:][:size])
	slices.Reverse(bigEndian)
	return jsonwrite.AppendDecimal(dst, bigEndian, scale)
}

// appendTemporal appends a date or a time. One with no zone is taken as UTC.
func appendTemporal(dst []byte, kind int, body []byte) []byte {
	le := binary.LittleEndian
	switch kind {
	case typeDate:
		return jsonwrite.AppendDate(dst, int64(int32(le.Uint32(body))))
	case typeTime:
		return jsonwrite.AppendTimeOfDay(dst, time.UnixMicro(int64(le.Uint64(body))))
	case typeTimestamp, typeLocalTimestamp:
		return jsonwrite.AppendExactTime(dst, time.UnixMicro(int64(le.Uint64(body))))
	case typeNanoTimestamp, typeLocalNanoTimestamp:
		return jsonwrite.AppendExactTime(dst, time.Unix(0, int64(le.Uint64(body))))
	}
	panic(errDamaged)
}
