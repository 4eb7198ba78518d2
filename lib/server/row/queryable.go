package row

import (
	"regexp"
	"strings"
)

// escapes finds NUL and surrogates in JSON text. It also takes each escaped backslash and each whole
// pair of surrogates, so that neither is mistaken for one of those.
var escapes = regexp.MustCompile(`\\(\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|u0000|u[dD][89a-fA-F][[:xdigit:]]{2})`)

// MayNeedMending reports whether Queryable might copy some of the text.
func MayNeedMending(text string) bool {
	for _, after, found := strings.Cut(text, `\u`); found; _, after, found = strings.Cut(after, `\u`) {
		if strings.HasPrefix(after, "0000") || strings.HasPrefix(after, "d") || strings.HasPrefix(after, "D") {
			return true
		}
	}
	return false
}

// Queryable replaces the escapes of NUL and of lone surrogates in JSON text by that of U+FFFD.
// One such row would fail every PostgreSQL query that looks inside the table's documents.
func Queryable(text string) string {
	if !MayNeedMending(text) {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		if len(escape) == len(`\u0000`) {
			return `\ufffd`
		}
		return escape
	})
}
