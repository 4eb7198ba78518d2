package redact

import "bytes"

// This file reads a credential's name in flat text, and hands it to the finder for what joins it to a value: an
// assignment, a call, a pair, a space, a table, or nothing but being nearby.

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

// valueOfName proposes the value of the name that has a credential's word at text[wordStart:wordEnd].
func (sc *scanner) valueOfName(wordStart, wordEnd int) {
	s := sc.text
	if wordEnd <= sc.readTo.name {
		return
	}
	n := name{end: nameEnd(upTo(s, wordEnd+maxName), wordEnd)}
	sc.readTo.name = n.end
	n.closed = closersEnd(s, n.end)
	next := skipSpacing(s, n.closed)
	mayHaveValue := mayLeadToValue(s, n, next)
	if !mayHaveValue && commonWords.has(s[wordStart:wordEnd]) {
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
	if mayHaveValue {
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

// closersEnd returns the end of the nameCloser bytes at i. The backslash of \n is none.
func closersEnd(s []byte, i int) int {
	limit := i + maxQuoteEscapes
	for i < limit && nameCloser[at(s, i)] && (s[i] != '\\' || !letter[at(s, i+1)]) {
		i++
	}
	return i
}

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
	c := at(s, next)
	switch {
	case startsOperator(s, next):
		sc.assignedValue(n, next)
	case c == ',':
		sc.nextArgument(n, next+1)
	case c == '(' && next == n.end:
		sc.calledWith(n, next+1)
	case n.isTag(s):
		sc.elementText(n, next)
	case c == ')' || hasAt(s, next, "})") || fallbackEnd(s, next) > next:
		sc.fallback(n, skipAny(s, next, ")", "})")) // getByRole('textbox', {name: 'Password'}).fill('…')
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

// isSetting knows --name, ;name, and the dotted names of properties, which have no blank before them unless they are
// long or follow Helm's --set.
func (n name) isSetting(s []byte) bool {
	dots := bytes.Count(n.text(s), []byte("."))
	isProperty := dots > 1 || dots == 1 && (!blank[at(s, n.start-1)] || hasAt(s, n.start-len("set "), "set "))
	return s[n.start] == '-' || parameterStart[at(s, n.start-1)] || isProperty
}

func (n name) isVariable(s []byte) bool { return isVariableName(n.text(s)) }

// isVariableName reports whether a text is written like the environment variable GITHUB_TOKEN.
func isVariableName(text []byte) bool {
	return variableByte.all(text) && bytes.IndexByte(text, '_') > 0
}

// literalAt is valueAt for a place where only a quoted value counts.
func (n name) literalAt(s []byte, start int) value {
	v := n.valueAt(s, start)
	v.syntax = literalOnly
	return v
}

func (n name) valueAt(s []byte, start int) value {
	v := value{owner: owner{name: n.text(s), kind: n.kind}, start: start}
	v.beforeName = s[lineStart(s, n.start, maxName):n.start]
	v.afterName = s[n.end:]
	return v
}
