package redact

import "bytes"

// A value is what follows a credential's name in flat text.
type value struct {
	start      int
	kind       nameKind
	inCode     bool // spaced out, as no shell assignment is
	isMember   bool // its name is quoted, as in JSON
	onlyQuoted bool // after := or ==, where a bare word is a variable
}

// maxQuoteEscapes is the backslashes before a quote in four layers of JSON.
const maxQuoteEscapes = 15

var (
	bareStop      = setOf(" \t\r\n\"'`\\&;,")
	lineBreak     = setOf("\r\n")
	trailing      = setOf(",;)}")
	stringPrefix  = setOf("bfruBFRU@$")
	authSchemes   = wordsOf("bearer", "basic", "token", "bot", "apikey", "api-key", "key", "negotiate", "ntlm", "dpop", "ssws", "splunk")
	paramsSchemes = wordsOf("digest", "oauth", "aws4-hmac-sha256")
)

func (sc *scanner) maskValue(v value) {
	s := sc.text
	if v.start >= len(s) || v.start < sc.valueEnd {
		return
	}
	start, end := v.bounds(s)
	if start < end {
		sc.valueEnd = end
		sc.add(start, end, CredentialAssignment)
	}
}

// bounds returns the secret part of the value, which is empty if there is none.
// It reads far only where it finds a secret.
func (v value) bounds(s []byte) (start, end int) {
	near := upTo(s, v.start+maxJudged)
	opening := v.start
	if stringPrefix[s[opening]] && quote[at(s, opening+1)] && v.inCode {
		opening++
	}
	mark := backslash.skip(upTo(s, opening+maxQuoteEscapes), opening)
	if quote[at(s, mark)] {
		return v.quotedBounds(s, mark, mark-opening)
	}
	switch c := s[v.start]; {
	case v.onlyQuoted:
		return 0, 0
	case v.kind == weakName:
	case v.isMember && (c == '{' || c == '[') && !hasAt(s, v.start, Mask):
		if end = containerEnd(s, v.start); end == v.start+2 {
			return 0, 0
		}
		return v.start, end
	case (c == '|' || c == '>') && at(s, dash.skip(near, v.start+1)) == '\n':
		return indentedBlock(s, dash.skip(near, v.start+1)+1)
	}
	start, toLineEnd := v.afterScheme(near, v.start)
	word := near[start:bareEnd(near, start)]
	if isPlaceholder(word) || isCode(near, start, start+len(word), v.inCode) || v.kind == weakName && !looksSecret(word) {
		return 0, 0
	}
	if toLineEnd {
		return start, lineEnd(s, start)
	}
	return start, bareEnd(s, start)
}

// quotedBounds is bounds for a value whose opening quote is at mark, after the
// given number of backslashes.
func (v value) quotedBounds(s []byte, mark, escapes int) (start, end int) {
	start = mark + 1
	if at(s, start) == s[mark] && at(s, start+1) == s[mark] {
		start += 2 // a triple quote
	} else if !v.isMember && closesString(s, start) {
		return 0, 0
	}
	near := upTo(s, start+maxJudged)
	start, _ = v.afterScheme(near, start)
	if text := near[start:closingQuote(near, start, s[mark], escapes)]; isPlaceholder(text) || !v.kind.covers(text) {
		return 0, 0
	}
	return start, closingQuote(s, start, s[mark], escapes)
}

// closesString reports whether the quote before i ends a string instead of
// starting one, as in prompt("Password: ").
func closesString(s []byte, i int) bool {
	next := trailing.skip(upTo(s, i+3), i)
	return next == len(s) || whitespace[s[next]]
}

// closingQuote returns where a quoted value ends: at a quote that is escaped no
// deeper than the opening one, or else with its line.
func closingQuote(s []byte, start int, mark byte, escapes int) int {
	for i := start; i < len(s); i++ {
		if lineBreak[s[i]] {
			return i
		}
		if s[i] != mark {
			continue
		}
		if width := shieldedQuote(s, i); width > 0 {
			i += width - 1
		} else if n := i - backslash.skipBack(s, i); n%(2*escapes+2) <= escapes {
			return max(start, i-n%(2*escapes+2))
		}
	}
	return len(s)
}

// shieldedQuote returns the width of a single quote at i that is written as SQL,
// YAML or a shell would inside single quotes, or 0.
func shieldedQuote(s []byte, i int) int {
	for _, form := range [...]string{`'\''`, `'\\''`, `'"'"'`} {
		if hasAt(s, i, form) {
			return len(form)
		}
	}
	if hasAt(s, i, "''") && at(s, i+2) != '\'' && !whitespace[at(s, i+2)] {
		return 2
	}
	return 0
}

// afterScheme skips the "Basic " of an Authorization header, and says whether
// the secret may have spaces.
func (v value) afterScheme(s []byte, i int) (start int, toLineEnd bool) {
	if v.kind != headerName {
		return i, v.kind == phraseName
	}
	end := base64URL.skip(s, i)
	if hasParams := paramsSchemes.has(s[i:end]); hasParams || authSchemes.has(s[i:end]) {
		return blank.skip(s, end), hasParams
	}
	return i, at(s, end) == ' ' && letter.all(s[i:end]) && looksSecret(s[end+1:]) // a scheme we don't know
}

// bareEnd returns the end of an unquoted value. Punctuation may be part of a
// password, so it ends the value only before a space or the next name=.
func bareEnd(s []byte, start int) int {
	i := bareStop.find(s, start)
	for i < len(s) && !endsBareValue(s, i) {
		i = bareStop.find(s, i+1)
	}
	return max(start, trailing.skipBack(s, i))
}

func endsBareValue(s []byte, i int) bool {
	switch s[i] {
	case '&', ';', ',':
		name := base64URL.skip(upTo(s, i+32), i+1)
		return name > i+2 && at(s, name) == '=' || hasAt(s, i, "&& ")
	case '\\':
		after := backslash.skip(upTo(s, i+maxQuoteEscapes), i)
		if next := at(s, after); !quote[next] && next != ' ' {
			return next == 'n' || next == 'r' || next == 't' || whitespace[next]
		}
		return !alnum[at(s, after+1)]
	case '"', '\'', '`':
		return !alnum[at(s, i+1)] || bracket[at(s, i-1)]
	case ' ':
		return at(s, i-1) != '\\'
	}
	return true
}

// lineEnd returns the position of the next line break, escaped or not.
func lineEnd(s []byte, i int) int {
	for i < len(s) && !lineBreak[s[i]] && !hasAt(s, i, `\n`) {
		i++
	}
	return backslash.skipBack(s, i)
}

// indentedBlock returns the lines from i on that are indented as far as the
// first: a YAML block scalar.
func indentedBlock(s []byte, i int) (start, end int) {
	start = blank.skip(s, i)
	for indent := start - i; indent > 0 && blank.skip(s, i)-i >= indent; i = end + 1 {
		n := bytes.IndexByte(s[i:], '\n')
		if n < 0 {
			return start, len(s)
		}
		end = i + n
	}
	return start, end
}
