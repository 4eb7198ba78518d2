// Package jsontext writes and checks JSON text as the wire wants it.
package jsontext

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

// specials sets the high bit of each control character, quote or backslash among eight bytes.
func specials(word uint64) uint64 {
	low := word &^ highBits // so that no sum carries into the next byte
	return highBits &^ (word | (low+lowBits*(128-' '))&((low^lowBits*'"')+lowBits*127)&((low^lowBits*'\\')+lowBits*127))
}

var shortEscapes = [128]byte{'"': '"', '\\': '\\', '\n': 'n', '\t': 't', '\r': 'r', '\b': 'b', '\f': 'f'}

// AppendString appends text as a JSON string, with U+FFFD for each byte of invalid UTF-8.
func AppendString(dst, text []byte) []byte {
	if isShortAndPlain(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	if !utf8.Valid(text) {
		text = replaceInvalid(text)
	}
	dst = append(slices.Grow(dst, len(text)), '"')
	for ; len(text) >= 2*block; text = text[block:] {
		dst = appendBlock(dst, (*[2 * block]byte)(text), block)
	}
	for len(text) >= 8 {
		var padded [2 * block]byte
		size := copy(padded[:block], text) &^ 7
		dst, text = appendBlock(dst, &padded, size), text[size:]
	}
	for _, c := range text {
		dst = appendEscaped(dst, c)
	}
	return append(dst, '"')
}

const block = 64

// isShortAndPlain picks out most keys and ids: ASCII that needs no escape.
func isShortAndPlain(text []byte) bool {
	if len(text) < 8 {
		return !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c >= utf8.RuneSelf || shortEscapes[c] != 0 })
	}
	for at := 0; len(text) < 2*block; at += 8 {
		word := binary.LittleEndian.Uint64(text[min(at, len(text)-8):])
		if specials(word)|word&highBits != 0 {
			break
		} else if at+8 >= len(text) {
			return true
		}
	}
	return false
}

// appendBlock escapes the first size bytes of text, a multiple of eight up to block. It finds all the
// specials first, so that no search waits on the one before. Copies are of a whole block, and then cut.
func appendBlock(dst []byte, text *[2 * block]byte, size int) []byte {
	var found uint64
	for at := 0; at < size; at += 8 {
		const gather = 0x0002040810204081 // moves the eight high bits to the top byte
		found |= specials(binary.LittleEndian.Uint64(text[at&(block-1):])) * gather >> 56 << (at & (block - 1))
	}
	dst = slices.Grow(dst, 7*block)
	out, n, from := (*[7 * block]byte)(dst[len(dst):cap(dst)]), 0, 0
	for ; found != 0; found &= found - 1 {
		at := bits.TrailingZeros64(found)
		*(*[block]byte)(out[n:]) = [block]byte(text[from:])
		n, from = n+at-from, at+1
		if escape := shortEscapes[text[at]&127]; escape != 0 {
			out[n], out[n+1], n = '\\', escape, n+2
		} else {
			n = len(appendEscaped(out[:n], text[at]))
		}
	}
	*(*[block]byte)(out[n:]) = [block]byte(text[from:])
	return dst[:len(dst)+n+size-from]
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
