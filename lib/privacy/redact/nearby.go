package redact

import "unicode"

// This file is the last resort for a name that no syntax joins to a value, as in a sentence. It goes by looks.

const (
	// maxNearby is how far from a credential's name a word may start, and still be taken for its value.
	maxNearby = 72
	// minHexSecret is the length from which hex in a sentence about a secret is taken for that secret.
	minHexSecret = 32
)

// nearbyValue masks the words on the name's line that can hardly be anything but a password. If the line leads on to
// the next ones, as a prompt or a heading does, those count too.
//
//	I reset the password to … today        getByLabel("Password").fill("…")        Credentials: admin / …
func (sc *scanner) nearbyValue(n name) {
	s := upTo(sc.text, n.end+2*maxNearby+maxJudged)
	near := before(s, n.start, maxNearby)
	first := n.start - len(near) + lineBreak.findBack(near, len(near))
	if passwordByte[at(s, first-1)] {
		first = passwordByte.skip(s, first)
	}
	endOfLine := lineEnd(upTo(s, n.end+maxNearby), n.end)
	last := endOfLine
	if leadsOn(s, n, endOfLine) {
		last = min(len(s), endOfLine+maxNearby)
	}
	for start := passwordByte.find(s, first); start < last; {
		w := word{start + escapeTail(s, start), passwordByte.skip(s, start)}
		start = passwordByte.find(s, w.end)
		if w.end-w.start >= minChosen && (w.end < n.start || w.start > n.end) {
			sc.nearbyWord(n, w, w.start > endOfLine)
		}
	}
}

// leadsOn reports whether the name's line, which ends at end, announces what is below it. It does if it ends in a
// colon, or with the name.
func leadsOn(s []byte, n name, end int) bool {
	if n.kind == cookieName || n.kind == weakName {
		return false
	}
	last := nameCloser.skipBack(s, end)
	return at(s, last-1) == ':' || last <= n.end && n.kind != hintName
}

var (
	passwordByte = setOf(alphanumeric + "!@#$%^&*+?-_")
	emphasis     = setOf("*")
	beforeWord   = setOf(" \t\n\"'`*(:|>{\x00")
	afterWord    = setOf(" \t\r\n\"'`*),;|}<\\\x00")
)

func (sc *scanner) nearbyWord(n name, w word, isBelow bool) {
	s := sc.text
	if at(s, w.end) == ';' && indexFrom(s[:w.end], w.start, '&') < w.end {
		return // it ends in an HTML entity, and is read again decoded
	}
	if hasAt(s, w.start, "**") {
		w = word{emphasis.skip(s, w.start), emphasis.skipBack(s, w.end)}
	}
	if w.end-w.start < minChosen || !standsAlone(s, w) || isNamedAsPublic(s, w.start) {
		return
	}
	text := s[w.start:w.end]
	mayBeValue := w.start > n.end && (n.kind >= loginName || n.kind == cookieName)
	switch {
	case n.kind != cookieName && looksLikeNothingElse(text):
	case mayBeValue && !isBelow && isSetOff(s, w) && looksChosen(text):
	case mayBeValue && isHexOfSecret(s, n, w) && (!isBelow || endsLine(s, w.end) && !letter.any(s[lineOf(s, w.start).text:w.start])):
	default:
		return
	}
	sc.add(w.start, w.end, CredentialAssignment)
}

// isHexOfSecret reports whether a word is long hex or a UUID, and the words since the name don't say that it is an id.
func isHexOfSecret(s []byte, n name, w word) bool {
	text := s[w.start:w.end]
	isHex := len(text) >= minHexSecret && hexDigit.all(text) || len(text) == uuidLength && isUUIDAt(text, 0)
	isInSentence := n.closed == n.end || hasAt(s, n.end, "'s ")
	return isHex && isInSentence && n.kind >= strongName && !descriptors.hasWordOf(s[n.end:w.start])
}

