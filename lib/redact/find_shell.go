package redact

// A word is a piece of the text: an argument with the quotes that it was written in, a cell, or a JSON string.
type word struct{ start, end int }

// maxWords bounds how many of a command's words are read.
const maxWords = 128

// readCommand appends the words of the command that starts at i, and returns where it ends. The command is a shell's,
// or a list of strings if the first is followed by a quote and a comma.
func readCommand(words []word, s []byte, i int) (_ []word, end int) {
	programEnd := pathName.skip(upTo(s, i+maxName), i)
	if mark, ok := quoteAt(s, programEnd); ok && at(s, mark+1) == ',' {
		return readArgv(append(words, word{i, programEnd}), s, mark+1)
	}
	if isListItem(s, programEnd) {
		return readYAMLList(append(words, word{i, programEnd}), s, programEnd)
	}
	if at(s, programEnd) == '"' && blank[at(s, programEnd+1)] { // the end of a quoted path
		words = append(words, word{i, programEnd})
		i = blank.skip(s, programEnd+1)
	}
	for len(words) < maxWords && !endsCommand(s, i) {
		end = shellWordEnd(s, i)
		if end == i {
			break
		}
		words = append(words, word{i, end})
		i = skipShellSpacing(s, end)
	}
	return words, i
}

// endsCommand reports whether an operator or a comment is at i, where a word could start.
func endsCommand(s []byte, i int) bool {
	return i >= len(s) || s[i] == '|' || s[i] == ';' || hasAt(s, i, "&&") || hasAt(s, i, "# ")
}

// skipShellSpacing skips blanks and continued lines.
func skipShellSpacing(s []byte, i int) int {
	for {
		i = skipSpacing(s, i)
		continued := skipAny(s, i, "\\\n", "\\\r\n", `\\\n`, "`\n", "`\r\n", "^\n", "^\r\n")
		if continued == i {
			return i
		}
		i = skipGutter(s, continued)
	}
}

var (
	shellSpecial = setOf(" \t\r\n\"'`\\;|&")
	beforeQuote  = setOf("=:$%/")
	// shellShields are how a single quote is written inside single quotes.
	shellShields = []string{`'"'"'`, `'\''`, `'\\''`}
)

// shellWordEnd returns the end of the word at start. People paste passwords unquoted, so an operator ends the word only
// before a space.
func shellWordEnd(s []byte, start int) int {
	for i := shellSpecial.find(s, start); i < len(s); i = shellSpecial.find(s, i+1) {
		mark, isQuote := quoteAt(s, i)
		shieldEnd := skipAny(s, i, shellShields...)
		switch {
		case shieldEnd > i:
			i = shieldEnd - 1
		case isQuote && opensQuote(s, start, i, mark):
			i = quotedEnd(s, mark, mark-i) - 1
		case isQuote && !alnum[at(s, mark+1)]:
			return i // it closes a string that the command is in
		case isQuote:
			i = mark
		case whitespace[s[i]], skipLineBreak(s, i) > i, hasAt(s, i, "\\\n"), hasAt(s, i, "&&"):
			return i
		case s[i] == '\\':
			i++
		case i+1 == len(s) || whitespace[s[i+1]]:
			return i
		}
		if i >= len(s) {
			break
		}
	}
	return len(s)
}

// opensQuote reports whether the quote at s[i:mark+1] starts a quoted part of the word at start.
func opensQuote(s []byte, start, i, mark int) bool {
	if s[mark] == '`' {
		return false
	}
	afterShortFlag := i == start+2 && s[start] == '-'
	return i == start || (afterShortFlag || beforeQuote[s[i-1]]) && !closesString(s, mark+1)
}

// text returns the word without its quotes.
func (w word) text(s []byte) []byte {
	start, end := unquote(s, w.start, w.end)
	return s[start:end]
}
