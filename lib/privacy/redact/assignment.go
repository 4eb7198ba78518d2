package redact

import "bytes"

// This file finds the value that belongs to a credential's name. Operators are here. The other syntaxes that join the
// two are in call.go, pair.go and spaced.go.

// A name is a credential's name in flat text.
type name struct {
	start, end int
	closed     int // the position after the quotes and brackets that close it
	kind       nameKind
}

var (
	nameByte = setOf(alphanumeric + "_-")
	pathName = setOf(alphanumeric + "_-.")
	// nameCloser may come between a name and its operator: env["name"] =, name[] = or **name**:
	nameCloser = setOf("\"'`\\[]*")
)

// namedValue masks the value of the name that has a credential's word at text[wordStart:wordEnd].
func (sc *scanner) namedValue(wordStart, wordEnd int) {
	s := sc.text
	if wordEnd <= sc.readTo.name {
		return
	}
	n := name{end: nameEnd(upTo(s, wordEnd+maxName), wordEnd)}
	sc.readTo.name = n.end
	n.closed = n.end
	for n.closed < n.end+maxQuoteEscapes && nameCloser[at(s, n.closed)] && !isLetterEscape(s, n.closed) {
		n.closed++
	}
	next := skipSpacing(s, n.closed)
	if commonWords.has(s[wordStart:wordEnd]) && !mayLeadToValue(s, n, next) {
		return
	}
	near := before(s, wordStart, maxName)
	n.start = wordStart - len(near) + pathName.skipBack(near, len(near))
	n.start = min(wordStart, n.start+escapeTail(s, n.start))
	n.kind = kindOfName(s, n.start, n.end)
	if n.kind == plainName {
		return
	}
	sc.manifest(n)
	found := len(sc.spans)
	if mayLeadToValue(s, n, next) {
		sc.valueAfter(n, next)
	}
	if len(sc.spans) > found || n.end < sc.readTo.value {
		return
	}
	if n.kind >= weakName {
		sc.tableColumn(n)
	}
	if n.invitesSearch(s) {
		sc.insertedValue(n)
		sc.nearbyValue(n)
	}
}

// nameEnd returns the end of the name that goes on at i. A dot ends it, unless a qualifier follows: secret.value.
func nameEnd(s []byte, i int) int {
	end := nameByte.skip(s, i)
	if at(s, end) != '.' {
		return end
	}
	if last := letter.skip(s, end+1); qualifiers.has(s[end+1 : last]) {
		return last
	}
	return end
}

func isLetterEscape(s []byte, i int) bool { return s[i] == '\\' && letter[at(s, i+1)] }

// commonWords are credentials' words that most often mean something else.
var commonWords = setOfWords("key keys token pass auth sig pat salt")

// mayLeadToValue turns away the commonest uses of a credential's word: in a sentence, and before a member.
func mayLeadToValue(s []byte, n name, next int) bool {
	if next == n.end && at(s, next) == '.' && letter[at(s, next+1)] {
		return fallbackEnd(s, next) > next
	}
	wordEnd := lower.skip(upTo(s, next+5), next)
	isShortWord := next > n.closed && wordEnd > next && at(s, wordEnd) == ' '
	return !isShortWord || linkWords.has(s[next:wordEnd])
}

// linkWords may stand between a name and its value.
var linkWords = setOfWords("is are to was or for as set with")

// valueAfter picks the syntax by what is at next, the first byte after the name and its spacing.
func (sc *scanner) valueAfter(n name, next int) {
	s := sc.text
	sc.pairedValue(n)
	switch c := at(s, next); {
	case c == ':' || c == '=' || hasAt(s, next+1, "=") && !alnum[c] && !quote[c] || skipAny(s, next, "<- ", "||=", "??=") > next:
		sc.assignedValue(n, next)
	case c == ',':
		sc.nextArgument(n, next+1)
	case c == '(' && next == n.end:
		sc.calledWith(n, next+1)
	case n.isTag(s):
		sc.elementText(n, next)
	case c == ')' || fallbackEnd(s, next) > next:
		sc.fallback(n, skipAny(s, next, ")"))
	case next > n.closed || n.closed == n.end && at(s, n.start) == '-':
		sc.spacedValue(n, next)
	}
}

func (n name) text(s []byte) []byte { return s[n.start:n.end] }

