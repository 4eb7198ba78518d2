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
	start := blank.skip(s, i)
	if hasAt(s, i, "%20") {
		start += len("%20")
	}
	if start == i || start < sc.bearerEnd {
		return
	}
	if quote[at(s, start)] {
		start++
	}
	sc.bearerEnd = bearerByte.skip(s, start)
	word := s[start:fullStop.skipBack(s, sc.bearerEnd)]
	// "Bearer authentication" is prose.
	if len(word) >= 20 || len(word) >= 8 && !proseByte.all(word[1:]) {
		sc.add(start, start+len(word), BearerToken)
	}
}
