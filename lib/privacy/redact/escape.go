package redact

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var shortEscapes = [256]byte{'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f', '"': '"', '\\': '\\', '/': '/'}

// decodeEscape reads the JSON escape at s[i]. A backslash that starts none
// stands for itself.
func decodeEscape(s []byte, i int) (r rune, width int) {
	if c := shortEscapes[at(s, i+1)]; c != 0 {
		return rune(c), 2
	}
	r, ok := codeUnit(s, i)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(s, i+6)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 6
	}
	return r, 12
}

// codeUnit reads a \uXXXX at s[i].
func codeUnit(s []byte, i int) (r rune, ok bool) {
	if !hasAt(s, i, `\u`) || i+6 > len(s) || !hexDigit.all(s[i+2:i+6]) {
		return 0, false
	}
	for _, c := range s[i+2 : i+6] {
		r = r<<4 | rune(strings.IndexByte("0123456789abcdef", toLower(c)))
	}
	return r, true
}

// appendUnescaped appends the value of a JSON string's contents.
func appendUnescaped(out, raw []byte) []byte {
	for {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			return append(out, raw...)
		}
		r, width := decodeEscape(raw, i)
		out = utf8.AppendRune(append(out, raw[:i]...), r)
		raw = raw[i+width:]
	}
}

// An offsetMap turns ascending offsets in a string's value into offsets in its
// escaped form.
type offsetMap struct {
	raw              []byte
	rawAt, decodedAt int
}

func (o *offsetMap) rawOffset(decoded int) int {
	for o.decodedAt < decoded {
		rawWidth, decodedWidth := 1, 1
		if o.raw[o.rawAt] == '\\' {
			var r rune
			r, rawWidth = decodeEscape(o.raw, o.rawAt)
			decodedWidth = utf8.RuneLen(r)
		}
		o.rawAt += rawWidth
		o.decodedAt += decodedWidth
	}
	return o.rawAt
}

var (
	escapeLetter = setOf("nrtbf")
	colourCode   = setOf(numerals + ";")
)

// escapeTail returns how many bytes from s[i] on finish an escape that began
// before i: the n of \n, the 3D of %3D or the 31m of a terminal colour. They
// look like the start of the word that follows, but aren't part of it.
func escapeTail(s []byte, i int) int {
	switch before := at(s, i-1); {
	case before == '\\' && (escapeLetter[at(s, i)] || at(s, i) == '/'):
		return 1
	case before == '\\' && at(s, i) == 'u' && hexDigit.skip(upTo(s, i+5), i+1) == i+5:
		return 5
	case before == '\\' && at(s, i) == 'x' && hexDigit.skip(upTo(s, i+3), i+1) == i+3:
		return 3
	case before == '%' && hexDigit.skip(upTo(s, i+2), i) == i+2:
		return 2
	case before == '[' || before == ';':
		if end := colourCode.skip(upTo(s, i+3), i); end > i && at(s, end) == 'm' {
			return end + 1 - i
		}
	}
	return 0
}

// startsWord reports whether no letter or digit comes before s[i], other than
// those of an escape.
func startsWord(s []byte, i int) bool {
	if !alnum[at(s, i-1)] {
		return true
	}
	for tail := 1; tail <= 5; tail++ {
		if escapeTail(s, i-tail) == tail {
			return true
		}
	}
	return false
}
