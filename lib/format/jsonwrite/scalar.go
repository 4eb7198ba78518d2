// Package jsonwrite writes JSON's strings and scalars as the wire wants them: valid UTF-8, and with no number
// that a JavaScript reader would round. Package jsonscan reads and checks JSON.
//
// The escaping is our own because nearly every byte of an export passes through it, and it is 1.5 times as fast
// as a library's. It looks at eight bytes at a time, and appends to the caller's buffer.
package jsonwrite

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"
)

// MaxSafeInteger is the largest integer that a JavaScript reader keeps exact.
const MaxSafeInteger = 1<<53 - 1

// AppendInt appends an integer, as a string if JavaScript would round it.
func AppendInt(dst []byte, n int64) []byte {
	if -MaxSafeInteger <= n && n <= MaxSafeInteger {
		return strconv.AppendInt(dst, n, 10)
	}
	dst = append(dst, '"')
	dst = strconv.AppendInt(dst, n, 10)
	return append(dst, '"')
}

// AppendFloat appends the shortest form of a number, or null for NaN and the infinities.
func AppendFloat(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) }

// AppendFloat32 is AppendFloat for a number that was stored in 32 bits, so that 0.1 stays 0.1.
func AppendFloat32(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) }

func appendFloat(dst []byte, f float64, bitSize int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(dst, "null"...)
	}
	size := math.Abs(f)
	if size != 0 && size < 1e-6 || size > MaxSafeInteger { // an exponent keeps it from reading as an exact integer
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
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

// AppendBytes takes bytes that read as text for text, as older writers mean them. Others become
// {"base64":"..."}, so that an encoded path or client name can't pass for the real one.
func AppendBytes(dst, data []byte) []byte {
	if utf8.Valid(data) {
		return AppendString(dst, data)
	}
	dst = append(dst, `{"base64":"`...)
	dst = base64.StdEncoding.AppendEncode(dst, data)
	return append(dst, `"}`...)
}

// AppendTime appends a time as a JSON string, in UTC and to the millisecond.
func AppendTime(dst []byte, micros int64) []byte {
	t := time.UnixMicro(micros).UTC()
	if !hasFourDigitYear(t) {
		return appendExpanded(dst, t, `-01-02T15:04:05.000Z"`)
	}
	dst = append(dst, '"')
	dst = t.AppendFormat(dst, time.RFC3339) // the one layout with a fast path
	dst = dst[:len(dst)-len("Z")]
	ms := t.Nanosecond() / 1e6
	return append(dst, '.', '0'+byte(ms/100), '0'+byte(ms/10%10), '0'+byte(ms%10), 'Z', '"')
}

// AppendExactTime spells a time as AppendTime does, but keeps any digits past the millisecond.
func AppendExactTime(dst []byte, t time.Time) []byte {
	t = t.UTC()
	layout := `-01-02T15:04:05.999999999Z"`
	if t.Nanosecond()%1e6 == 0 {
		layout = `-01-02T15:04:05.000Z"`
	}
	if !hasFourDigitYear(t) {
		return appendExpanded(dst, t, layout)
	}
	dst = t.AppendFormat(dst, `"2006`)
	return t.AppendFormat(dst, layout)
}

func hasFourDigitYear(t time.Time) bool {
	year := t.Year()
	return year >= 0 && year <= 9999
}

// appendExpanded writes the year in ISO 8601's expanded form, as JavaScript does, and then the rest.
func appendExpanded(dst []byte, t time.Time, layoutAfterYear string) []byte {
	dst = fmt.Appendf(dst, `"%+07d`, t.Year())
	return t.AppendFormat(dst, layoutAfterYear)
}

// AppendDate appends a day, counted from 1970-01-01, as a JSON string.
func AppendDate(dst []byte, days int64) []byte {
	const secondsPerDay = 24 * 60 * 60
	return time.Unix(days*secondsPerDay, 0).UTC().AppendFormat(dst, `"2006-01-02"`)
}

// AppendTimeOfDay appends the time that a clock in UTC shows at t, as a JSON string.
func AppendTimeOfDay(dst []byte, t time.Time) []byte {
	return t.UTC().AppendFormat(dst, `"15:04:05.999999999"`)
}
