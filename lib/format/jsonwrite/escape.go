package jsonwrite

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

	blockBytes = 64 // a uint64 has a bit for each
)

// specials returns a word that has the high bit of each special set.
func specials(word uint64) uint64 {
	low := word &^ highBits // so that no sum carries into the next byte
	notControl := low + lowBits*(128-' ')
	notQuote := (low ^ lowBits*'"') + lowBits*127
	notBackslash := (low ^ lowBits*'\\') + lowBits*127
	return highBits &^ (word | notControl&notQuote&notBackslash)
}

// escapes has the escape of each special, and in its last byte how much longer than one byte that is.
var escapes = func() (table [utf8.RuneSelf][wordBytes]byte) {
	const hex = "0123456789abcdef"
	for c := range byte(' ') {
		table[c] = [...]byte{'\\', 'u', '0', '0', hex[c>>4], hex[c&15], 0, 5}
	}
	for i, c := range []byte("\"\\\n\t\r\b\f") {
		table[c] = [...]byte{'\\', `"\ntrbf`[i], 0, 0, 0, 0, 0, 1}
	}
	return table
}()

// NextSpecial returns the offset of the first special from start on, or the text's length.
func NextSpecial(text []byte, start int) int {
	at := start
	for ; at+wordBytes <= len(text); at += wordBytes {
		if found := specials(binary.LittleEndian.Uint64(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// IsPlain reports whether text is ASCII that needs no escape, as most keys and ids are.
func IsPlain(text []byte) bool {
	if len(text) < wordBytes {
		for _, c := range text {
			if c >= utf8.RuneSelf || escapes[c][0] != 0 {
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
	if len(text) < 2*blockBytes && IsPlain(text) {
		dst = append(dst, '"')
		dst = append(dst, text...)
		return append(dst, '"')
	}
	text = ToValid(text)
	dst = append(dst, '"')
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
// why text, and the room in dst, are longer than they need be.
func appendBlock(dst []byte, text *[2 * blockBytes]byte, size int) []byte {
	// No index into out reaches 512. Masking it with 511 spares the compiler's checks.
	const mask = 511
	const room = mask + 1 + blockBytes
	dst = slices.Grow(dst, room)
	out := (*[room]byte)(dst[len(dst):cap(dst)])
	copyBlock((*[blockBytes]byte)(out[:]), (*[blockBytes]byte)(text[:]))
	added := 0 // by the escapes so far
	for found := blockSpecials(text) & (1<<uint(size) - 1); found != 0; found &= found - 1 {
		at := bits.TrailingZeros64(found) & (blockBytes - 1)
		escape := &escapes[text[at]&127]
		*(*[wordBytes]byte)(out[(at+added)&mask:]) = *escape
		added += int(escape[wordBytes-1])
		copyBlock((*[blockBytes]byte)(out[(at+added+1)&mask:]), (*[blockBytes]byte)(text[at+1:]))
	}
	return dst[:len(dst)+size+added]
}

// copyBlock copies in pieces that the compiler turns into single moves, where it would call memmove for the whole.
func copyBlock(to, from *[blockBytes]byte) {
	*(*[16]byte)(to[0:]) = [16]byte(from[0:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	*(*[16]byte)(to[32:]) = [16]byte(from[32:])
	*(*[16]byte)(to[48:]) = [16]byte(from[48:])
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

// ToValid returns the text with U+FFFD for each byte of invalid UTF-8. Valid text is returned itself.
func ToValid(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	valid := make([]byte, 0, len(text)+16)
	for _, r := range string(text) {
		valid = utf8.AppendRune(valid, r)
	}
	return valid
}
