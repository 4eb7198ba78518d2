package row

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"unicode/utf8"
	"unsafe"

	"hypkit/lib/format/jsonscan"
)

// hasSoundStrings checks what the scanner doesn't, in a document whose structure the scanner has passed.
// It is several times as fast as a general validator, which has to look at each byte.
func hasSoundStrings(doc string) bool {
	raw := unsafe.Slice(unsafe.StringData(doc), len(doc)) // which is only read
	if !utf8.Valid(raw) {
		return false
	}
	if hasControlByte(raw) { // which may stand between values, but not in a string
		return json.Valid(raw)
	}
	return hasSoundEscapes(raw)
}

// hasControlByte tries eight bytes at once.
func hasControlByte(text []byte) bool {
	const ones, topBits = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		eight := binary.LittleEndian.Uint64(text)
		if (eight-' '*ones)&^eight&topBits != 0 {
			return true
		}
	}
	for _, c := range text {
		if c < ' ' {
			return true
		}
	}
	return false
}

// hasSoundEscapes relies on the structure, by which each backslash is in a string.
func hasSoundEscapes(doc []byte) bool {
	for {
		at := bytes.IndexByte(doc, '\\')
		if at < 0 {
			return true
		}
		_, width := jsonscan.Escape(doc[at:])
		if width == 0 {
			return false
		}
		doc = doc[at+width:]
	}
}
