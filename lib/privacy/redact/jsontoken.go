package redact

import "unicode/utf8"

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

// appendUnescaped is jsonEscapes.appendDecoded, made quicker for the text that every export decodes.
func appendUnescaped(out, raw []byte) []byte {
	for i := 0; ; {
		lead := indexFrom(raw, i, '\\')
		out = append(out, raw[i:lead]...)
		if lead == len(raw) {
			return out
		}
		if c := shortEscapes[at(raw, lead+1)]; c != 0 {
			out = append(out, c)
			i = lead + 2
			continue
		}
		r, width := jsonEscapeAt(raw, lead)
		if width == 0 {
			r, width = '\\', 1
		}
		out = utf8.AppendRune(out, r)
		i = lead + width
	}
}
