package redact

// These functions follow quotes, which may be escaped once for each layer of JSON or source code around them.

// maxQuoteEscapes is the number of backslashes before a quote in four layers of JSON.
const maxQuoteEscapes = 15

// quoteAt returns the position of the quote that is at i or follows the backslashes there.
func quoteAt(s []byte, i int) (mark int, ok bool) {
	mark = backslash.skip(upTo(s, i+maxQuoteEscapes), i)
	return mark, quote[at(s, mark)]
}

func isQuoteAt(s []byte, i int) bool {
	_, ok := quoteAt(s, i)
	return ok
}

var quoteOrLineBreak = setOf("\"'`\r\n")

// closingQuote returns where a quoted value ends: at a quote that is escaped no deeper than the opening one, or else
// with its line.
func closingQuote(s []byte, start int, mark byte, escapes int) int {
	for i := quoteOrLineBreak.find(s, start); i < len(s); i = quoteOrLineBreak.find(s, i+1) {
		if lineBreak[s[i]] {
			return i
		}
		if s[i] != mark {
			continue
		}
		if width := shieldedQuote(s, i); width > 0 {
			i += width - 1
			continue
		}
		// A backslash of the value itself is written as this many.
		ownBackslash := 2*escapes + 2
		if n := (i - backslash.skipBack(s, i)) % ownBackslash; n <= escapes {
			return max(start, i-n)
		}
	}
	return len(s)
}

// shieldedQuote returns the width of a single quote at i that is written as SQL, YAML or a shell would inside single
// quotes, or 0.
func shieldedQuote(s []byte, i int) int {
	if end := skipAny(s, i, shellShields...); end > i {
		return end - i
	}
	if hasAt(s, i, "''") && at(s, i+2) != '\'' && !whitespace[at(s, i+2)] {
		return 2
	}
	return 0
}

// quotedText returns the start of the string whose opening quote is at i.
func quotedText(s []byte, i int) []byte {
	mark, _ := quoteAt(s, i)
	return s[mark+1 : closingQuote(upTo(s, mark+maxJudged), mark+1, s[mark], mark-i)]
}

// closesString reports whether the quote before i ends a string instead of starting one, as in prompt("Password: ")
// or "token="+token.
func closesString(s []byte, i int) bool {
	if at(s, i) == '+' {
		operand := s[i+1 : selectorByte.skip(upTo(s, i+maxName), i+1)]
		isVariable := credentialParts.hasPartOf(operand) || len(operand) > 4 && evidence(operand) < 0
		return isVariable || blank[at(s, i+1)]
	}
	next := trailing.skip(upTo(s, i+3), i)
	return next == len(s) || whitespace[s[next]] || next > i && s[next] == '.' || hasAt(s, i, ".format(")
}

// maxQuotedLines bounds how many lines a quoted argument may span.
const maxQuotedLines = 64

// quotedEnd returns the position after the quote that closes the one at mark, or else the end of its line.
func quotedEnd(s []byte, mark, escapes int) int {
	end := mark
	for range maxQuotedLines {
		end = closingQuote(s, end+1, s[mark], escapes)
		if closing, ok := quoteAt(s, end); ok {
			return closing + 1
		}
		if end == len(s) {
			break
		}
	}
	return closingQuote(s, mark+1, s[mark], escapes)
}

// unquote returns s[start:end] without the quotes around it.
func unquote(s []byte, start, end int) (innerStart, innerEnd int) {
	for _, shield := range shellShields {
		if hasAt(s[:end], start, shield) {
			start += len(shield)
			return start, indexFrom(s[:end], start, '\'')
		}
	}
	opening := skipAny(s[:end], start, "$")
	mark, ok := quoteAt(s[:end], opening)
	if !ok {
		return start, end
	}
	if width := mark + 1 - opening; s[end-1] == s[mark] && end-width > mark {
		return mark + 1, end - width
	}
	return mark + 1, end
}
