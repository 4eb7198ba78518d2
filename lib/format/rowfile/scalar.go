package rowfile

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/parquet"
)

var errAnnotation = errors.New("its logical type doesn't fit how it is stored")

// appendScalar appends the JSON for one value of a leaf, which is in PLAIN form.
func appendScalar(dst, value []byte, leaf *parquet.Node) ([]byte, error) {
	le := binary.LittleEndian
	switch leaf.Physical {
	case format.Boolean:
		return strconv.AppendBool(dst, value[0] != 0), nil
	case format.Int32:
		if leaf.Logical == parquet.Unsigned {
			return jsonwrite.AppendInt(dst, int64(le.Uint32(value))), nil
		}
		return appendInteger(dst, int64(int32(le.Uint32(value))), leaf.Annotation)
	case format.Int64:
		return appendInteger(dst, int64(le.Uint64(value)), leaf.Annotation)
	case format.Int96:
		return jsonwrite.AppendExactTime(dst, int96Time(value)), nil
	case format.Float:
		return jsonwrite.AppendFloat32(dst, math.Float32frombits(le.Uint32(value))), nil
	case format.Double:
		return jsonwrite.AppendFloat(dst, math.Float64frombits(le.Uint64(value))), nil
	}
	return appendByteArray(dst, value, leaf.Annotation)
}

func appendInteger(dst []byte, n int64, annotation parquet.Annotation) ([]byte, error) {
	switch annotation.Logical {
	case parquet.Date:
		return jsonwrite.AppendDate(dst, n), nil
	case parquet.Time, parquet.Timestamp:
		return appendTime(dst, n, annotation)
	case parquet.Decimal:
		return appendDecimal(dst, binary.BigEndian.AppendUint64(nil, uint64(n)), annotation.Scale)
	case parquet.Unsigned:
		if n < 0 {
			return strconv.AppendQuote(dst, strconv.FormatUint(uint64(n), 10)), nil
		}
	}
	return jsonwrite.AppendInt(dst, n), nil
}

func appendTime(dst []byte, count int64, annotation parquet.Annotation) ([]byte, error) {
	if annotation.Unit == 0 {
		return dst, errAnnotation
	}
	perSecond := int64(time.Second / annotation.Unit)
	t := time.Unix(count/perSecond, count%perSecond*int64(annotation.Unit))
	if annotation.Logical == parquet.Time {
		return jsonwrite.AppendTimeOfDay(dst, t), nil
	}
	return jsonwrite.AppendExactTime(dst, t), nil
}

// int96Time reads the old form of timestamp: nanoseconds, then a Julian day. Spark lets its count of
// microseconds overflow for far years, and the same arithmetic undoes that.
func int96Time(value []byte) time.Time {
	const (
		epochDay     = 2440588
		microsPerDay = int64(24 * time.Hour / time.Microsecond)
	)
	nanos := int64(binary.LittleEndian.Uint64(value))
	day := int64(int32(binary.LittleEndian.Uint32(value[8:])))
	micros := (day-epochDay)*microsPerDay + nanos/1000
	return time.UnixMicro(micros).Add(time.Duration(nanos % 1000))
}

func appendByteArray(dst, value []byte, annotation parquet.Annotation) ([]byte, error) {
	switch annotation.Logical {
	case parquet.Text:
		return jsonwrite.AppendString(dst, value), nil
	case parquet.JSON:
		return jsonscan.AppendNormal(dst, value)
	case parquet.Decimal:
		return appendDecimal(dst, value, annotation.Scale)
	case parquet.UUID:
		id, err := uuid.FromBytes(value)
		if err != nil {
			return dst, errAnnotation
		}
		return strconv.AppendQuote(dst, id.String()), nil
	case parquet.Float16:
		if len(value) != 2 {
			return dst, errAnnotation
		}
		return jsonwrite.AppendFloat(dst, halfFloat(binary.LittleEndian.Uint16(value))), nil
	}
	return jsonwrite.AppendBytes(dst, value), nil
}

func appendDecimal(dst, unscaled []byte, scale int) ([]byte, error) {
	const maxDigits = 1000 // far past any writer's, and small enough to print at once
	if scale < 0 || scale > maxDigits || len(unscaled) > maxDigits {
		return dst, errAnnotation
	}
	return jsonwrite.AppendDecimal(dst, unscaled, scale), nil
}

// halfFloat reads a number of 16 bits: a sign, five of exponent and ten of fraction.
func halfFloat(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent := int(bits >> 10 & 31)
	fraction := float64(bits & 1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return math.NaN() // or an infinity, which is null too
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}
