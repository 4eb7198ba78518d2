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
	if !mayLeadToValue(s, n, next) {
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
	sc.valueAfter(n, next)
	if len(sc.spans) == found && n.invitesSearch(s) && n.end >= sc.readTo.value {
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

// mayLeadToValue turns away the commonest use of a credential's word, which is in a sentence.
func mayLeadToValue(s []byte, n name, next int) bool {
	wordEnd := lower.skip(upTo(s, next+5), next)
	isShortWord := next > n.closed && wordEnd > next && at(s, wordEnd) == ' '
	return !isShortWord || linkWords.has(s[next:wordEnd])
}

// linkWords may stand between a name and its value.
const linkWords wordList = "is to was or for as set"

// valueAfter picks the syntax by what is at next, the first byte after the name and its spacing.
func (sc *scanner) valueAfter(n name, next int) {
	s := sc.text
	sc.pairedValue(n)
	switch c := at(s, next); {
	case c == ':' || c == '=' || hasAt(s, next+1, "=") && !alnum[c] && !quote[c] || hasAt(s, next, "<- "):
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
	return n.kind >= strongName || n.kind == cookieName || wordList("credentials creds").has(n.text(s))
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
	return value{name: n.text(s), kind: n.kind, start: start}
}

// assignedValue masks the value after the operator at i: name=value, name: value, name := value and the like.
func (sc *scanner) assignedValue(n name, i int) {
	s := sc.text
	if s[i] == ':' && isOtherColon(s, n, i) {
		return
	}
	if hasAt(s, n.start-2, "${") {
		sc.shellDefault(n, i)
		return
	}
	end := skipAny(s, i, "===", "!==", "!=", "== ", `=="`, "=='", "==`")
	if end > i {
		v := n.valueAt(s, skipSpacing(s, i+len(bytes.TrimRight(s[i:end], "\"'`"))))
		v.kind = min(v.kind, weakName)
		v.syntax = literalOnly
		sc.maskValue(v)
		return
	}
	end = skipAny(s, i, ":=", "=> ", "=>'", `=>"`, "?=", "+=", "<- ", ":** ", ":", "=")
	if end == i {
		return
	}
	if quote[s[end-1]] {
		end--
	}
	v := n.valueAt(s, skipType(s, skipSpacing(s, end)))
	v.syntax = syntaxOf(s, n, i, v.start)
	isSet := v.syntax == shellSyntax && (n.isVariable(s) || v.kind == passName && parameterStart[at(s, n.start-1)])
	if isSet && (v.kind == weakName || v.kind == passName) {
		v.kind = strongName
	}
	if endsLine(s, v.start) {
		v = v.onNextLine(s)
	}
	sc.maskValue(v)
}

// isOtherColon reports whether the colon at i, after a name, introduces no value.
func isOtherColon(s []byte, n name, i int) bool {
	isScope := at(s, i+1) == ':' || at(s, n.start-1) == ':' && !blank[at(s, i+1)] // Secret::new, or an ARN
	isPath := at(s, n.start-1) == '/' && blank[at(s, i+1)]                        // /etc/passwd: no such file
	isTestResult := string(n.text(s)) == "PASS" && hasFoldAt(s, i, ": test") || hasAt(s, n.start-4, "--- PASS")
	isTernary := i > n.closed && (hasAt(s, n.start-2, "? ") || hasAt(s, n.start-3, "? "))
	isCase := hasAt(s, n.start-len("case '"), "case ")
	return isScope || isCase || isPath && at(s, n.start-2) != '/' || isTestResult || isTernary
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
	case s[i] == ':' && at(s, i+1) != '=' && quote[s[n.closed-1]]:
		return memberSyntax
	case s[i] == ':' && at(s, i+1) != '=':
		return colonSyntax
	case isMember && codeOwners.has(owner):
		return codeSyntax
	case isTight:
		return shellSyntax
	case s[i] == ':', at(s, i+1) == '>', n.closed > n.end, declarations.has(wordBefore(s, n.start)):
		return codeSyntax
	}
	return spacedSyntax
}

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
	if start == line || isKey {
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
