package redact

import "bytes"

// This file judges a text by its looks. literal.go and bareword.go add what its surroundings say.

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
	if len(word) < 8 || !letter.any(word) || isPlaceholder(word) || isLocation(word) || isRoute(word) {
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

// isLocation reports whether a word is a path or a URL.
func isLocation(word []byte) bool {
	if upper[word[0]] && at(word, 1) == ':' && slashes[at(word, 2)] {
		word = word[2:] // a drive
	}
	isPath := pathStart[word[0]] && slashes.any(word) && locationByte.all(word) && !looksRandom(word)
	isNamespace := skipAny(word, 0, "urn:", "com.", "org.") > 0
	return isPath || isNamespace || isFileInDirectory(word) || bytes.Contains(word, []byte("://"))
}

// isRoute reports whether a word is three or more small words with slashes between them: users/v2/list.
func isRoute(word []byte) bool {
	return bytes.Count(word, []byte("/")) >= 2 && locationByte.all(word) && !upper.any(word) &&
		digitBoundaries(word) <= 2 && evidence(word) < -len(word)/2
}

const fileExtensions wordList = "ts tsx js jsx mjs py go rs rb java md json yaml yml toml txt sh png svg jpg " +
	"html css pem key env"

// isFileInDirectory reports whether a word is a relative path to a common kind of file. A line or a query may follow.
func isFileInDirectory(word []byte) bool {
	path := word[:locationByte.skip(word, 0)]
	return slashes.any(path) && fullStop.any(path) && fileExtensions.has(path[fullStop.findBack(path, len(path)):])
}

// looksGenerated reports whether a text is hex, a UUID or random, and long enough to be a key.
func looksGenerated(text []byte) bool {
	text = bytes.TrimPrefix(upTo(text, maxJudged), []byte("0x"))
	if len(text) < 16 || !generated.all(text) || isLocation(text) || isAlphabet(text) {
		return false
	}
	prefix, _, isComposite := bytes.Cut(text, []byte(":"))
	if isComposite && (isTagWord(prefix) || isCamelCase(prefix)) && readsAsWords(prefix) {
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
