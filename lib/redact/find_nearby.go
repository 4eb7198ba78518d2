package redact

import "unicode"

// This file is the last resort for a name that no syntax joins to a value, as in a sentence. It goes by looks.

const (
	// maxNearby is how far from a credential's name a word may start, and still be taken for its value.
	maxNearby = 72
	// minHexSecret is the length from which hex in a sentence about a secret is taken for that secret.
	minHexSecret = 32
)

// nearbyValue proposes the words on the name's line that can hardly be anything but a password. If the line leads on to
// the next ones, as a prompt or a heading does, those count too.
//
//	I reset the password to … today        getByLabel("Password").fill("…")        Credentials: admin / …
func (sc *scanner) nearbyValue(n name) {
	s := upTo(sc.text, n.end+2*maxNearby+maxJudged)
	first := lineStart(s, n.start, maxNearby)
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
			sc.proposeNearby(n, w, w.start > endOfLine)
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
	emphasis   = setOf("*")
	beforeWord = setOf(" \t\n\"'`*(:|>{\x00")
	afterWord  = setOf(" \t\r\n\"'`*),;|}<\\\x00")
)

// proposeNearby proposes a word near a name, if it is a secret by its looks and its place.
func (sc *scanner) proposeNearby(n name, w word, isBelow bool) {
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
	if isNearbySecret(s, n, w, isBelow) {
		sc.propose(candidate{form: nearbyWord, rule: CredentialAssignment, start: w.start, end: w.end})
	}
}

// isNearbySecret asks less of a word's looks the more its place says.
func isNearbySecret(s []byte, n name, w word, isBelow bool) bool {
	text := s[w.start:w.end]
	if n.kind != cookieName && isPlainlyPassword(text) {
		return true
	}
	if w.start < n.end || n.kind < loginName && n.kind != cookieName {
		return false
	}
	if isBelow {
		hasLineToItself := !letter.any(s[lineStart(s, w.start, maxName):w.start]) && endsLine(s, w.end)
		return hasLineToItself && isHexOfSecret(s, n, w)
	}
	return isSetOff(s, w) && looksChosen(text) || isHexOfSecret(s, n, w)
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
	isArgument := previous == '(' && identifier[at(s, w.start-2)]
	if isArgument || hasAt(s, w.start-2, "::") {
		return false
	}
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
