package jsontext

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// A word is eight bytes of text in a uint64. A special is a byte that a JSON string must escape: a
// control character, a quote or a backslash.
const (
	wordBytes = 8
	lowBits   = 0x0101010101010101 // of each byte of a word
	highBits  = 0x8080808080808080

	blockBytes    = 64 // a uint64 has a bit for each
	longestEscape = len(`\u0000`)
)

// specials returns a word that has the high bit of each special set.
func specials(word uint64) uint64 {
	low := word &^ highBits // so that no sum carries into the next byte
	notControl := low + lowBits*(128-' ')
	notQuote := (low ^ lowBits*'"') + lowBits*127
	notBackslash := (low ^ lowBits*'\\') + lowBits*127
	return highBits &^ (word | notControl&notQuote&notBackslash)
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\t': 't', '\r': 'r', '\b': 'b', '\f': 'f'}

// IsPlain reports whether text is ASCII that needs no escape, as most keys and ids are.
func IsPlain(text []byte) bool {
	if len(text) < wordBytes {
		for _, c := range text {
			if c < ' ' || c >= utf8.RuneSelf || shortEscapes[c] != 0 {
				return false
			}
		}
		return true
	}
	for rest := text; len(rest) > wordBytes; rest = rest[wordBytes:] {
		if !isPlainWord(binary.LittleEndian.Uint64(rest)) {
			return false
		}
	}
	return isPlainWord(binary.LittleEndian.Uint64(text[len(text)-wordBytes:]))
}

func isPlainWord(word uint64) bool { return specials(word)|word&highBits == 0 }

// AppendString appends text as a JSON string, with U+FFFD for each byte of invalid UTF-8.
func AppendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	if len(text) < 2*blockBytes && IsPlain(text) {
		dst = append(dst, text...)
		return append(dst, '"')
	}
	if !utf8.Valid(text) {
		text = replaceInvalid(text)
	}
	dst = slices.Grow(dst, len(text))
	for len(text) >= 2*blockBytes {
		dst = appendBlock(dst, (*[2 * blockBytes]byte)(text), blockBytes)
		text = text[blockBytes:]
	}
	for len(text) > 0 {
		var padded [2 * blockBytes]byte
		size := copy(padded[:blockBytes], text)
		dst = appendBlock(dst, &padded, size)
		text = text[size:]
	}
	return append(dst, '"')
}

// appendBlock escapes the first size bytes of text, which are at most a block. Each copy is of a whole
// block, which is quicker than one of the exact length, and the next write covers the excess. That is
// why text, and the room in dst, are a block longer than they need be.
func appendBlock(dst []byte, text *[2 * blockBytes]byte, size int) []byte {
	const room = (longestEscape + 1) * blockBytes
	dst = slices.Grow(dst, room)
	out := (*[room]byte)(dst[len(dst):cap(dst)])
	written := 0
	taken := 0
	for found := blockSpecials(text) & (1<<uint(size) - 1); found != 0; found &= found - 1 {
		at := bits.TrailingZeros64(found)
		*(*[blockBytes]byte)(out[written:]) = [blockBytes]byte(text[taken:])
		written += at - taken
		taken = at + 1
		if escape := shortEscapes[text[at]]; escape != 0 {
			out[written] = '\\'
			out[written+1] = escape
			written += 2
		} else {
			written = len(appendControl(out[:written], text[at]))
		}
	}
	*(*[blockBytes]byte)(out[written:]) = [blockBytes]byte(text[taken:])
	return dst[:len(dst)+written+size-taken]
}

// blockSpecials returns a bit for each special in a block. It is written out, since the compiler
// doesn't unroll loops and this is the hottest code of an export.
func blockSpecials(text *[2 * blockBytes]byte) uint64 {
	le := binary.LittleEndian
	return specialBits(le.Uint64(text[0:])) | specialBits(le.Uint64(text[8:]))<<8 |
		specialBits(le.Uint64(text[16:]))<<16 | specialBits(le.Uint64(text[24:]))<<24 |
		specialBits(le.Uint64(text[32:]))<<32 | specialBits(le.Uint64(text[40:]))<<40 |
		specialBits(le.Uint64(text[48:]))<<48 | specialBits(le.Uint64(text[56:]))<<56
}

// specialBits returns a bit for each special in a word.
func specialBits(word uint64) uint64 {
	const gather = 0x0002040810204081 // multiplying by it moves the eight high bits to the top byte
	return specials(word) * gather >> 56
}

func appendControl(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}

func replaceInvalid(text []byte) []byte {
	valid := make([]byte, 0, len(text)+16)
	for _, r := range string(text) {
		valid = utf8.AppendRune(valid, r)
	}
	return valid
}
