package redact

import "bytes"

// A line is one line of an indented document.
type line struct {
	start  int
	text   int // where its indentation ends
	end    int // before its line break
	next   int // where the next line starts
	indent int // -1 past the end of the text
}

// lineAt reads the line that starts at i. A list's dash counts as indentation.
func lineAt(s []byte, i int) line {
	if i >= len(s) {
		return line{start: len(s), text: len(s), end: len(s), next: len(s), indent: -1}
	}
	margin := skipGutter(s, i)
	l := line{start: i, text: skipAny(s, blank.skip(s, margin), "- ")}
	l.indent = l.text - margin
	if s[i] == '+' || hasAt(s, i, "-  ") {
		l.indent++ // as the diff's unchanged lines are
	}
	l.next = indexFrom(s, l.text, '\n') + 1
	l.end = max(l.text, lineBreak.skipBack(s, l.next-1))
	return l
}

// lineBefore reads the line that ends just before i.
func lineBefore(s []byte, i int) line { return lineAt(s, bytes.LastIndexByte(s[:i-1], '\n')+1) }

// member splits a line of YAML or of indented JSON. The key is empty if it has none.
func (l line) member(s []byte) (key []byte, valueStart int) {
	start := skipAny(s, l.text, `"`, "'")
	end := pathName.skip(s, start)
	colon := skipAny(s, end, `"`, "'")
	if at(s, colon) != ':' {
		return nil, l.text
	}
	return s[start:end], min(l.end, blank.skip(s, colon+1))
}

// lineOf reads the line that i is in. Of a long one it reads only the end.
func lineOf(s []byte, i int) line { return lineAt(s, lineStart(s, i, maxLine)) }

const maxLine = 256
