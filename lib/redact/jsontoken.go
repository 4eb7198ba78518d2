package redact

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

var (
	numberByte      = setOf(numerals + "+-.eE")
	jsonPunctuation = setOf(`"{}[]`)
)

func opensLikeJSON(s []byte) bool {
	c := at(s, whitespace.skip(s, 0))
	return c == '{' || c == '[' || c == '"'
}

// stringEnd returns the position of the first unescaped quote from i on, or len(doc).
func stringEnd(doc []byte, i int) int {
	for ; ; i++ {
		i = indexFrom(doc, i, '"')
		if i == len(doc) || (i-backslash.skipBack(doc, i))%2 == 0 {
			return i
		}
	}
}

// isKeyEnd reports whether the string whose closing quote is at i is a key.
func isKeyEnd(doc []byte, i int) bool { return at(doc, whitespace.skip(doc, i+1)) == ':' }

// containerEnd returns the end of the object or array at start, or len(doc).
func containerEnd(doc []byte, start int) int {
	depth := 0
	for i := start; i < len(doc); i++ {
		switch doc[i] {
		case '\\':
			i++
		case '"':
			i = stringEnd(doc, i+1)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(doc)
}

// scalarEnd returns the end of the number or literal at i, or i if there is none.
func scalarEnd(doc []byte, i int) int {
	if digit[doc[i]] || doc[i] == '-' {
		return numberByte.skip(doc, i)
	}
	return skipAny(doc, i, "true", "false", "null")
}

// quotesAndEscapes takes eight bytes, and sets the top bit of the first that is a quote or a backslash. The bits of
// later bytes mean nothing.
func quotesAndEscapes(eight uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	quotes, escapes := eight^ones*'"', eight^ones*'\\'
	return ((quotes-ones)&^quotes | (escapes-ones)&^escapes) & tops
}

// nextQuoteOrEscape returns the position of the first quote or backslash from i on, or len(doc). Strings are short
// or full of escapes, so this is quicker than bytes.IndexByte.
func nextQuoteOrEscape(doc []byte, i int) int {
	for ; i+8 <= len(doc); i += 8 {
		if found := quotesAndEscapes(binary.LittleEndian.Uint64(doc[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(doc) && doc[i] != '"' && doc[i] != '\\' {
		i++
	}
	return i
}

// appendString appends the value of the string whose contents start at i. It returns the position of the closing
// quote, or len(doc).
func appendString(out, doc []byte, i int) (_ []byte, end int) {
	for {
		end = nextQuoteOrEscape(doc, i)
		out = append(out, doc[i:end]...)
		if at(doc, end) != '\\' {
			return out, end
		}
		if c := shortEscapes[at(doc, end+1)]; c != 0 {
			out = append(out, c)
			i = end + 2
			continue
		}
		r, width := jsonEscapeAt(doc, end)
		if width == 0 {
			r, width = '\\', 1
		}
		out = utf8.AppendRune(out, r)
		i = end + width
	}
}
