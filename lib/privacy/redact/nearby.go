package redact

import "unicode"

// This file is the last resort for a name that no syntax joins to a value, as in a sentence. It goes by looks.

const (
	// maxNearby is how far from a credential's name a word may start, and still be taken for its value.
	maxNearby = 72
	// minHexSecret is the length from which hex in a sentence about a secret is taken for that secret.
	minHexSecret = 32
)

// nearbyValue masks the words on the name's line that can hardly be anything but a password. If there are none, the
// password may stand alone on the next line.
//
//	I reset the password to … today        getByLabel("Password").fill("…")        Credentials: admin / …
func (sc *scanner) nearbyValue(n name) {
	s := upTo(sc.text, n.end+maxNearby+maxJudged)
	found := len(sc.spans)
	near := before(s, n.start, maxNearby)
	first := n.start - len(near) + lineBreak.findBack(near, len(near))
	last := lineEnd(upTo(s, n.end+maxNearby), n.end)
	if passwordByte[at(s, first-1)] {
		first = passwordByte.skip(s, first)
	}
	for start := passwordByte.find(s, first); start < last; {
		w := word{start + escapeTail(s, start), passwordByte.skip(s, start)}
		start = passwordByte.find(s, w.end)
		if w.end-w.start >= minChosen && (w.end < n.start || w.start > n.end) {
			sc.nearbyWord(n, w)
		}
	}
	if len(sc.spans) == found && n.kind != hintName && n.kind != cookieName {
		sc.valueBelow(n)
	}
}

var (
	passwordByte = setOf(alphanumeric + "!@#$%^&*+?-_")
	emphasis     = setOf("*")
	beforeWord   = setOf(" \t\n\"'`*(:|>\x00")
	afterWord    = setOf(" \t\r\n\"'`*),;|<\\\x00")
)

func (sc *scanner) nearbyWord(n name, w word) {
	s := sc.text
	if at(s, w.end) == ';' && indexFrom(s[:w.end], w.start, '&') < w.end {
		return // it ends in an HTML entity, and is read again decoded
	}
	if hasAt(s, w.start, "**") {
		w = word{emphasis.skip(s, w.start), emphasis.skipBack(s, w.end)}
	}
	if w.end-w.start < minChosen || !standsAlone(s, w) {
		return
	}
	text := s[w.start:w.end]
	isAfter := w.start > n.end && n.kind != hintName
	isHex := isAfter && n.kind >= strongName && n.closed == n.end && len(text) >= minHexSecret && hexDigit.all(text) &&
		!descriptors.hasWordOf(s[n.end:w.start])
	isPassword := isAfter && isSetOff(s, w) && looksChosen(text) || n.kind != cookieName && looksLikeNothingElse(text)
	if (isHex || isPassword) && !isNamedAsPublic(s, w.start) {
		sc.add(w.start, w.end, CredentialAssignment)
	}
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

// valueBelow masks a word that has the next line to itself, as the answer to a prompt or the output of a command does.
func (sc *scanner) valueBelow(n name) {
	s := upTo(sc.text, n.end+2*maxNearby+maxJudged)
	end := lineEnd(upTo(s, n.end+maxNearby), n.end)
	if end > n.closed && s[end-1] != ':' || end == n.closed && !isPrinted(s, n) {
		return
	}
	l := lineAt(s, indexFrom(s, end, '\n')+1)
	for l.indent >= 0 && (l.text == l.end || hasAt(s, l.text, "```")) {
		l = lineAt(s, l.next)
	}
	text := s[l.text:l.end]
	if looksLikeNothingElse(text) || len(text) >= minHexSecret && hexDigit.all(text) && n.kind >= strongName {
		sc.add(l.text, l.end, CredentialAssignment)
	}
}

// isPrinted reports whether a name that ends its line is the variable or the file that a command prints.
func isPrinted(s []byte, n name) bool {
	return at(s, n.start-1) == '$' || at(s, n.start-1) == '/' || equalFold(wordBefore(s, n.start), "printenv")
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
	if !upper.any(word) && !hasSymbol && !isWordsAndNumber(word) || isExample(word) {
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
		len(word) >= 10 && evidence(word) > len(word)/2 && !dash.any(word)
}

// isWordsAndNumber reports whether a word is many small letters and then a number: correcthorse42.
func isWordsAndNumber(word []byte) bool {
	number := lower.skip(word, 0)
	return number >= 10 && digit.all(word[number:])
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
