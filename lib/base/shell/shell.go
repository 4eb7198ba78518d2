// Package shell keeps text from rows and paths harmless in a terminal, and in a command that a message suggests.
package shell

import (
	"strings"
	"unicode"
)

// Quote spells a name from a row or a path as one word of a suggested shell command.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:@%+,=-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// IsUnsafe reports whether a character can command a terminal, or change the order in which text reads.
func IsUnsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
