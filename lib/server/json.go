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
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !utf8.ValidString(text) {
		return false
	}
	return !tooDeep(text) && gjson.Valid(text) // depth comes first, since the validator recurses
}

func tooDeep(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= maxDepth {
		return false
	}
	depth := 0
	quoted := false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			quoted = !quoted
		case '{', '[':
			if !quoted {
				depth++
			}
		case '}', ']':
			if !quoted {
				depth--
			}
		}
	}
	return depth > maxDepth
}

const escapeLength = len(`\u0000`)

// mayNeedMending reports whether queryable might copy some of the text.
func mayNeedMending(text string) bool { return nextUnqueryable(text) >= 0 }

// queryable replaces the escapes of NUL and of lone surrogates in JSON text by that of U+FFFD.
// One such row would fail every PostgreSQL query that looks inside the table's documents.
func queryable(text string) string {
	at := nextUnqueryable(text)
	if at < 0 {
		return text
	}
	var mended strings.Builder
	mended.Grow(len(text))
	for at >= 0 {
		mended.WriteString(text[:at])
		mended.WriteString(`\ufffd`)
		text = text[at+escapeLength:]
		at = nextUnqueryable(text)
	}
	mended.WriteString(text)
	return mended.String()
}

// nextUnqueryable returns the offset of the first escape of NUL or of a lone surrogate, or -1.
func nextUnqueryable(text string) int {
	at := 0
	for {
		next := strings.Index(text[at:], `\u`)
		if next < 0 {
			return -1
		}
		at += next
		unit, ok := escapedUnit(text[at:])
		if !ok || endsInsideEscape(text[:at]) {
			at += len(`\u`)
			continue
		}
		low, _ := escapedUnit(text[at+escapeLength:])
		switch {
		case utf16.DecodeRune(unit, low) != unicode.ReplacementChar: // a whole pair
			at += 2 * escapeLength
		case unit == 0 || utf16.IsSurrogate(unit):
			return at
		default:
			at += escapeLength
		}
	}
}

// endsInsideEscape reports whether the character after text is escaped.
func endsInsideEscape(text string) bool {
	backslashes := len(text) - len(strings.TrimRight(text, `\`))
	return backslashes%2 == 1
}

// escapedUnit returns the UTF-16 code unit whose escape starts text.
func escapedUnit(text string) (rune, bool) {
	if len(text) < escapeLength || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:escapeLength], 16, 16)
	return rune(unit), err == nil
}
