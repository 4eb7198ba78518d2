package redact

const (
	cookieAttributes wordList = "path domain expires max-age samesite priority"
	sessionParts     wordList = "sess token auth jwt csrf xsrf remember secret key"
)

var (
	cookieEnd     = setOf("; \t\r\n\"'`\\,")
	cookieListEnd = setOf("; \t\r\n\"'`\\=")
)

// cookieHeader proposes the secret values in the list of cookies that v is.
func (sc *scanner) cookieHeader(v value) {
	start := v.start
	if mark, ok := quoteAt(sc.text, start); ok {
		start = mark + 1
	} else if v.syntax == literalOnly {
		return
	}
	end := eachSecretCookie(sc.text, start, func(start, end int) {
		sc.propose(candidate{form: argument, rule: CredentialAssignment, start: start, end: end})
	})
	if end > start {
		sc.readTo.value = end
	}
}

func hasSecretCookie(text []byte) (found bool) {
	eachSecretCookie(text, 0, func(int, int) { found = true })
	return found
}

// eachSecretCookie reads the list of name=value at i, calls found with each value that may open a session, and returns
// the list's end.
func eachSecretCookie(s []byte, i int, found func(start, end int)) int {
	for end := i; ; {
		equals := pathName.skip(upTo(s, i+maxName), i)
		if equals == i || at(s, equals) != '=' || at(s, equals+1) == '=' {
			return end
		}
		start := equals + 1
		if mark, ok := quoteAt(s, start); ok && alnum[at(s, mark+1)] {
			start = mark + 1
		}
		end = cookieEnd.find(s, start)
		if isSecretCookie(s[i:equals], upTo(s, min(end, start+maxJudged))[start:]) {
			found(start, end)
		}
		if mark, ok := quoteAt(s, end); ok && start > equals+1 {
			end = mark + 1
		}
		if at(s, end) == ',' && alnum[at(s, end+1)] { // a value that is a list
			end = cookieListEnd.find(s, end)
		}
		if at(s, end) != ';' {
			return end
		}
		i = blank.skip(s, end+1)
	}
}

func isSecretCookie(name, text []byte) bool {
	if cookieAttributes.has(name) {
		return false
	}
	isSession := sessionParts.hasPartOf(name) || hasFoldAt(name, len(name)-len("sid"), "sid")
	return looksSecret(text) || len(text) >= 6 && isSession
}
