package redact

import "bytes"

// maxLayers bounds how often JSON inside a JSON string is opened in turn.
const maxLayers = 8

var (
	numberByte = setOf(numerals + "+-.eE")
	// inert bytes complete no trigger but that of a long run.
	inert = setOf(alphanumeric + "_.")
)

func opensLikeJSON(s []byte) bool {
	c := at(s, whitespace.skip(s, 0))
	return c == '{' || c == '[' || c == '"'
}

// findInJSON records the secrets of doc, and reports whether doc consists of
// JSON's tokens. Their order isn't checked, so NDJSON and fragments count too.
func (m *Masker) findInJSON(doc []byte, layer int, isRow bool) bool {
	var (
		depth      int
		key        []byte   // of the value that comes next
		next       nameKind // what that key says of it
		pairedName nameKind // of the last member, if it was like "name":"password"
	)
	for i := 0; i < len(doc); {
		c, end := doc[i], i+1
		switch c {
		case ' ', '\t', '\r', '\n', ':', ',':
			i++
			continue
		case '{', '[':
			if next >= strongName {
				end = m.maskContainer(doc, i)
			} else {
				depth++
			}
		case '}', ']':
			depth--
			pairedName = plainName
		case '"':
			// Most strings are short words, with nothing to decode or scan.
			closing := inert.skip(upTo(doc, i+minRun), i+1)
			raw, isWord := doc[i+1:closing], at(doc, closing) == '"' && len(m.custom) == 0
			text := raw
			if !isWord {
				if closing = stringEnd(doc, closing); closing == len(doc) {
					return false
				}
				raw = doc[i+1 : closing]
				text = m.decode(raw, layer)
			}
			end = closing + 1
			if at(doc, whitespace.skip(doc, end)) == ':' {
				if !isWord {
					m.findInString(text, raw, i+1, layer)
				}
				if key, next = raw, kindOfKey(text); pairedName != plainName && pairValueKeys.has(text) {
					next = pairedName
				}
				i = end
				continue
			}
			switch {
			case next.covers(text):
				m.spans = append(m.spans, span{start: i + 1, end: closing, rule: CredentialField})
			case isWord, isRow && depth == 1 && Exempt(string(key)):
			default:
				m.findInString(text, raw, i+1, layer)
			}
			if pairNameKeys.has(key) {
				pairedName = kindOfKey(text)
			}
		default:
			if end = scalarEnd(doc, i); end == i {
				return false
			}
			if next >= strongName && !letter[c] {
				m.spans = append(m.spans, span{start: i, end: end, rule: CredentialField, quoting: 1})
			}
		}
		i, key, next = end, nil, plainName
	}
	return true
}

// Headers, environments and OTLP attributes are often lists of such pairs.
var (
	pairNameKeys  = wordsOf("name", "key")
	pairValueKeys = wordsOf("value")
)

// findInString records the secrets of a JSON string whose contents, raw, are at
// offset in their document and decode to text.
func (m *Masker) findInString(text, raw []byte, offset, layer int) {
	first := len(m.spans)
	m.findInText(text, layer+1)
	if len(m.spans) == first {
		return
	}
	offsets := offsetMap{raw: raw}
	found := m.mergeFrom(first)
	for i := range found {
		sp := &found[i]
		sp.start = offset + offsets.rawOffset(sp.start)
		sp.end = offset + offsets.rawOffset(sp.end)
		if sp.quoting > 0 {
			sp.quoting++
		}
	}
}

// maskContainer masks the object or array at start, unless it is empty, and
// returns its end.
func (m *Masker) maskContainer(doc []byte, start int) int {
	end := containerEnd(doc, start)
	if whitespace.skip(doc, start+1) < end-1 {
		m.spans = append(m.spans, span{start: start, end: end, rule: CredentialField, quoting: 1})
	}
	return end
}

// containerEnd returns the end of the object or array at start, or len(doc).
func containerEnd(doc []byte, start int) int {
	for i, depth := start, 0; i < len(doc); i++ {
		switch doc[i] {
		case '\\':
			i++
		case '"':
			i = stringEnd(doc, i+1)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(doc)
}

// stringEnd returns the position of the first unescaped quote from i on, or len(doc).
func stringEnd(doc []byte, i int) int {
	for ; ; i++ {
		n := bytes.IndexByte(doc[i:], '"')
		if n < 0 {
			return len(doc)
		}
		if i += n; (i-backslash.skipBack(doc, i))%2 == 0 {
			return i
		}
	}
}

// decode returns the value of a string's contents, valid until the next string
// of the same layer.
func (m *Masker) decode(raw []byte, layer int) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw
	}
	m.decoded[layer] = appendUnescaped(m.decoded[layer][:0], raw)
	return m.decoded[layer]
}

// scalarEnd returns the end of the number or literal at i, or i if there is none.
func scalarEnd(doc []byte, i int) int {
	switch {
	case digit[doc[i]] || doc[i] == '-':
		return numberByte.skip(doc, i)
	case hasAt(doc, i, "true"), hasAt(doc, i, "null"):
		return i + 4
	case hasAt(doc, i, "false"):
		return i + 5
	}
	return i
}
