package rowfile

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/timetext"
)

// expectations say what each type takes, for errors.
var expectations = map[catalog.Type]string{
	catalog.String:  "a string",
	catalog.Int32:   "a whole number that fits in 32 bits",
	catalog.Int64:   "a whole number that fits in 64 bits",
	catalog.Double:  "a number that fits in a double",
	catalog.Boolean: "true or false",
	catalog.Timestamp: "an RFC 3339 time with an offset, such as 2026-11-02T09:00:00Z; " +
		"without one a time is ambiguous",
}

// convert returns the PLAIN form of a value that is not null, or nil if it doesn't fit the type.
// The result lies in room, or in the value's own text.
func convert(room *[8]byte, to catalog.Type, value *gjson.Result) []byte {
	switch to {
	case catalog.String:
		return convertString(room, value)
	case catalog.JSON:
		return bytesView(value.Raw)
	case catalog.Boolean:
		if value.Type == gjson.True {
			return plainNumber(room, 1, 1)
		}
		if value.Type == gjson.False {
			return plainNumber(room, 0, 1)
		}
	case catalog.Int32:
		if n, ok := integer(value); ok && value.Type == gjson.Number && n == int64(int32(n)) {
			return plainNumber(room, uint64(n), 4)
		}
	case catalog.Int64:
		if n, ok := integer(value); ok {
			return plainNumber(room, uint64(n), 8)
		}
	case catalog.Double:
		if number, ok := double(value); ok {
			return plainNumber(room, math.Float64bits(number), 8)
		}
	case catalog.Timestamp:
		if micros, ok := timetext.Parse(value.Str); ok {
			return plainNumber(room, uint64(micros), 8)
		}
	}
	return nil
}

func convertString(room *[8]byte, value *gjson.Result) []byte {
	switch {
	case value.Type != gjson.String:
		return nil
	case value.Str == "":
		return room[:0] // empty, but not nil
	}
	return bytesView(value.Str)
}

func plainNumber(room *[8]byte, bits uint64, width int) []byte {
	binary.LittleEndian.PutUint64(room[:], bits)
	return room[:width]
}

// integer takes a whole number, or the decimal string that stands for a large one.
func integer(value *gjson.Result) (n int64, ok bool) {
	if value.Type == gjson.Number {
		isWhole := value.Num == math.Trunc(value.Num)
		return int64(value.Num), isWhole && math.Abs(value.Num) <= jsonwrite.MaxSafeInteger
	}
	n, err := strconv.ParseInt(value.Str, 10, 64)
	return n, err == nil
}

// double takes a number, or the string that Row.Parse makes of an integer past 2^53.
func double(value *gjson.Result) (number float64, ok bool) {
	if value.Type == gjson.Number {
		return value.Num, !math.IsInf(value.Num, 0)
	}
	number, err := strconv.ParseFloat(value.Str, 64)
	return number, err == nil && math.Abs(number) > jsonwrite.MaxSafeInteger && !math.IsInf(number, 0)
}
