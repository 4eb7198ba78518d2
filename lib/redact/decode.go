package redact

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"hypkit/lib/format/jsonscan"
)

// A decoding undoes one kind of escape. The rules read the decoded text, and their spans are then mapped back.
type decoding struct {
	leads byteSet // the bytes that an escape can start with
	// escapeAt reads the escape at s[i]. The width is 0 if there is none.
	escapeAt func(s []byte, i int) (r rune, width int)
}

// noRune is the value of an escape that stands for nothing.
const noRune = -1

var (
	jsonEscapes    = &decoding{setOf(`\`), jsonEscapeAt}
	colourCodes    = &decoding{setOf("\x1b\\^["), colourCodeAt}
	percentEscapes = &decoding{setOf("%"), percentEscapeAt}
	htmlEntities   = &decoding{setOf("&"), entityAt}
)

// decoded returns raw itself if it has no escape.
func (d *decoding) decoded(raw []byte) []byte {
	if !d.leads.any(raw) {
		return raw
	}
	return d.appendDecoded(nil, raw)
}

// appendDecoded appends raw with its escapes undone.
func (d *decoding) appendDecoded(out, raw []byte) []byte {
	out = slices.Grow(out, len(raw))
	for i := 0; ; {
		lead := d.leads.find(raw, i)
		out = append(out, raw[i:lead]...)
		if lead == len(raw) {
			return out
		}
		r, width := d.escapeAt(raw, lead)
		switch {
		case width == 0:
			out = append(out, raw[lead])
		case r != noRune:
			out = utf8.AppendRune(out, r)
		}
		i = lead + max(width, 1)
	}
}

// mapBack turns sorted spans of the decoded text into spans of the document in which raw lies at offset.
func (d *decoding) mapBack(spans []span, raw []byte, offset int) {
	rawAt, decodedAt := 0, 0
	// seek passes the escapes that stand for nothing if they come before a span, but not after it.
	seek := func(target int, passEmpty bool) int {
		for rawAt < len(raw) {
			rawWidth, decodedWidth := d.widthsAt(raw, rawAt)
			if decodedAt >= target && (decodedWidth > 0 || !passEmpty) {
				break
			}
			rawAt += rawWidth
			decodedAt += decodedWidth
		}
		return offset + rawAt
	}
	for i := range spans {
		spans[i].start = seek(spans[i].start, true)
		spans[i].end = seek(spans[i].end, false)
	}
}

// widthsAt returns the width of the escape or plain byte at raw[i], before and after decoding.
func (d *decoding) widthsAt(raw []byte, i int) (rawWidth, decodedWidth int) {
	if !d.leads[raw[i]] {
		return 1, 1
	}
	r, width := d.escapeAt(raw, i)
	if width == 0 {
		return 1, 1
	}
	return width, max(0, utf8.RuneLen(r))
}

func jsonEscapeAt(s []byte, i int) (r rune, width int) {
	r, width = jsonscan.Escape(s[i:])
	if utf16.IsSurrogate(r) {
		return utf8.RuneError, width // which is as long as jsonscan's text of it
	}
	return r, width
}

// hexEscapeAt reads a lead and then the given number of hex digits.
func hexEscapeAt(s []byte, i int, lead string, digits int) (r rune, ok bool) {
	start := i + len(lead)
	if !hasAt(s, i, lead) || start+digits > len(s) || !hexDigit.all(s[start:start+digits]) {
		return 0, false
	}
	for _, c := range s[start : start+digits] {
		r = r<<4 | rune(strings.IndexByte("0123456789abcdef", toLower(c)))
	}
	return r, true
}

func percentEscapeAt(s []byte, i int) (r rune, width int) {
	r, ok := hexEscapeAt(s, i, "%", 2)
	if !ok {
		return 0, 0
	}
	return r, 3
}

// entities are those that stand for the punctuation between a name and its value.
var entities = []struct {
	text string
	r    rune
}{{"&quot;", '"'}, {"&#34;", '"'}, {"&#39;", '\''}, {"&#x27;", '\''}, {"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}}

func entityAt(s []byte, i int) (r rune, width int) {
	for _, entity := range entities {
		if hasAt(s, i, entity.text) {
			return entity.r, len(entity.text)
		}
	}
	return 0, 0
}

const (
	escapeByte    = 0x1b
	maxColourCode = 48
)

var (
	colourParameter = setOf(numerals + ";:?")
	// escapeSpellings are how logs and source code write escapeByte.
	escapeSpellings = []string{`\u001b`, `\x1b`, `\033`, `\e`, "^["}
)

// colourCodeAt reads a terminal's control sequence. Its escape byte may be spelt out, or have been lost.
func colourCodeAt(s []byte, i int) (r rune, width int) {
	bracketAt := i
	if s[i] == escapeByte {
		bracketAt++
	}
	lastBackslash := max(i, backslash.skip(upTo(s, i+maxQuoteEscapes), i)-1)
	for _, spelling := range escapeSpellings {
		if hasFoldAt(s, lastBackslash, spelling) {
			bracketAt = lastBackslash + len(spelling)
		}
	}
	hasEscape := bracketAt > i
	if hasEscape && hasAt(s, bracketAt, "(B") { // tput's reset starts so
		return noRune, bracketAt + 2 - i
	}
	if at(s, bracketAt) != '[' {
		return 0, 0
	}
	final := colourParameter.skip(upTo(s, bracketAt+maxColourCode), bracketAt+1)
	if hasEscape && (at(s, final) == 'C' || at(s, final) == 'G') { // they move the cursor along the line
		return ' ', final + 1 - i
	}
	if hasEscape && letter[at(s, final)] || at(s, final) == 'm' && digit[s[final-1]] {
		return noRune, final + 1 - i
	}
	return 0, 0
}

// withoutColour returns a short text as a terminal shows it.
func withoutColour(s []byte) []byte {
	if bytes.IndexByte(s, escapeByte) < 0 {
		return s
	}
	return colourCodes.appendDecoded(nil, s)
}

// maxDecodings bounds how many encodings are undone, one inside the other.
const maxDecodings = 2

var urlDelimiter = setOf(" \t\r\n\"<>")

// percentEncoded also scans the word around the percent escape at i, decoded.
func (sc *scanner) percentEncoded(i int) {
	if i < sc.readTo.percent || i < sc.readTo.public {
		return
	}
	start := urlDelimiter.findBack(sc.text, i)
	sc.readTo.percent = urlDelimiter.find(sc.text, i)
	sc.scanDecoded(percentEscapes, start, sc.readTo.percent)
}

// entityEncoded also scans the line around the HTML entity at i, decoded.
func (sc *scanner) entityEncoded(i int) {
	if i < sc.readTo.entity {
		return
	}
	start := lineBreak.findBack(sc.text, i)
	sc.readTo.entity = lineBreak.find(sc.text, i)
	sc.scanDecoded(htmlEntities, start, sc.readTo.entity)
}

func (sc *scanner) scanDecoded(d *decoding, start, end int) {
	raw := sc.text[start:end]
	found := sc.secretsOf(d.appendDecoded(nil, raw))
	d.mapBack(found, raw, start)
	sc.spans = append(sc.spans, found...)
}

// secretsOf returns the sorted spans of a text that was decoded from the scanner's.
func (sc *scanner) secretsOf(decoded []byte) []span {
	if sc.depth == maxDecodings {
		return nil
	}
	inner := scanner{index: sc.index, exemptions: sc.exemptions, hasher: sc.hasher, memories: sc.memories}
	inner.depth = sc.depth + 1
	inner.scan(decoded)
	return inner.mergeFrom(0)
}
