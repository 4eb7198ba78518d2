package rowfile

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/format/jsontext"
)

const secondsPerDay = 86400

// appendScalar appends the JSON for one Parquet value.
func appendScalar(dst []byte, value *parquet.Value, logical format.LogicalTypeValue) ([]byte, error) {
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType:
		return jsontext.AppendString(dst, value.ByteArray()), nil
	case *format.JsonType:
		return jsontext.AppendJSON(dst, value.ByteArray())
	case *format.UUIDType:
		return strconv.AppendQuote(dst, uuid.UUID(value.ByteArray()).String()), nil
	case *format.DateType:
		return time.Unix(secondsPerDay*signed(value), 0).UTC().AppendFormat(dst, `"2006-01-02"`), nil
	case *format.TimeType:
		return instant(signed(value), logical.Unit).AppendFormat(dst, `"15:04:05.999999999"`), nil
	case *format.TimestampType:
		return appendInstant(dst, instant(signed(value), logical.Unit)), nil
	case *format.DecimalType:
		return appendDecimal(dst, value, int(logical.Scale)), nil
	case *format.Float16Type:
		return jsontext.AppendFloat(dst, halfFloat(binary.LittleEndian.Uint16(value.ByteArray()))), nil
	case *format.IntType:
		if !logical.IsSigned && value.Kind() == parquet.Int32 {
			return jsontext.AppendInt(dst, int64(value.Uint32())), nil
		} else if !logical.IsSigned && value.Int64() < 0 {
			return strconv.AppendQuote(dst, strconv.FormatUint(value.Uint64(), 10)), nil
		}
	}
	switch value.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, value.Boolean()), nil
	case parquet.Int32, parquet.Int64:
		return jsontext.AppendInt(dst, signed(value)), nil
	case parquet.Int96: // the old form of timestamp: nanoseconds, then a Julian day
		const epochDay = 2440588
		parts := value.Int96()
		return appendInstant(dst, time.Unix((int64(parts[2])-epochDay)*secondsPerDay, int64(parts[1])<<32|int64(parts[0]))), nil
	case parquet.Float: // by way of its shortest text, so that 0.1 stays 0.1
		number, err := strconv.ParseFloat(strconv.FormatFloat(float64(value.Float()), 'g', -1, 32), 64)
		return jsontext.AppendFloat(dst, number), err
	case parquet.Double:
		return jsontext.AppendFloat(dst, value.Double()), nil
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return appendBinary(dst, value.ByteArray()), nil
	}
	return append(dst, "null"...), nil
}

func signed(value *parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func instant(count int64, unit format.TimeUnit) time.Time {
	step := unit.Value.Duration()
	perSecond := int64(time.Second / step)
	return time.Unix(count/perSecond, count%perSecond*int64(step)).UTC()
}

// appendInstant spells a time as the wire does, but keeps any digits past the millisecond.
func appendInstant(dst []byte, t time.Time) []byte {
	if t.Nanosecond()%1e6 == 0 {
		return jsontext.AppendTime(dst, t.UnixMicro())
	}
	return append(t.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

func appendDecimal(dst []byte, value *parquet.Value, scale int) []byte {
	const maxDigits = 1000 // far past any writer's, and small enough to print at once
	var unscaled []byte
	if kind := value.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		unscaled = binary.BigEndian.AppendUint64(nil, uint64(signed(value)))
	} else {
		unscaled = value.ByteArray()
	}
	if scale < 0 || scale > maxDigits || len(unscaled) > maxDigits {
		panic(ErrDamaged)
	}
	return jsontext.AppendDecimal(dst, unscaled, scale)
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return math.NaN()
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// appendBinary takes bytes that read as text for text, as older writers mean them. Others become an
// object, so that an encoded path or client name can't pass for the real one.
func appendBinary(dst, data []byte) []byte {
	if utf8.Valid(data) {
		return jsontext.AppendString(dst, data)
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, `{"base64":"`...), data), `"}`...)
}
