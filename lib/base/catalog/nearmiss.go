package catalog

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// IsNearMiss reports whether a word is at most one slip of the hand from a name: a letter added,
// dropped, changed, or swapped with its neighbour. Letter case, _ and - don't count.
func IsNearMiss(word, name string) bool {
	a, b := bareLetters(word), bareLetters(name)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}

func bareLetters(word string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(word)), func(r rune) bool { return r == '_' || r == '-' })
}

// Nearest returns the name that a mistyped word most likely stands for. There must be at least one.
func Nearest(word string, names []string) string {
	const longest = 64 // bounds the time that a comparison takes
	distance := func(name string) int {
		if strings.HasPrefix(word, name) || strings.HasPrefix(name, word) {
			return 1
		}
		return levenshtein.ComputeDistance(word[:min(len(word), longest)], name[:min(len(name), longest)])
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
