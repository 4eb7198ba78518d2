package redact

const (
	lowercase    = "abcdefghijklmnopqrstuvwxyz"
	uppercase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	numerals     = "0123456789"
	alphanumeric = lowercase + uppercase + numerals
	tokenBytes   = alphanumeric + "+/-_" // both alphabets of base64
	printable    = alphanumeric + "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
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
	lineBreak  = setOf("\r\n")
	fullStop   = setOf(".")
	dash       = setOf("-")
	slashes    = setOf(`/\`)
	upperAlnum = setOf(uppercase + numerals)
	quote      = setOf("\"'`")
	backslash  = setOf(`\`)
)

// A byteSet says which bytes are its members.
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

// findBack returns the position after the last member before i, or 0.
func (set *byteSet) findBack(s []byte, i int) int {
	for i > 0 && !set[s[i-1]] {
		i--
	}
	return i
}

func (set *byteSet) all(s []byte) bool { return set.skip(s, 0) == len(s) }
func (set *byteSet) any(s []byte) bool { return set.find(s, 0) < len(s) }
