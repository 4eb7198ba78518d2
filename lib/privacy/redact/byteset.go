package redact

const (
	lowercase    = "abcdefghijklmnopqrstuvwxyz"
	uppercase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	numerals     = "0123456789"
	alphanumeric = lowercase + uppercase + numerals
	tokenBytes   = alphanumeric + "+/-_" // both alphabets of base64
)

var (
	lower      = setOf(lowercase)
	upper      = setOf(uppercase)
	digit      = setOf(numerals)
	letter     = setOf(lowercase + uppercase)
	alnum      = setOf(alphanumeric)
	hexDigit   = setOf(numerals + "abcdefABCDEF")
	identifier = setOf(alphanumeric + "_")
	base64URL  = setOf(alphanumeric + "-_")
	base64Std  = setOf(alphanumeric + "+/=")
	dotted     = setOf(alphanumeric + "-_.")
	token      = setOf(tokenBytes)
	blank      = setOf(" \t")
	whitespace = setOf(" \t\r\n")
	quote      = setOf("\"'`")
	backslash  = setOf(`\`)
)

type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// skip returns the first position from i on that holds no member.
func (set *byteSet) skip(s []byte, i int) int {
	for i < len(s) && set[s[i]] {
		i++
	}
	return i
}

// skipBack returns the start of the members that end at i.
func (set *byteSet) skipBack(s []byte, i int) int {
	for i > 0 && set[s[i-1]] {
		i--
	}
	return i
}

// find returns the first position from i on that holds a member, or len(s).
func (set *byteSet) find(s []byte, i int) int {
	for i < len(s) && !set[s[i]] {
		i++
	}
	return i
}

func (set *byteSet) all(s []byte) bool { return set.skip(s, 0) == len(s) }
func (set *byteSet) any(s []byte) bool { return set.find(s, 0) < len(s) }

// at returns s[i], or 0 outside s.
func at(s []byte, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// upTo cuts s off at end, to bound a search.
func upTo(s []byte, end int) []byte { return s[:min(end, len(s))] }

// hasAt reports whether text is at s[i:].
func hasAt(s []byte, i int, text string) bool {
	return i >= 0 && i+len(text) <= len(s) && string(s[i:i+len(text)]) == text
}

// hasFoldAt is hasAt for any ASCII case of a lower-case text.
func hasFoldAt(s []byte, i int, text string) bool {
	if i < 0 || i+len(text) > len(s) {
		return false
	}
	for k := range len(text) {
		if toLower(s[i+k]) != text[k] {
			return false
		}
	}
	return true
}

func equalFold(s []byte, text string) bool { return len(s) == len(text) && hasFoldAt(s, 0, text) }

// A wordSet holds lower-case words, and matches them in any ASCII case.
type wordSet struct {
	words []string
	// initials turns most other words away at once, by length and first byte.
	initials [32]uint32
}

func wordsOf(words ...string) *wordSet {
	set := &wordSet{words: words}
	for _, word := range words {
		set.initials[len(word)%32] |= 1 << (word[0] % 32)
	}
	return set
}

func (set *wordSet) has(s []byte) bool {
	return len(s) > 0 && set.initials[len(s)%32]>>(s[0]%32)&1 != 0 && set.search(s)
}

func (set *wordSet) search(s []byte) bool {
	for _, word := range set.words {
		if equalFold(s, word) {
			return true
		}
	}
	return false
}

func toLower(c byte) byte {
	if upper[c] {
		return c + 'a' - 'A'
	}
	return c
}
