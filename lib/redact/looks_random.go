package redact

// commonAfter lists, for each letter, those that often follow it in the words of
// source code.
var commonAfter = [26]string{
	"bcdgiklmnprstuvwxy", "aceilorsuy", "acehiklmorstu", "adeilorsu", "abcdefgilmnopqrstvwxy", // a to e
	"aefilorsu", "aehilnorsu", "aeiort", "abcdefglmnoprstvxz", "aeosuw", // f to j
	"eis", "adeilostuy", "abeimopsu", "acdefgiklnopstuv", "bcdfgiklmnoprstuvw", // k to o
	"aeiloprstuy", "u", "acdefgiklmnoprstuy", "acehiklmopstuy", "acdefhilmoprstuy", // p to t
	"abceilmnprst", "aei", "aeinor", "eipt", "npst", "e", // u to z
}

// pairEvidence says how much likelier b is to follow a in random base64 than in a long identifier, in half bits.
func pairEvidence(a, b byte) int { return int(pairTable[symbolOf[a]][symbolOf[b]]) }

// symbols are the bytes that pairTable tells apart. The first stands for all others.
const symbols = "." + alphanumeric

var symbolOf, pairTable = tabulatePairs()

func tabulatePairs() (symbolOf [256]uint8, table [len(symbols)][len(symbols)]int8) {
	for i, a := range []byte(symbols) {
		symbolOf[a] = uint8(i)
		for k, b := range []byte(symbols) {
			table[i][k] = classEvidence[classOf(a)][classOf(b)]
		}
		if i > 0 {
			table[i][i] = -1
		}
	}
	for i, followers := range commonAfter {
		for _, b := range []byte(followers) {
			table[symbolOf[lowercase[i]]][symbolOf[b]] = -5
			table[symbolOf[uppercase[i]]][symbolOf[b]] = -2
		}
	}
	return symbolOf, table
}

// classEvidence is the evidence of a pair that is not common in words, by the classOf each byte.
var classEvidence = [4][4]int8{
	// Before a small letter, a capital, a digit, and anything else:
	{6, 3, 4, 0},   // a small letter
	{6, -1, 2, -1}, // a capital
	{4, 2, -4, -4}, // a digit
	{0, 0, 0, -5},  // anything else
}

func classOf(c byte) int {
	switch {
	case lower[c]:
		return 0
	case upper[c]:
		return 1
	case digit[c]:
		return 2
	}
	return 3
}

// plainlyRandom is the evidence at which a part decides for the whole, however
// wordy the rest. A random token of minRandom bytes has about 55.
const plainlyRandom = 90

// leastRandom is the evidence that some part of nearly any key has.
const leastRandom = 10

// mayBeRandom turns away most paths and identifiers, at less cost than the rules that would do so later.
func mayBeRandom(s []byte) bool {
	piece := longestPiece(s)
	if piece < 7 {
		return false
	}
	streak, best := 0, 0
	for i := 1; i < len(s); i++ {
		streak = max(0, streak+pairEvidence(s[i-1], s[i]))
		best = max(best, streak)
	}
	return best >= leastRandom || digitBoundaries(s) >= 4 || piece >= minRun && (digit.any(s) || !lower.any(s))
}

// looksRandom tells a generated token from an identifier, a slug or a path.
func looksRandom(s []byte) bool {
	hasLower := lower.any(s)
	piece := longestPiece(s)
	oneCase := !hasLower || !upper.any(s)
	if piece < 8 || oneCase && piece < 20 || isAlphabet(s) {
		return false
	}
	total, streak := 0, 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if oneCase {
			a, b = toLower(a), toLower(b)
		}
		pair := pairEvidence(a, b)
		total += pair
		streak = max(0, streak+pair)
		if streak >= plainlyRandom && hasLower {
			return true
		}
	}
	// Abbreviations run together in one case score well too, but have few digits.
	return total > 0 && (!oneCase || digitBoundaries(s) >= 4)
}

