package redact

import "bytes"

// This file finds the values of XML elements, and of pairs in which the name is itself a value.

var tagEnd = setOf("<>\n")

// elementText proposes the text of the XML element whose opening tag goes on at i.
func (sc *scanner) elementText(n name, i int) {
	s := upTo(sc.text, i+maxElement)
	i = tagEnd.find(s, i)
	if at(s, i) != '>' || quote[at(s, i+1)] && quote[at(s, n.start-2)] { // or else it is a placeholder in quotes
		return
	}
	start := whitespace.skip(s, i+1)
	closing := "</"
	if hasAt(s, start, "<![CDATA[") {
		start += len("<![CDATA[")
		closing = "]]>"
	}
	end := indexFrom(s, start, closing[0])
	// Without its closing tag, <password> is a placeholder.
	if hasAt(s, end, closing) {
		sc.proposeLiteral(n.valueAt(s, start), max(start, whitespace.skipBack(s, end)))
	}
}

const (
	maxElement = 1024
	// maxPairGap bounds how far the value of a pair may be from its name.
	maxPairGap = 240
)

var (
	pairNameWords  = setOfWords("name key variable parameterkey header")
	pairValueWords = setOfWords("value default parametervalue")
)

var pairOpener = setOf(" \t\"'\\=:>")

// pairedValue proposes the value of a pair in which the name is itself a value:
//
//	name: DB_PASSWORD        <add key="password" value="…"/>      variable "password" { default = "…" }
//	value: …                 <key>password</key><string>…         --name DB_PASSWORD --value …
func (sc *scanner) pairedValue(n name) {
	s := upTo(sc.text, n.end+maxPairGap)
	near := before(s, n.start, maxName)
	label := pairOpener.skipBack(near, len(near))
	switch {
	case at(s, n.closed) == ':' && endsLine(s, n.closed+1):
		sc.nestedValue(n)
	case label < len(near) && pairNameWords.has(wordBefore(near, label)):
		sc.valueOfLabel(n)
	}
}

// valueOfLabel proposes the value that goes with name: NAME. It is an element's text, or else comes later or earlier.
func (sc *scanner) valueOfLabel(n name) {
	isElement := sc.namedElement(n)
	if isElement {
		return
	}
	comesLater := sc.laterValue(n)
	if !comesLater {
		sc.earlierValue(n)
	}
}

// nestedValue proposes the value or default among the lines of YAML that are indented below a name.
func (sc *scanner) nestedValue(n name) {
	s := upTo(sc.text, n.end+maxPairGap)
	parent := lineOf(s, n.start)
	for l := lineAt(s, parent.next); l.indent > parent.indent; l = lineAt(s, l.next) {
		sc.valueOnLine(n, l)
	}
}

// earlierValue proposes the value that is on the line before its name, in the same item of a YAML list.
func (sc *scanner) earlierValue(n name) {
	s := upTo(sc.text, n.end)
	l := lineOf(s, n.start)
	if l.start == 0 || hasAt(s, l.text-2, "- ") {
		return
	}
	if previous := lineOf(s, lineBreak.skipBack(s, l.start)); previous.indent == l.indent {
		sc.valueOnLine(n, previous)
	}
}

func (sc *scanner) valueOnLine(n name, l line) {
	if key, start := l.member(sc.text); pairValueWords.has(key) && start < l.end {
		v := n.valueAt(sc.text, start)
		v.syntax = colonSyntax
		if equalFold(key, "default") {
			v.kind = min(v.kind, passName) // or else it is one of some choices
		}
		sc.proposeValue(v)
	}
}

// namedElement proposes the text of <tag name="NAME">, and reports whether it masked any.
func (sc *scanner) namedElement(n name) bool {
	s := upTo(sc.text, n.end+maxPairGap)
	end := tagEnd.find(s, n.closed)
	if at(s, end) != '>' || at(s, end-1) == '/' || bytes.Contains(s[n.closed:end], []byte("value")) {
		return false
	}
	found := len(sc.spans)
	sc.elementText(n, end)
	return len(sc.spans) > found
}

// laterValue proposes the value that follows a name, and reports whether the pair has one there.
func (sc *scanner) laterValue(n name) bool {
	s := upTo(sc.text, n.end+maxPairGap)
	for i := letter.find(s, n.end); i < len(s); {
		i += escapeTail(s, i)
		end := identifier.skip(s, i)
		word := s[i:end]
		switch {
		case hasAt(s, i-3, " - "), hasAt(s, i-3, "\n- "):
			return false // the next item
		case s[i-1] == '<' && (pairValueWords.has(word) || equalFold(word, "string")):
			sc.elementText(n, end)
			return true
		case pairValueWords.has(word) && introducesValue(s, i, end):
			v := n.valueAt(sc.text, skipSpacing(s, skipAny(s, blank.skip(s, nameCloser.skip(s, end)), ":", "=")))
			v.syntax = colonSyntax
			if isMinifiedAt(sc.text, v.start) {
				v.syntax = codeSyntax
			}
			sc.proposeValue(v)
			return true
		case pairNameWords.has(word) && introducesValue(s, i, end):
			return false
		}
		if hasAt(s, i-2, "${") {
			end = min(len(s), indexFrom(s, end, '}')+1)
		}
		i = letter.find(s, end)
		if pairEnd.any(s[end:i]) || hasAt(s, i-2, "\n\n") {
			return false
		}
	}
	return false
}

var pairEnd = setOf("}")

// introducesValue reports whether the word s[start:end] is a key or a flag, and not part of a sentence.
func introducesValue(s []byte, start, end int) bool {
	next := at(s, blank.skip(s, nameCloser.skip(s, end)))
	return next == ':' || next == '=' || s[start-1] == '-' && !alnum[at(s, start-2)]
}
