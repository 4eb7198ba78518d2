package review

import (
	"bytes"
	"strings"

	"github.com/charlievieth/strcase/bytcase"
	"github.com/tidwall/gjson"
)

// phrase is text to find in any case.
type phrase struct {
	text      []byte
	isEscaped bool // JSON spells it with a backslash, or may
}

func newPhrase(text string) phrase {
	isEscaped := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == '/' })
	return phrase{[]byte(text), isEscaped}
}

func (p phrase) isIn(text []byte) bool { return bytcase.Contains(text, p.text) }

// isInJSON searches what the strings of a document mean, and not how they are escaped.
func (p phrase) isInJSON(document []byte) bool {
	isAsWritten := p.isIn(document)
	if bytes.IndexByte(document, '\\') < 0 {
		return isAsWritten
	}
	if !isAsWritten && !p.isEscaped && !bytes.Contains(document, []byte(`\u`)) {
		return false
	}
	return p.isIn(unescaped(document))
}

// unescaped returns a JSON document with each of its strings decoded in place.
func unescaped(document []byte) []byte {
	plain := make([]byte, 0, len(document))
	for rest := string(document); ; {
		quote := strings.IndexByte(rest, '"')
		if quote < 0 {
			return append(plain, rest...)
		}
		text := gjson.Parse(rest[quote:])
		plain = append(plain, rest[:quote+1]...)
		plain = append(plain, text.Str...)
		plain = append(plain, '"')
		rest = rest[quote+len(text.Raw):]
	}
}