// isAlphabet reports whether s mostly counts upward, as abcdef does, or has no byte twice, though a random text of its
// length would.
func isAlphabet(s []byte) bool {
	var seen byteSet
	steps, hasRepeat := 0, false
	for i, c := range s {
		if c == at(s, i-1)+1 {
			steps++
		}
		hasRepeat = hasRepeat || seen[c]
		seen[c] = true
	}
	return steps > len(s)*3/4 || !hasRepeat && len(s) >= 38
}

// digitBoundaries counts the places where a digit meets something else.
func digitBoundaries(s []byte) (n int) {
	for i := 1; i < len(s); i++ {
		if digit[s[i-1]] != digit[s[i]] {
			n++
		}
	}
	return n
}

// longestPiece returns the length of the longest run of letters and digits.
func longestPiece(s []byte) (longest int) {
	for i := 0; i < len(s); i++ {
		end := alnum.skip(s, i)
		longest = max(longest, end-i)
		i = end
	}
	return longest
}

// evidence adds up the pairEvidence of a text's letters and digits. Capitals alone are read as lower case.
func evidence(s []byte) (total int) {
	fold := !lower.any(s)
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if fold {
			a, b = toLower(a), toLower(b)
		}
		if alnum[a] && alnum[b] {
			total += pairEvidence(a, b)
		}
	}
	return total
}

// abbreviation is the evidence that a short word without vowels gives, such as cfg.
const abbreviation = 12

// readsAsWords reports whether a text's letters could be those of identifiers or of prose.
func readsAsWords(s []byte) bool { return evidence(s) <= abbreviation-len(s)/2 }

// technicalNumbers are the numbers that identifiers have: utf8, base64, sha256.
const technicalNumbers wordList = "utf8 utf16 base32 base58 base64 b64 sha1 sha256 sha384 sha512 md5 aes128 aes256 " +
	"oauth1 oauth2 s3 ec2 v1 v2 v3 v4 x509 pkcs1 pkcs8 pkcs12 int8 int16 int32 int64 uint8 uint16 uint32 uint64 " +
	"hs256 rs256 es256 ed25519 x25519 http2 auth0 pbkdf2 argon2 u8 u16 u32 u64 i32 i64 float64 ipv4 ipv6 " +
	"auth2 web3 e2 k8 i18 l10 bip32 bip39 secp256 win32 x64 x86 amd64 arm64 oidc2 saml2 iso8601 crc32 " +
	"aes192 rsa2048 rsa4096 chacha20 salsa20 xsalsa20 poly1305"

// numberedStandards are technical whatever number follows them.
const numberedStandards wordList = "rfc iso ieee pep pkcs latin ecma fips sha"

// hasOnlyTechnicalNumbers reports whether each number in a text ends one of the technicalNumbers.
func hasOnlyTechnicalNumbers(s []byte) bool {
	for i := digit.find(s, 0); i < len(s); {
		end := digit.skip(s, i)
		_, start := lastWord(s, i)
		isKnown := technicalNumbers.has(s[start:end]) || technicalNumbers.has(s[letter.skipBack(s, i):end])
		if !isKnown && !numberedStandards.has(s[start:i]) {
			return false
		}
		i = digit.find(s, end)
	}
	return readsAsWords(s)
}

// hasLongNumber reports whether a word ends in a number as passwords do (Summer.Rain24), or has one inside it.
func hasLongNumber(s []byte) bool {
	for i := digit.find(s, 0); i < len(s); {
		end := digit.skip(s, i)
		if letter[at(s, i-1)] && (end-i > 1 || lower[at(s, end)]) || end-i > 3 || at(s, i-1) == '.' {
			return !hasOnlyTechnicalNumbers(s)
		}
		i = digit.find(s, end)
	}
	return false
}

func isWordsOnly(text []byte) bool { return readsAsWords(text) && !hasLongNumber(text) }

func withoutDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return '_'
	}
	return r
}
