package redact

import "bytes"

// These functions find their way around flat text. It may be a piece of JSON or source code, so a line break or a
// quote may be written as an escape.

// at returns s[i], or 0 outside s.
func at(s []byte, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// upTo cuts s off at end, to bound a search.
func upTo(s []byte, end int) []byte { return s[:min(end, len(s))] }

// before returns the n bytes before i, or as many as there are.
func before(s []byte, i, n int) []byte { return s[max(0, i-n):i] }

// indexFrom returns the first position from i on that holds c, or len(s).
func indexFrom(s []byte, i int, c byte) int {
	n := bytes.IndexByte(s[i:], c)
	if n < 0 {
		return len(s)
	}
	return i + n
}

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

func toLower(c byte) byte {
	if upper[c] {
		return c + 'a' - 'A'
	}
	return c
}

// skipAny returns the position after the first of texts that is at s[i:], or i.
func skipAny(s []byte, i int, texts ...string) int {
	for _, text := range texts {
		if at(s, i) == text[0] && hasAt(s, i, text) {
			return i + len(text)
		}
	}
	return i
}

// skipSpacing skips blanks, escaped tabs included.
func skipSpacing(s []byte, i int) int {
	i = blank.skip(s, i)
	for hasAt(s, i, `\t`) {
		i = blank.skip(s, i+2)
	}
	return i
}

// skipLineBreak returns the position after the line break at i, or i if there is none.
func skipLineBreak(s []byte, i int) int { return skipAny(s, i, "\n", "\r\n", `\n`, `\r\n`) }

// endsLine reports whether only blanks lie between i and the end of its line.
func endsLine(s []byte, i int) bool {
	i = blank.skip(s, i)
	return i >= len(s) || skipLineBreak(s, i) > i
}

// lineStart returns where the line that i is in starts, but looks back no further than limit.
func lineStart(s []byte, i, limit int) int {
	near := before(s, i, limit)
	return i - len(near) + lineBreak.findBack(near, len(near))
}

// lineEnd returns the position of the next line break.
func lineEnd(s []byte, i int) int {
	start := i
	for i < len(s) && !lineBreak[s[i]] && !hasAt(s, i, `\n`) {
		i++
	}
	return max(start, backslash.skipBack(s, i))
}

var escapeLetter = setOf("nrtbf/")

// escapeTail returns how many bytes from s[i] on finish an escape that began before i: the n of \n, the 3D of %3D or
// the 31m of a colour code. They look like the start of the word that follows, but aren't part of it.
func escapeTail(s []byte, i int) int {
	switch at(s, i-1) {
	case '\\':
		if escapeLetter[at(s, i)] {
			return 1
		}
		if _, ok := hexEscapeAt(s, i, "u", 4); ok {
			return 5
		}
		if _, ok := hexEscapeAt(s, i, "x", 2); ok {
			return 3
		}
	case '%':
		if _, ok := hexEscapeAt(s, i, "", 2); ok {
			return 2
		}
	case '[', ';':
		if end := digit.skip(upTo(s, i+3), i); end > i && at(s, end) == 'm' {
			return end + 1 - i
		}
	}
	return 0
}

// startsWord reports whether no letter or digit comes before s[i], other than those of an escape.
func startsWord(s []byte, i int) bool {
	if !alnum[at(s, i-1)] {
		return true
	}
	for tail := 1; tail <= 5; tail++ {
		if escapeTail(s, i-tail) == tail {
			return true
		}
	}
	return false
}

// wordBefore returns the identifier that ends at i or at the blanks before it.
func wordBefore(s []byte, i int) []byte {
	near := before(s, i, maxName)
	end := blank.skipBack(near, len(near))
	start := identifier.skipBack(near, end)
	return near[min(end, start+escapeTail(near, start)):end]
}
