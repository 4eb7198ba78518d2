package dialogue

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"

	"github.com/charlievieth/strcase/bytcase"
	"github.com/tidwall/gjson"
)

// Phrase is text to find in any case.
type Phrase struct {
	text      []byte
	isASCII   bool
	isEscaped bool // JSON spells it with a backslash
	hasSlash  bool // which JSON may spell so
}

// NewPhrase prepares to find the text.
func NewPhrase(text string) Phrase {
	return Phrase{
		text:      []byte(text),
		isASCII:   !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }),
		isEscaped: strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }),
		hasSlash:  strings.Contains(text, "/"),
	}
}

// IsIn reports whether plain text has the phrase.
func (p Phrase) IsIn(text []byte) bool {
	if p.isASCII && len(p.text) > 0 {
		return containsASCII(text, p.text)
	}
	return bytcase.Contains(text, p.text)
}

// containsASCII tries eight places at once, by the phrase's first, middle and last bytes. The library
// stops at each copy of the first letter, which for a common one takes longer than reading the cache.
func containsASCII(text, phrase []byte) bool {
	const (
		ones     = 0x0101010101010101
		caseBits = 0x20 * ones // an ASCII letter differs from its other case in this bit alone
		topBits  = 0x80 * ones
	)
	middle, last := len(phrase)/2, len(phrase)-1
	wantFirst, wantMiddle, wantLast := uint64(phrase[0])*ones, uint64(phrase[middle])*ones, uint64(phrase[last])*ones
	for len(text) >= last+8 {
		differences := binary.LittleEndian.Uint64(text) ^ wantFirst
		differences |= binary.LittleEndian.Uint64(text[middle:]) ^ wantMiddle
		differences |= binary.LittleEndian.Uint64(text[last:]) ^ wantLast
		differences &^= caseBits
		hasZeroByte := (differences-ones)&^differences&topBits != 0
		if hasZeroByte && containsAtAnyPlace(text[:last+8], phrase) {
			return true
		}
		text = text[8:]
	}
	return containsAtAnyPlace(text, phrase)
}

func containsAtAnyPlace(text, phrase []byte) bool {
	for ; len(text) >= len(phrase); text = text[1:] {
		if bytes.EqualFold(text[:len(phrase)], phrase) {
			return true
		}
	}
	return false
}

// MayBeInJSON is quicker than IsInJSON, and is true whenever that is.
func (p Phrase) MayBeInJSON(document []byte) bool {
	if p.isEscaped || p.IsIn(document) {
		return true
	}
	return bytes.Contains(document, []byte(`\u`)) || p.hasSlash && bytes.Contains(document, []byte(`\/`))
}

// IsInJSON searches what the strings of a document mean, and not how they are escaped.
func (p Phrase) IsInJSON(document []byte) bool {
	if bytes.IndexByte(document, '\\') < 0 {
		return p.IsIn(document)
	}
	return p.MayBeInJSON(document) && p.IsIn(unescaped(document))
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