// invitesSearch reports whether a value is worth looking for when no syntax gives the name one.
func (n name) invitesSearch(s []byte) bool {
	switch n.kind {
	case hintName:
		return !quote[at(s, n.end)] // as a member of an object, it names the user
	case passName:
		return !equalFold(n.text(s), "pass") || hasAt(s, n.end, " is ")
	case weakName:
		return hasFoldAt(s, n.end-len("auth"), "auth")
	}
	return n.kind >= cookieName
}

// isTag reports whether the name opens an XML element, perhaps after a namespace.
func (n name) isTag(s []byte) bool {
	start := n.start
	if at(s, start-1) == ':' {
		start -= 1 + len(wordBefore(s, start-1))
	}
	return at(s, start-1) == '<'
}

// isVariable reports whether the name is written like the environment variable GITHUB_TOKEN.
func (n name) isVariable(s []byte) bool {
	return variableByte.all(n.text(s)) && bytes.IndexByte(n.text(s), '_') > 0
}

// parameterStart comes before a name in a connection string or a query.
var parameterStart = setOf(";&?")

func (n name) valueAt(s []byte, start int) value {
	return value{name: n.text(s), kind: n.kind, start: start, isIndented: hasAt(s, n.start-4, "    ")}
}

// assignedValue masks the value after the operator at i: name=value, name: value, name := value and the like.
func (sc *scanner) assignedValue(n name, i int) {
	s := sc.text
	if s[i] == ':' && isOtherColon(s, n, i) {
		return
	}
	if hasAt(s, n.start-2, "${") && i == n.end {
		sc.shellDefault(n, i)
		return
	}
	end := skipAny(s, i, "===", "!==", "!=", "== ", `=="`, "=='", "==`")
	if end > i {
		v := n.valueAt(s, skipSpacing(s, i+len(bytes.TrimRight(s[i:end], "\"'`"))))
		v.kind = v.unsureKind()
		v.syntax = literalOnly
		sc.maskValue(v)
		return
	}
	end = skipAny(s, i, ":=", "=> ", "=>'", `=>"`, "?=", "+=", "||=", "??=", "<- ", ":** ", ":", "=")
	if end == i {
		return
	}
	if quote[s[end-1]] {
		end--
	}
	v := n.valueAt(s, skipType(s, skipSpacing(s, end)))
	v.syntax = syntaxOf(s, n, i, v.start)
	if string(n.text(s)) == "PASS" && s[i] == ':' && isTestResult(s, n, v.start) {
		return
	}
	isSet := v.syntax == shellSyntax && (n.isVariable(s) || v.kind == passName && parameterStart[at(s, n.start-1)])
	if isSet && v.kind >= weakName && v.kind <= passName {
		v.kind = strongName
	}
	if continued := skipAny(s, v.start, "\\\n", "\\\r\n"); continued > v.start && v.start == end {
		v.start = skipGutter(s, continued)
	}
	if opened := skipAny(s, v.start, "("); endsLine(s, opened) {
		v.start = blank.skip(s, opened)
		v = v.onNextLine(s)
	}
	sc.maskValue(v)
}

// docTags come before a parameter's name in a comment: ":param password: …".
var docTags = setOfWords("param type ivar cvar arg keyword rtype")

// isOtherColon reports whether the colon at i, after a name, introduces no value.
func isOtherColon(s []byte, n name, i int) bool {
	isScope := at(s, i+1) == ':' || at(s, n.start-1) == ':' && !blank[at(s, i+1)]     // Secret::new, or an ARN
	isPath := at(s, n.start-1) == '/' && at(s, n.start-2) != '/' && blank[at(s, i+1)] // /etc/passwd: no such file
	isTernary := i > n.closed && (hasAt(s, n.start-2, "? ") || hasAt(s, n.start-3, "? ")) ||
		n.closed > n.end && at(s, n.start-2) == '?'
	isSlice := at(s, i-1) == '['
	isNextToken := i > n.closed && (at(s, i+1) == '\'' || n.closed > n.end && letter[at(s, i+1)]) // psql's or Vue's
	return isScope || isPath || isTernary || isSlice || isNextToken || hasAt(s, n.start-len("case '"), "case ") || n.isDocumented(s)
}

