package redact

const (
	// nameClosers may come between a name and its separator: env["name"] = or **name**:
	nameClosers = "\"'`\\]*"
	afterName   = nameClosers + " \t_" + numerals
)

var (
	nameCloser = setOf(nameClosers)
	operator   = setOf("=>")
	flagByte   = setOf(lowercase + "-_")
)

// assignment masks the value after the ':' or '=' at i, if a credential's name
// comes before it.
func (sc *scanner) assignment(i int) {
	s := sc.text
	closed := blank.skipBack(s, i)
	nameEnd := nameCloser.skipBack(s, closed)
	kind, nameStart := kindOfName(s[:nameEnd])
	if kind == plainName {
		return
	}
	if s[i] == ':' && (at(s, i+1) == ':' || at(s, nameStart-1) == '/') {
		return // Secret::new, or /etc/passwd: no such file
	}
	start := operator.skip(upTo(s, i+3), i+1)
	if hasAt(s, start, "** ") {
		start += len("**")
	}
	start = skipType(s, skipSpacing(s, start))
	if kind == weakName && s[i] == '=' && closed == i && isVariableEnding(s[:nameEnd], nameStart) {
		kind = strongName
	}
	if next, ok := continuationLine(s, start); ok {
		// An indented bare word is more often a statement or a nested key.
		if start = next; !quote[at(s, backslash.skip(s, start))] {
			kind = weakName
		}
		if isKey(s, start) {
			return
		}
	}
	v := value{start: start, kind: kind, inCode: closed < i || start > i+1}
	if quote[s[closed-1]] && s[i] == ':' {
		v.isMember = true
	} else if s[i] == '=' && at(s, i+1) == '=' || s[i] == ':' && at(s, i+1) == '=' {
		v.onlyQuoted = whitespace[at(s, start-1)]
	}
	sc.maskValue(v)
}

// isVariableEnding reports whether a name ends like the variable GITHUB_TOKEN.
func isVariableEnding(name []byte, lastWord int) bool {
	return at(name, lastWord-1) == '_' && upperAlnum.all(name[lastWord:])
}

// skipSpacing skips blanks, escaped tabs included.
func skipSpacing(s []byte, i int) int {
	for i = blank.skip(s, i); hasAt(s, i, `\t`); {
		i = blank.skip(s, i+2)
	}
	return i
}

// continuationLine returns where the text of the next line starts, if i ends a
// line and the next is indented. Formatters move a long value there.
func continuationLine(s []byte, i int) (next int, ok bool) {
	for _, lineBreak := range [...]string{"\n", "\r\n", `\n`, `\r\n`} {
		if hasAt(s, i, lineBreak) {
			next = skipSpacing(s, i+len(lineBreak))
			return next, next > i+len(lineBreak)
		}
	}
	return i, false
}

// isKey reports whether the word at i ends in a colon.
func isKey(s []byte, i int) bool {
	return at(s, whitespace.find(upTo(s, i+maxJudged), i)-1) == ':'
}

// skipType skips the "string = " of password: string = "...".
func skipType(s []byte, i int) int {
	end := letter.skip(upTo(s, i+16), i)
	if hasAt(s, end, " = ") && keywords.has(s[i:end]) {
		return end + len(" = ")
	}
	return i
}

// flag masks the value of a "--name value" whose name starts at i.
func (sc *scanner) flag(i int) {
	s := sc.text
	if s[i-1] != '-' {
		return
	}
	end := flagByte.skip(upTo(s, i+32), i)
	kind := kindOfKey(s[i:end])
	if at(s, end) != ' ' || at(s, end+1) == '-' || kind == plainName {
		return
	}
	// Prose mentions flags too: "the --password option".
	if word := s[end+1 : alnum.skip(upTo(s, end+maxJudged), end+1)]; !quote[at(s, end+1)] && !digit.any(word) {
		kind = weakName
	}
	sc.maskValue(value{start: end + 1, kind: kind})
}
