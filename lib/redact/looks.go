package redact

import "bytes"

// This file judges a text by its looks. The less a name says, the more a finder asks of its value's looks.

// maxJudged bounds how much of a value is read to judge it.
const maxJudged = 128

// covers reports whether a text under a name of this kind is a secret, by its looks alone.
func (k nameKind) covers(text []byte) bool {
	switch k {
	case plainName:
		return false
	case keyName:
		return looksGenerated(text) || isSeedPhrase(text)
	case hintName:
		return looksGenerated(text) && indexFrom(text, 0, '=') >= len(text)-2
	case keyVariable:
		isLong := len(text) >= 16 && looksSecret(text) && generated.all(upTo(text, maxJudged))
		return looksGenerated(text) || isLong && digitBoundaries(upTo(text, maxJudged)) >= 4
	case cookieName:
		return looksSecret(text) || hasSecretCookie(text)
	case weakName:
		return looksSecret(text)
	case loginName:
		return looksSecret(text) || isShortPassword(text)
	case passName:
		return looksSecret(text) || isMoreThanAWord(upTo(text, maxJudged))
	}
	return len(text) > 0
}

var (
	pathStart    = setOf(`/\~.`)
	locationByte = setOf(alphanumeric + "/\\~._-*${}")
	bracket      = setOf("([{<")
	hexOrDash    = setOf(numerals + "abcdefABCDEF-")
	generated    = setOf(tokenBytes + "=.%~:")
)

// looksSecret tells a likely secret from a word, a number, a sentence or a path.
func looksSecret(text []byte) bool {
	text = upTo(text, maxJudged)
	word := text[:whitespace.find(text, 0)]
	if len(word) < 8 || !letter.any(word) || isLocation(word) {
		return false
	}
	if bracket.any(word) {
		return digit.any(word) && passwordSym.any(word) && !readsAsWords(word)
	}
	if !digit.any(word) {
		return len(word) >= 12 && generated.all(word) && !readsAsWords(word)
	}
	return !hasOnlyTechnicalNumbers(word)
}

// isLocation reports whether a word is a path, a URL or the like.
func isLocation(word []byte) bool {
	isOnDrive := upper[word[0]] && hasAt(word, 1, `:\`)
	isPath := pathStart[word[0]] && slashes.any(word) && locationByte.all(word) && !looksRandom(word)
	isNamespace := skipAny(word, 0, "urn:", "com.", "org.") > 0
	isRoute := bytes.Count(word, []byte("/")) >= 2 && !upper.any(word) && evidence(word) < -len(word)/2
	return isOnDrive || isPath || isNamespace || isRoute || bytes.Contains(word, []byte("://"))
}

// looksGenerated reports whether a text is hex, a UUID or random, and long enough to be a key.
func looksGenerated(text []byte) bool {
	text = bytes.TrimPrefix(upTo(text, maxJudged), []byte("0x"))
	if len(text) < 16 || !generated.all(text) || isLocation(text) || isAlphabet(text) {
		return false
	}
	prefix, _, isComposite := bytes.Cut(text, []byte(":"))
	if isComposite && isTagWord(prefix) && readsAsWords(prefix) {
		return false // a store's key: user:<id>
	}
	body := text[tagLength(text):]
	if len(body) < 12 || len(text)-len(body) > maxTag {
		return false
	}
	if hexOrDash.all(body) {
		return len(body) >= minHexKey && digitBoundaries(body) >= 4
	}
	isVaried := alnum.skip(body, 0) >= 7 && digitBoundaries(body) >= 8 &&
		(longestPiece(body) >= minHexKey || evidence(body) > 0)
	return isVaried && !slashes.any(text) || longestPiece(body) >= 8 && evidence(body) > len(body)/2
}

// minHexKey is the least length of a key in hex. Shorter hex is an id.
const minHexKey = 20

// tagLength returns how much of a text is the short words that start a key, with their joiners: acme_live_.
func tagLength(text []byte) (length int) {
	for {
		end := alnum.skip(text, length)
		if !isTagWord(text[length:end]) || !tagJoiner[at(text, end)] {
			return length
		}
		length = end + 1
	}
}

// isTagWord reports whether a piece is a short word in one case, with at most a small number in it: live, v1, na2.
func isTagWord(piece []byte) bool {
	if len(piece) == 0 || len(piece) > 12 || len(piece) >= 4 && hexDigit.all(piece) || digit[piece[0]] {
		return false
	}
	isOneCase := !lower.any(piece) || !upper.any(piece)
	return isOneCase && (letter.all(piece) || len(piece) <= 6 && digitBoundaries(piece) <= 2)
}

var tagJoiner = setOf("_-.")

// seedWords is how many words the shortest seed phrase of a wallet has.
const seedWords = 12

// isSeedPhrase reports whether a text starts with seedWords small words, of three to eight letters each.
func isSeedPhrase(text []byte) bool {
	i := 0
	for range seedWords {
		end := lower.skip(upTo(text, i+9), i)
		if end-i < 3 || end-i > 8 {
			return false
		}
		i = skipAny(text, end, " ")
	}
	return true
}
