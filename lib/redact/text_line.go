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
	if hasDiffSign(s, i) {
		l.indent++ // as the diff's unchanged lines are
	}
	l.next = indexFrom(s, l.text, '\n') + 1
	l.end = l.text + len(bytes.TrimRight(s[l.text:l.next-1], "\r"))
	return l
}

var gutterPath = setOf(alphanumeric + "_./")

// skipGutter skips what a tool puts before a file's line: its number, grep's path and number, or a diff's sign.
func skipGutter(s []byte, i int) int {
	if hasDiffSign(s, i) {
		return i + 1
	}
	number := blank.skip(upTo(s, i+8), i)
	if path := gutterPath.skip(upTo(s, i+maxJudged), i); path > i && fullStop.any(s[i:path]) {
		number = skipAny(s, path, ":", "-")
	}
	end := digit.skip(upTo(s, number+8), number)
	if end == number {
		return i
	}
	if text := skipAny(s, end, "→", "\t", "| "); text > end {
		return text
	}
	if text := skipAny(s, end, ":", "-"); text > end && !digit[at(s, text)] { // and so no time or date
		return text
	}
	return i
}

// hasDiffSign tells the sign of a diff's line from the dash of a list or a flag.
func hasDiffSign(s []byte, i int) bool {
	return at(s, i) == '+' || hasAt(s, i, "-  ") || at(s, i) == '-' && letter[at(s, i+1)] && letter[at(s, i+2)]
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

// blockScalarStart returns where the lines start of the YAML block scalar whose | or > is at i.
func blockScalarStart(s []byte, i int) (line int, ok bool) {
	end := skipAny(s, skipAny(s, i, "|", ">"), "-", "+")
	line = skipAny(s, end, "\n", "\r\n")
	return line, (s[i] == '|' || s[i] == '>') && line > end
}

// indentedBlock returns the lines from i on that are indented as far as the first.
func indentedBlock(s []byte, i int) (start, end int) {
	first := lineAt(s, i)
	for l := first; l.indent >= max(first.indent, 1); l = lineAt(s, l.next) {
		end = l.end
	}
	return first.text, end
}
