package jsontext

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
	ok = n.value(depth) == nil && n.copied == 0 && utf8.Valid(doc[:n.at])
	return doc[:n.at], doc[n.at:], ok
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f'}

// CutString appends the text of the JSON string that begins doc, and returns what follows it. It
// takes whatever AppendString writes, but no invalid UTF-8 and no escaped surrogate.
func CutString(dst, doc []byte) (text, rest []byte, ok bool) {
	if len(doc) == 0 || doc[0] != '"' {
		return dst, doc, false
	}
	out := dst
	for at := 1; at < len(doc); {
		if at+8 <= len(doc) {
			word := binary.LittleEndian.Uint64(doc[at:])
			plain := bits.TrailingZeros64(specials(word)) / 8
			out, at = binary.LittleEndian.AppendUint64(out, word)[:len(out)+plain], at+plain
			if plain == 8 {
				continue
			}
		}
		switch c := doc[at]; {
		case c == '"':
			return out, doc[at+1:], utf8.Valid(doc[:at])
		case c >= ' ' && c != '\\':
			out, at = append(out, c), at+1
		case c == '\\' && at+1 < len(doc) && unescapes[doc[at+1]] != 0:
			out, at = append(out, unescapes[doc[at+1]]), at+2
		default:
			unit, escaped := codeUnit(doc[at:])
			if !escaped || utf16.IsSurrogate(unit) {
				return dst, doc, false
			}
			out, at = utf8.AppendRune(out, unit), at+6
		}
	}
	return dst, doc, false
}
