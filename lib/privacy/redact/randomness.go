package redact

import "strings"

// commonAfter lists, for each letter, those that often follow it in the words of
// source code.
var commonAfter = [26]string{
	"bcdgiklmnprstuvwxy", "aceilorsuy", "acehiklmorstu", "adeilorsu", "abcdefgilmnopqrstvwxy", // a to e
	"aefilorsu", "aehilnorsu", "aeiort", "abcdefglmnoprstvxz", "aeosu", // f to j
	"eis", "adeilostuy", "abeimopsu", "acdefgiklnopstuv", "bcdfgiklmnoprstuvw", // k to o
	"aeiloprstuy", "u", "acdefgiklmnoprstuy", "acehiklmopstuy", "acdefhilmoprstuy", // p to t
	"abceilmnprst", "aei", "aeinor", "eipt", "npst", "e", // u to z
}

// pairEvidence says how much likelier b is to follow a in random base64 than in
// a long identifier, in half bits.
func pairEvidence(a, b byte) int {
	common := letter[a] && strings.IndexByte(commonAfter[toLower(a)-'a'], b) >= 0
	switch {
	case a == b && !common:
		return -1
	case lower[a] && lower[b] && common:
		return -5
	case upper[a] && lower[b] && common:
		return -2
	case letter[a] && lower[b]:
		return 6
	case lower[a] && upper[b]:
		return 3
	case lower[a] && digit[b], digit[a] && lower[b]:
		return 4
	case upper[a] && digit[b], digit[a] && upper[b]:
		return 2
	case upper[a]:
		return -1
	case digit[a]:
		return -4
	case !alnum[a] && !alnum[b]:
		return -5
	}
	return 0
}

// plainlyRandom is the evidence at which a part decides for the whole, however
// wordy the rest. A random token of minRandom bytes has about 55.
const plainlyRandom = 90

// looksRandom tells a generated token from an identifier, a slug or a path.
func looksRandom(s []byte) bool {
	hasLower, piece := lower.any(s), longestPiece(s)
	oneCase := !hasLower || !upper.any(s)
	if piece < 8 || oneCase && piece < 20 || !oneCase && isCamelCase(s) || isAlphabet(s) {
		return false
	}
	total, streak := 0, 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if oneCase {
			a, b = toLower(a), toLower(b)
		}
		evidence := pairEvidence(a, b)
		total += evidence
		if streak = max(0, streak+evidence); streak >= plainlyRandom && hasLower {
			return true
		}
	}
	// Abbreviations run together in one case score well too, but have few digits.
	return total > 0 && (!oneCase || digitBoundaries(s) >= 4)
}

// isCamelCase reports whether s is all letters, with no two capitals together.
func isCamelCase(s []byte) bool {
	for i, c := range s {
		if !letter[c] || upper[c] && upper[at(s, i+1)] {
			return false
		}
	}
	return true
}

// isAlphabet reports whether s mostly counts upward, as abcdef does.
func isAlphabet(s []byte) bool {
	steps := 0
	for i := 1; i < len(s); i++ {
		if s[i] == s[i-1]+1 {
			steps++
		}
	}
	return steps > len(s)*3/4
}

func digitBoundaries(s []byte) (n int) {
	for i := 1; i < len(s); i++ {
		if digit[s[i-1]] != digit[s[i]] {
			n++
		}
	}
	return n
}

func longestPiece(s []byte) (longest int) {
	for i := 0; i < len(s); i++ {
		end := alnum.skip(s, i)
		longest, i = max(longest, end-i), end
	}
	return longest
}