// isTestResult reports whether a PASS: is followed by the name of a test.
func isTestResult(s []byte, n name, value int) bool {
	near := upTo(s, value+maxJudged)
	text := near[value:whitespace.find(near, value)]
	return hasAt(s, n.start-4, "--- ") || hasFoldAt(text, 0, "test") || !digit.any(text) && readsAsWords(text)
}

// isDocumented reports whether the name follows one of the docTags.
func (n name) isDocumented(s []byte) bool {
	tag := wordBefore(s, n.start)
	mark := at(s, n.start-len(tag)-2)
	return (mark == '@' || mark == ':') && docTags.has(tag)
}

const (
	// codeOwners and declarations show that an assignment is code, where a bare word is a variable.
	codeOwners   wordList = "self this cls exports module window"
	declarations wordList = "const let var val final mut string return type my readonly"
)

// syntaxOf tells what kind of text an assignment is in, from its operator at i and the start of its value.
func syntaxOf(s []byte, n name, i, valueStart int) syntax {
	isTight := n.closed == i && !blank[at(s, valueStart-1)]
	owner, _, isMember := bytes.Cut(n.text(s), []byte("."))
	switch {
	case isTight && n.closed == n.end && isInMinifiedCode(s, n.start, valueStart):
		return codeSyntax
	case s[i] == ':' && at(s, i+1) != '=' && quote[s[n.closed-1]]:
		return memberSyntax
	case s[i] == ':' && at(s, i+1) != '=':
		return colonSyntax
	case isMember && codeOwners.has(owner):
		return codeSyntax
	case isTight:
		return shellSyntax
	case hasAt(s, i, ":=") && n.isVariable(s): // a Makefile
		return spacedSyntax
	case s[i] == ':', at(s, i+1) == '>', n.closed > n.end, declarations.has(wordBefore(s, n.start)):
		return codeSyntax
	}
	return spacedSyntax
}

// minifiedJoints are what statements and lists leave side by side when the spaces between them are gone.
var minifiedJoints = []string{"){", "})", "=>", "&&", ");", "},", "]=", "!0", "!1", "||", "),", ")}", "];", "`,", "({"}

// isInMinifiedCode reports whether the name at i is a member or a variable in a line of minified JavaScript.
func isInMinifiedCode(s []byte, i, value int) bool {
	if !codeSeparator[at(s, i-1)] {
		return false
	}
	if end := letter.skip(upTo(s, value+2), value); end > value && trailing[at(s, end)] && s[i-1] != '&' && s[i-1] != '?' {
		return true // the value is a variable of one or two letters
	}
	start := i - min(i, maxName) + lineBreak.findBack(before(s, i, maxName), min(i, maxName))
	near := s[start:lineEnd(upTo(s, i+maxName), i)]
	joints := 0
	for k := range near {
		if skipAny(near, k, minifiedJoints...) > k {
			joints++
		}
	}
	return joints >= 2 && bytes.Count(near, []byte(" ")) <= joints
}

var codeSeparator = setOf("{,;([:}&|?")

var typeByte = setOf(alphanumeric + "_.&'[]<>|?* ")

// skipType skips the "string = " of password: string = "…".
func skipType(s []byte, i int) int {
	end := typeByte.skip(upTo(s, i+32), i)
	if end > i && !quote[s[i]] && hasAt(s, end-1, " = ") && isQuoteAt(s, end+2) {
		return end + len("= ")
	}
	return i
}

// onNextLine moves a value that its line doesn't hold to the next, if that is indented. Formatters put a long one
// there.
func (v value) onNextLine(s []byte) value {
	line := skipGutter(s, skipLineBreak(s, v.start))
	start := skipSpacing(s, line)
	isKey := at(s, whitespace.find(upTo(s, start+maxJudged), start)-1) == ':'
	if start == line || isKey || hasAt(s, start, "```") {
		return value{}
	}
	v.start = start
	if !isQuoteAt(s, start) {
		v.kind = min(v.kind, weakName) // it is more often a statement
	}
	return v
}

// shellDefault masks the default of ${NAME:-default}, whose operator is at i.
func (sc *scanner) shellDefault(n name, i int) {
	s := upTo(sc.text, i+maxJudged)
	start := skipAny(s, i, ":-", ":=", ":?", ":+", ":", "=")
	end := indexFrom(s, start, '}')
	if start > i && end < len(s) && s[start-1] != '?' && s[start-1] != '+' && !blank[s[start]] {
		sc.maskLiteral(n.valueAt(s, start), end)
	}
}
