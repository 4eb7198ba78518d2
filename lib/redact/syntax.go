package redact

import (
	"bytes"
	"strings"
)

// This file tells what kind of text a name and its operator are in.

// A syntax is the kind of text that a value is in. It decides what an unquoted word is.
type syntax uint8

const (
	shellSyntax    syntax = iota // name=value
	argumentSyntax               // --name value
	colonSyntax                  // name: value
	memberSyntax                 // "name": value
	spacedSyntax                 // name = value
	codeSyntax                   // self.name = value
	proseSyntax                  // the name is value
	literalOnly                  // only a quoted value counts
)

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
	case isTight && n.closed == n.end && isInMinifiedCode(s, n, valueStart), n.isSubscriptOrOption(s):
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

// isInSentence reports whether a name is written as in prose, in bold, in backticks or as two words, and its unquoted
// value is not all that follows it.
func isInSentence(s []byte, n name, valueStart int) bool {
	isMarkedUp := at(s, n.end) == '`' || hasAt(s, n.end, "**") || hasAt(s, n.end, ":**")
	isTwoWords := at(s, n.start-1) == ' ' && wordList("key token").has(n.text(s))
	if !isMarkedUp && !isTwoWords || isQuoteAt(s, valueStart) {
		return false
	}
	near := upTo(s, valueStart+maxJudged)
	return !isLastOnLine(near[whitespace.find(near, valueStart):])
}

// isSubscriptOrOption knows headers["name"], and JSDoc's {string} [name=default].
func (n name) isSubscriptOrOption(s []byte) bool {
	return quote[at(s, n.end)] && at(s, n.end+1) == ']' || hasAt(s, n.start-3, "} [")
}

// conditions come before a variable that a colon may follow.
const conditions wordList = "case if elif not"

// isOtherColon reports whether the colon at i, after a name, introduces no value.
func isOtherColon(s []byte, n name, i int) bool {
	isScope := at(s, i+1) == ':' // Secret::new
	isResource := at(s, n.start-1) == ':' && bytes.Contains(before(s, n.start, maxJudged), []byte("arn:"))
	isSlice := s[i-1] == '['
	isPort := hasAt(s, n.start-3, "://") && digit[at(s, i+1)]
	isCondition := hasAt(s, n.start-len("case '"), "case ") || hasAt(s, n.start-len(`case"`), `case"`) ||
		conditions.has(wordBefore(s, n.start))
	return isScope || isResource || isSlice || isPort || isCondition || isTernary(s, n, i) || startsNextToken(s, n, i) ||
		n.isDocumented(s) || isTestResult(s, n, i)
}

// endsPathOrScope knows "/etc/passwd: no such file" and "read:secret:all", after which a value must look the part.
func endsPathOrScope(s []byte, n name, colon int) bool {
	if blank[at(s, colon+1)] {
		return at(s, n.start-1) == '/' && at(s, n.start-2) != '/'
	}
	return at(s, n.start-1) == ':'
}

// isTernary knows a ? password : b, and a?"password":b.
func isTernary(s []byte, n name, colon int) bool {
	if colon > n.closed {
		return hasAt(s, n.start-2, "? ") || hasAt(s, n.start-3, "? ")
	}
	return n.closed > n.end && at(s, n.start-2) == '?'
}

// startsNextToken knows psql's PASSWORD :'variable', and Vue's v-model="password" :type.
func startsNextToken(s []byte, n name, colon int) bool {
	next := at(s, colon+1)
	return colon > n.closed && (next == '\'' && isSQL(s, n) || letter[next] && n.closed > n.end)
}

// docTags come before a parameter's name in a comment: ":param password: …".
const docTags wordList = "param type ivar cvar arg keyword rtype"

func (n name) isDocumented(s []byte) bool {
	tag := wordBefore(s, n.start)
	mark := at(s, n.start-len(tag)-2)
	return (mark == '@' || mark == ':') && docTags.has(tag)
}

// isTestResult reports whether the name is PASS, and the name of a test follows its colon.
func isTestResult(s []byte, n name, colon int) bool {
	if string(n.text(s)) != "PASS" {
		return false
	}
	near := upTo(s, colon+maxJudged)
	start := blank.skip(near, colon+1)
	test := near[start:whitespace.find(near, start)]
	isMarked := skipAny(s, n.start-len("--- "), "--- ", "✅ ", "✓ ") == n.start // each is four bytes long
	return isMarked || hasFoldAt(test, 0, "test") || !digit.any(test) && readsAsWords(test)
}

var (
	codeSeparator = setOf("{,;([:}&|?")
	// minifiedJoints are what statements and lists leave side by side when the spaces between them are gone.
	minifiedJoints = strings.Fields("){ }) => && ); }, ]= !0 !1 || ), )} ]; `, ({ )? ])")
)

// isInMinifiedCode reports whether a name is a member or a variable in a line of minified JavaScript.
func isInMinifiedCode(s []byte, n name, valueStart int) bool {
	separator := at(s, n.start-1)
	hasShortOwner := s[n.start] == '.' || at(s, n.start+1) == '.'
	if !codeSeparator[separator] && !hasShortOwner {
		return false
	}
	if separator != '&' && separator != '?' && startsWithShortVariable(upTo(s, valueStart+maxName)[valueStart:]) {
		return true
	}
	return isMinifiedAt(s, n.start)
}

// isMinifiedAt reports whether the text around a position has several joints, and no more spaces than that.
func isMinifiedAt(s []byte, middle int) bool {
	near := s[lineStart(s, middle, maxName):lineEnd(upTo(s, middle+maxName), middle)]
	joints := 0
	for i := range near {
		if skipAny(near, i, minifiedJoints...) > i {
			joints++
		}
	}
	return joints >= 2 && bytes.Count(near, []byte(" ")) <= joints
}

var afterMinifiedName = setOf(":=(){}[].,;&|? ")

// startsWithShortVariable reports whether a text is one or two letters and then more code: e,options:t or n}return. A
// number will do too, if a member follows it.
func startsWithShortVariable(s []byte) bool {
	end := max(letter.skip(upTo(s, 2), 0), digit.skip(s, 0))
	next := max(trailing.skip(s, end), skipAny(s, end, "?"))
	nextEnd := nameLetter.skip(s, next)
	if end == 0 || next == end || !readsAsWords(s[next:nextEnd]) {
		return false
	}
	if digit[s[0]] {
		return at(s, nextEnd) == ':' || at(s, nextEnd) == '.'
	}
	return nextEnd == len(s) || afterMinifiedName[s[nextEnd]]
}

var nameLetter = setOf(lowercase + uppercase + "_")
