package jsontext

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	maxDecimalScale = 38
	maxVariantDepth = 10_000
	maxVariantJSON  = 256 << 20 // keys can repeat without limit, and no destination takes such a row
)

var errVariant = errors.New("a VARIANT value is damaged")

// AppendVariant appends a Parquet VARIANT as JSON.
func AppendVariant(dst, metadata, value []byte) (out []byte, err error) {
	defer func() {
		if recover() != nil { // every length and offset is checked by slicing with it
			out, err = dst, errVariant
		}
	}()
	if metadata[0]&15 != 1 {
		return dst, errors.New("a VARIANT value has an unknown version")
	}
	metadata = slices.Clip(metadata)
	v := variant{width: int(metadata[0]>>6) + 1, budget: len(value), limit: len(dst) + maxVariantJSON}
	end := 1 + (unsigned(metadata[1:], 0, v.width)+2)*v.width
	v.offsets, v.keys = metadata[1+v.width:end:end], metadata[end:]
	return v.append(dst, slices.Clip(value), 0), nil
}

type variant struct {
	offsets, keys []byte
	width         int
	budget        int // bytes of the value not yet decoded: overlapping offsets can't multiply the work
	limit         int
}

// unsigned reads entry i of a list of little-endian integers.
func unsigned(list []byte, i, width int) int {
	if width == 1 {
		return int(list[i])
	}
	n := 0
	for at, b := range list[i*width:][:width] {
		n |= int(b) << (8 * at)
	}
	return n
}

func (v *variant) spend(n int) {
	if v.budget -= n; v.budget < 0 {
		panic(errVariant)
	}
}

func (v *variant) append(dst, value []byte, depth int) []byte {
	if v.spend(1); depth > maxVariantDepth || len(dst) > v.limit {
		panic(errVariant)
	}
	header, body := int(value[0]>>2), value[1:]
	switch value[0] & 3 {
	case 0:
		return v.appendPrimitive(dst, header, body)
	case 1:
		v.spend(header)
		return AppendString(dst, body[:header])
	case 2:
		return append(v.appendMembers(append(dst, '{'), body, header&16 != 0, header>>2&3+1, header&3+1, depth), '}')
	}
	return append(v.appendMembers(append(dst, '['), body, header&4 != 0, 0, header&3+1, depth), ']')
}

// appendMembers appends an object's members or, if idWidth is 0, an array's.
func (v *variant) appendMembers(dst, body []byte, large bool, idWidth, offsetWidth, depth int) []byte {
	countWidth := 1
	if large {
		countWidth = 4
	}
	count := unsigned(body, 0, countWidth)
	ids := body[countWidth:]
	offsets := ids[count*idWidth:]
	members := offsets[(count+1)*offsetWidth:]
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		if idWidth > 0 {
			id := unsigned(ids, i, idWidth)
			dst = append(AppendString(dst, v.keys[unsigned(v.offsets, id, v.width):unsigned(v.offsets, id+1, v.width)]), ':')
		}
		dst = v.append(dst, members[unsigned(offsets, i, offsetWidth):], depth+1)
	}
	return dst
}

// appendPrimitive follows the numbering of the encoding's table of primitive types.
func (v *variant) appendPrimitive(dst []byte, kind int, body []byte) []byte {
	le := binary.LittleEndian
	switch kind {
	case 0:
		return append(dst, "null"...)
	case 1:
		return append(dst, "true"...)
	case 2:
		return append(dst, "false"...)
	case 3:
		return AppendInt(dst, int64(int8(body[0])))
	case 4:
		return AppendInt(dst, int64(int16(le.Uint16(body))))
	case 5:
		return AppendInt(dst, int64(int32(le.Uint32(body))))
	case 6:
		return AppendInt(dst, int64(le.Uint64(body)))
	case 7:
		return AppendFloat(dst, math.Float64frombits(le.Uint64(body)))
	case 8, 9, 10:
		if body[0] > maxDecimalScale {
			break
		}
		bigEndian := slices.Clone(body[1:][:4<<(kind-8)])
		slices.Reverse(bigEndian)
		return AppendDecimal(dst, bigEndian, int(body[0]))
	case 11:
		return time.Unix(86400*int64(int32(le.Uint32(body))), 0).UTC().AppendFormat(dst, `"2006-01-02"`)
	case 12, 13:
		return AppendTime(dst, int64(le.Uint64(body)))
	case 14:
		return AppendFloat(dst, float64(math.Float32frombits(le.Uint32(body))))
	case 15, 16:
		text := body[4:][:le.Uint32(body)]
		if v.spend(len(text)); kind == 15 {
			text = base64.StdEncoding.AppendEncode(nil, text)
		}
		return AppendString(dst, text)
	case 17:
		return time.UnixMicro(int64(le.Uint64(body))).UTC().AppendFormat(dst, `"15:04:05.999999"`)
	case 18, 19:
		return AppendTime(dst, time.Unix(0, int64(le.Uint64(body))).UnixMicro())
	case 20:
		return AppendString(dst, []byte(uuid.UUID(body[:16]).String()))
	}
	panic(errVariant)
}

// AppendDecimal appends a big-endian two's complement number with scale decimal places.
func AppendDecimal(dst, unscaled []byte, scale int) []byte {
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	if scale == 0 && n.BitLen() > 53 {
		return AppendString(dst, n.Append(nil, 10))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(dst, new(big.Rat).SetFrac(n, unit).FloatString(scale)...)
}
