package redact

var bearerByte = setOf(tokenBytes + ".~=%|")

// bearer masks the token after a "Bearer" that ends at i.
func (sc *scanner) bearer(i int) {
	s := sc.text
	start := skipSpacing(s, i)
	if start == i || start < sc.readTo.bearer {
		return
	}
	if mark, ok := quoteAt(s, start); ok {
		start = mark + 1
		if closesString(s, start) {
			return
		}
	}
	sc.readTo.bearer = bearerTokenEnd(s, start)
	word := s[start:max(start, fullStop.skipBack(s, sc.readTo.bearer))]
	judged := upTo(word, maxJudged)
	// "Bearer authentication", "Bearer ACCESS_TOKEN" and `Bearer realm="x"` hold no token.
	isName := len(word) < 20 || isCamelCase(judged) && upper.any(judged) || credentialParts.hasPartOf(judged)
	isWords := isName && !digit.any(judged) && evidence(judged) < 0
	if len(word) >= 8 && !isWords && !isExample(judged) {
		sc.add(start, start+len(word), BearerToken)
	}
}

// bearerTokenEnd reads on through JSON's escaped slash and the colon of id:secret.
func bearerTokenEnd(s []byte, i int) int {
	for {
		i = bearerByte.skip(s, i)
		if !hasAt(s, i, `\/`) && (at(s, i) != ':' || !alnum[at(s, i+1)]) {
			return i
		}
		i++
	}
}
