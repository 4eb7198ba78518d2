package redact

var (
	bearerByte = setOf(tokenBytes + ".~=%|")
	proseByte  = setOf(lowercase + "-/_")
)

// bearer masks the token after a "Bearer" that ends at i.
func (sc *scanner) bearer(i int) {
	s := sc.text
	if !hasFoldAt(s, i-len("bearer"), "bearer") {
		return
	}
	start := skipSpacing(s, i)
	if hasAt(s, i, "%20") {
		start += len("%20")
	}
	if start == i || start < sc.bearerEnd {
		return
	}
	if mark := backslash.skip(s, start); quote[at(s, mark)] {
		start = mark + 1
	}
	sc.bearerEnd = bearerTokenEnd(s, start)
	word := s[start:fullStop.skipBack(s, sc.bearerEnd)]
	// "Bearer authentication" is prose.
	if len(word) >= 20 || len(word) >= 8 && !proseByte.all(word[1:]) {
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
