package jsonwrite

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// CutValue splits off the JSON value that begins doc, if AppendJSON would leave it as it is at the
// given depth.
func CutValue(doc []byte, depth int) (value, rest []byte, ok bool) {
	n := normaliser{in: doc}
	err := n.value(depth)
	value, rest = doc[:n.at], doc[n.at:]
	return value, rest, err == nil && n.copied == 0 && utf8.Valid(value)
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f'}

// CutString appends the text of the JSON string that begins doc, and returns what follows it. It
// takes whatever AppendString writes, but no invalid UTF-8 and no escaped surrogate.
func CutString(dst, doc []byte) (text, rest []byte, ok bool) {
	if len(doc) == 0 || doc[0] != '"' {
		return dst, doc, false
	}
	text = dst
	for at := 1; at < len(doc); {
		if at+wordBytes <= len(doc) { // copy a whole word, and keep what comes before its first special
			word := binary.LittleEndian.Uint64(doc[at:])
			plain := bits.TrailingZeros64(specials(word)) / 8
			text = binary.LittleEndian.AppendUint64(text, word)[:len(text)+plain]
			at += plain
			if plain == wordBytes {
				continue
			}
		}
		c := doc[at]
		switch {
		case c == '"':
			return text, doc[at+1:], utf8.Valid(doc[:at])
		case c >= ' ' && c != '\\':
			text = append(text, c)
			at++
		case c == '\\' && at+1 < len(doc) && unescapes[doc[at+1]] != 0:
			text = append(text, unescapes[doc[at+1]])
			at += 2
		default:
			unit, isEscape := codeUnit(doc[at:])
			if !isEscape || utf16.IsSurrogate(unit) {
				return dst, doc, false
			}
			text = utf8.AppendRune(text, unit)
			at += longestEscape
		}
	}
	return dst, doc, false
}
