package server

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const maxDepth = 1000 // SQLite's JSON functions go no deeper

// isObject reports whether text is one JSON object, in UTF-8 and at most maxDepth deep.
func isObject(text string) bool {
	// Depth comes first, since the validator recurses.
	return strings.HasPrefix(strings.TrimSpace(text), "{") && utf8.ValidString(text) && !tooDeep(text) && gjson.Valid(text)
}

func tooDeep(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= maxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > maxDepth
}

const escapeLength = len(`\u0000`)

// queryable replaces the escapes of NUL and of lone surrogates in JSON text by that of U+FFFD.
// One such row would fail every PostgreSQL query that looks inside the table's documents.
func queryable(text string) string {
	var mended []byte
	for at := 0; ; {
		next := strings.Index(text[at:], `\u`)
		if next < 0 {
			break
		}
		at += next
		unit, ok := escapedUnit(text[at:])
		if before := text[:at]; !ok || (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 {
			at += len(`\u`) // its backslash is itself escaped
			continue
		}
		if low, _ := escapedUnit(text[at+escapeLength:]); utf16.DecodeRune(unit, low) != unicode.ReplacementChar {
			at += escapeLength
		} else if unit == 0 || utf16.IsSurrogate(unit) {
			if mended == nil {
				mended = []byte(text)
			}
			copy(mended[at:], `\ufffd`)
		}
		at += escapeLength
	}
	if mended == nil {
		return text
	}
	return string(mended)
}

// escapedUnit returns the UTF-16 code unit whose escape starts text.
func escapedUnit(text string) (rune, bool) {
	if len(text) < escapeLength || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:escapeLength], 16, 16)
	return rune(unit), err == nil
}
