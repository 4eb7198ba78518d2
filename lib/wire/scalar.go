// Package wire turns columns into the NDJSON that leaves the machine, masking secrets on the way.
package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// maxSafeInteger is the largest integer that a JavaScript reader keeps exact.
const maxSafeInteger = 1<<53 - 1

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// specials sets the high bit of the first control character, quote or backslash among eight bytes.
// Bits above that one may be wrong.
func specials(word uint64) uint64 {
	return ((word - lowBits*' ') | ((word ^ lowBits*'"') - lowBits) | ((word ^ lowBits*'\\') - lowBits)) &^ word & highBits
}

var shortEscapes = [128]byte{'"': '"', '\\': '\\', '\n': 'n', '\t': 't', '\r': 'r', '\b': 'b', '\f': 'f'}

// AppendString appends text as a JSON string, with U+FFFD for each byte of invalid UTF-8.
func AppendString(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = replaceInvalid(text)
	}
	dst = append(dst, '"')
	for len(text) > 0 {
		var used int
		dst, used = appendWords(slices.Grow(dst, len(text)+64), text)
		if text = text[used:]; len(text) >= 8 {
			dst, text = appendEscaped(dst, text[0]), text[1:]
			continue
		}
		for _, c := range text {
			dst = appendEscaped(dst, c)
		}
		break
	}
	return append(dst, '"')
}

// appendWords copies eight bytes at a time, until the input or the room runs low or an escape is long.
func appendWords(dst, text []byte) (_ []byte, used int) {
	out, n := dst[:cap(dst)], len(dst)
	for used+8 <= len(text) && n+10 <= len(out) {
		word := binary.LittleEndian.Uint64(text[used:])
		binary.LittleEndian.PutUint64(out[n:], word)
		found := specials(word)
		if found == 0 {
			used, n = used+8, n+8
			continue
		}
		plain := bits.TrailingZeros64(found) / 8
		used, n = used+plain, n+plain
		escape := shortEscapes[text[used]&127]
		if escape == 0 {
			break
		}
		out[n], out[n+1] = '\\', escape
		used, n = used+1, n+2
	}
	return out[:n], used
}

func appendEscaped(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch {
	case c >= ' ' && c != '"' && c != '\\':
		return append(dst, c)
	case shortEscapes[c] != 0:
		return append(dst, '\\', shortEscapes[c])
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}

func replaceInvalid(text []byte) []byte {
	valid := make([]byte, 0, len(text)+16)
	for _, r := range string(text) {
		valid = utf8.AppendRune(valid, r)
	}
	return valid
}

// AppendInt appends an integer, as a string if JavaScript would round it.
func AppendInt(dst []byte, n int64) []byte {
	if -maxSafeInteger <= n && n <= maxSafeInteger {
		return strconv.AppendInt(dst, n, 10)
	}
	return append(strconv.AppendInt(append(dst, '"'), n, 10), '"')
}

// AppendFloat appends the shortest form of a number, or null for NaN and the infinities.
func AppendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case size != 0 && size < 1e-6, size > maxSafeInteger: // an exponent keeps it from reading as an exact integer
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// AppendTime appends a time as a JSON string, in UTC and to the millisecond.
func AppendTime(dst []byte, micros int64) []byte {
	t := time.UnixMicro(micros).UTC()
	if year := t.Year(); year < 0 || year > 9999 { // ISO 8601's expanded form, as JavaScript writes it
		return t.AppendFormat(fmt.Appendf(dst, `"%+07d`, year), `-01-02T15:04:05.000Z"`)
	}
	dst = t.AppendFormat(append(dst, '"'), time.RFC3339) // the one layout with a fast path
	ms := t.Nanosecond() / 1e6
	return append(dst[:len(dst)-1], '.', '0'+byte(ms/100), '0'+byte(ms/10%10), '0'+byte(ms%10), 'Z', '"')
}