// standsAlone reports whether a word is not part of a path, a selector, a call or an expression.
func standsAlone(s []byte, w word) bool {
	previous, next := at(s, w.start-1), at(s, w.end)
	startsAlone := beforeWord[previous] || previous > unicode.MaxASCII || escapeTail(s, w.start-1) > 0
	return startsAlone && (afterWord[next] || next > unicode.MaxASCII || fullStop[next] && !dotted[at(s, w.end+1)])
}

// isSetOff reports whether a word is in quotes, or ends its line after a colon or a slash.
func isSetOff(s []byte, w word) bool {
	mark := s[w.start-1]
	if mark == '"' || mark == '\'' {
		closing, isClosed := quoteAt(s, w.end)
		return isClosed && s[closing] == mark
	}
	return (hasAt(s, w.start-2, ": ") || hasAt(s, w.start-3, " / ")) && endsLine(s, w.end)
}

// passwordFlag masks the word after the -p at text[start:end] of any program, if it can hardly be anything else.
func (sc *scanner) passwordFlag(start, end int) {
	s := upTo(sc.text, end+maxJudged)
	if !blank[at(s, start-1)] || equalFold(wordBefore(s, start), "mkdir") {
		return
	}
	start, end = unquote(s, end+1, shellWordEnd(s, end+1))
	if looksLikeNothingElse(s[start:end]) {
		sc.add(start, end, CommandPassword)
	}
}

const (
	minChosen = 8
	maxChosen = 64
)

// looksChosen reports whether a word looks more like a password or a key than like anything else.
func looksChosen(word []byte) bool {
	if !looksSecret(word) || !passwordByte.all(word) || isExample(word) || isUUIDAt(word, 0) {
		return false
	}
	isMixed := lower.any(word) && upper.any(word)
	return looksGenerated(word) || isMixed && (hasLongNumber(word) || evidence(word) > len(word))
}

// looksLikeNothingElse is the strictest test. It passes words with a number at their end (Maple-Otter471), words with
// digits and symbols in them (Tr0ub4dor!x), and what a password manager makes.
func looksLikeNothingElse(word []byte) bool {
	if len(word) < minChosen || len(word) > maxChosen || !alnum[word[0]] || !lower.any(word) || !passwordByte.all(word) {
		return false
	}
	hasSymbol := hasPasswordSymbol(word)
	isVaried := upper.any(word) || hasSymbol && len(word) > minChosen || isWordAndNumber(word, 10)
	if !isVaried || isExample(word) || hasAt(word, 0, "0x") {
		return false
	}
	if !digit.any(word) {
		return len(word) >= 12 && evidence(word) > len(word) && !isCamelCase(word)
	}
	if hasOnlyTechnicalNumbers(word) {
		return false
	}
	end := alnum.findBack(word, len(word))
	number := digit.skipBack(word, end)
	endsInNumber := end-number >= 2 && number >= 4 && !bitSizes.has(word[number:end])
	isName := identifier.all(word) && indexFrom(word, 0, '_') < len(word)
	return hasSymbol || endsInNumber && !isName && lower[at(word, alnum.findBack(word, number)-1)] ||
		len(word) >= 10 && evidence(word) > len(word)/2 && alnum.all(word)
}

// isWordAndNumber reports whether a text is at least so many small letters, and then a number: tulip7.
func isWordAndNumber(text []byte, letters int) bool {
	number := lower.skip(text, 0)
	return number >= letters && number < len(text) && digit.all(text[number:])
}

const bitSizes wordList = "16 32 64 128 192 256 384 512 768 1024 1305 2048 4096 25519"

// hasPasswordSymbol reports whether a word has a symbol other than those of escapes, versions and questions.
func hasPasswordSymbol(word []byte) bool {
	for i := passwordSym.find(word, 0); i < len(word); i = passwordSym.find(word, i+1) {
		_, isEscape := hexEscapeAt(word, i, "%", 2)
		isVersion := word[i] == '@' && !upper.any(word) && digit[at(word, skipAny(word, i+1, "v"))]
		if !isEscape && !isVersion && (i < len(word)-1 || word[i] == '!') {
			return true
		}
	}
	return false
}
