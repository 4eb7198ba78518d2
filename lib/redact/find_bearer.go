package redact

var bearerByte = setOf(tokenBytes + ".~=%|")

// bearer proposes the token after a "Bearer" that ends at i.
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
	if end := fullStop.skipBack(s, sc.readTo.bearer); end-start >= 8 {
		sc.propose(candidate{form: bearerToken, rule: BearerToken, start: start, end: end})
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
