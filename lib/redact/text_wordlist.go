package redact

import (
	"bytes"
	"iter"
	"strings"
)

// A wordList is lower-case words with a space between each two. It matches them in any ASCII case. Being a constant,
// it costs nothing until it is used.
type wordList string

// maxListedWord is the length of the longest word that a list may hold.
const maxListedWord = 40

// has reports whether word is in the list.
func (list wordList) has(word []byte) bool {
	if len(word) > maxListedWord {
		return false
	}
	var buffer [maxListedWord]byte
	return list.hasExactly(appendLower(buffer[:0], word))
}

func appendLower(out, word []byte) []byte {
	for _, c := range word {
		out = append(out, toLower(c))
	}
	return out
}

// hasExactly is has for a list in which case matters.
func (list wordList) hasExactly(word []byte) bool {
	if len(word) == 0 || len(word) > maxListedWord || bytes.IndexByte(word, ' ') >= 0 {
		return false
	}
	text := string(word)
	for from := 0; ; {
		n := strings.Index(string(list[from:]), text)
		if n < 0 {
			return false
		}
		start := from + n
		end := start + len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
}

// hasWordOf reports whether any word of an identifier or a sentence is in the list.
func (list wordList) hasWordOf(s []byte) bool {
	for word := range wordsOf(s) {
		if list.has(word) {
			return true
		}
	}
	return false
}

// hasPartOf reports whether any word of the list is somewhere in s.
func (list wordList) hasPartOf(s []byte) bool {
	for word := range list.words() {
		for i := range s {
			if s[i]|0x20 == word[0]|0x20 && hasFoldAt(s, i, word) {
				return true
			}
		}
	}
	return false
}

func (list wordList) words() iter.Seq[string] { return strings.FieldsSeq(string(list)) }

// lastWord returns the last word before end, and where it starts. Words are letters, divided by anything else and by
// the capitals of camelCase.
func lastWord(s []byte, end int) (word []byte, start int) {
	end = letter.findBack(s, end)
	start = lower.skipBack(s, end)
	if start == end {
		start = upper.skipBack(s, end)
	} else if upper[at(s, start-1)] {
		start--
	}
	return s[start:end], start
}

// wordsOf yields the words of a text, from the last to the first.
func wordsOf(s []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		word, start := lastWord(s, len(s))
		for len(word) > 0 && yield(word) {
			word, start = lastWord(s, start)
		}
	}
}

// isCompound reports whether an identifier has several words.
func isCompound(word []byte) bool {
	_, lastWordStart := lastWord(word, len(word))
	return lastWordStart > 0
}

// A wordSet is a wordList that turns most other words away at once, for the lists that are tried most often.
type wordSet struct {
	wordList
	// outlines has a bit for the first byte of each word, filed under its length and last byte.
	outlines [128]uint32
}

func setOfWords(list wordList) *wordSet {
	set := &wordSet{wordList: list}
	for word := range list.words() {
		set.outlines[outline(len(word), word[len(word)-1])] |= 1 << (word[0] % 32)
	}
	return set
}

func outline(length int, last byte) int { return (length*32 + int(last%32) + length/4) % 128 }

// has is false for a nil set.
func (set *wordSet) has(word []byte) bool {
	n := len(word)
	return set != nil && n > 0 && set.outlines[outline(n, word[n-1])]>>(word[0]%32)&1 != 0 && set.wordList.has(word)
}
