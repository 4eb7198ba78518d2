package redact

// maxNearby is how far after a credential's name a word is taken for its value by its looks.
const maxNearby = 56

// nearbyValue is the last resort for a name that no syntax joins to a value. It masks a word soon after it on its line
// that looks much like a secret, and is either quoted or the last after a colon or a slash:
//
//	getByLabel("Password").fill("…")        Secret Access Key [None]: …        Credentials: admin / …
func (sc *scanner) nearbyValue(n name) {
	s := upTo(sc.text, n.end+maxNearby+maxJudged)
	limit := lineEnd(upTo(s, n.end+maxNearby), n.end)
	for start := n.closed + 1; start < limit; start++ {
		opener := s[start-1]
		isQuoted := opener == '"' || opener == '\''
		if !isQuoted && !hasAt(s, start-2, ": ") && !hasAt(s, start-3, " / ") {
			continue
		}
		end := nearbyStop.find(s, start)
		closing, isClosed := quoteAt(s, end)
		isWhole := isQuoted && isClosed && s[closing] == opener || !isQuoted && endsLine(sc.text, end)
		if isWhole && looksChosen(s[start:end]) {
			sc.add(start, end, CredentialAssignment)
			return
		}
	}
}

var (
	nearbyStop = setOf(" \t\r\n\"'`\\")
	chosenByte = setOf(alphanumeric + "!@#$%^&*+?-_")
)

// looksChosen reports whether a word looks more like a password or a key than like anything else.
func looksChosen(word []byte) bool {
	if !looksSecret(word) || !chosenByte.all(word) || isExample(word) || isUUIDAt(word, 0) {
		return false
	}
	isMixed := lower.any(word) && upper.any(word)
	return looksGenerated(word) || isMixed && (hasLongNumber(word) || evidence(word) > len(word))
}
