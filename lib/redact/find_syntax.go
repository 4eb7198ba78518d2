package redact

import (
	"bytes"
	"strings"
)

// This file tells what kind of text a name and its operator are in.

// A syntax is the kind of text that a value is in. It decides what an unquoted word is.
type syntax uint8

const (
	unknownSyntax  syntax = iota
	shellSyntax           // name=value
	argumentSyntax        // --name value
	colonSyntax           // name: value
	memberSyntax          // "name": value
	spacedSyntax          // name = value
	codeSyntax            // self.name = value
	proseSyntax           // the name is value
	literalOnly           // only a quoted value counts
)

const (
	// codeOwners and declarations show that an assignment is code, where a bare word is a variable.
	codeOwners   wordList = "self this cls exports module window"
	declarations wordList = "const let var val final mut string return type my readonly"
)

// syntaxOf tells what kind of text an assignment is in, from its operator at i and the start of its value.
func syntaxOf(s []byte, n name, i, valueStart int) syntax {
	isTight := n.closed == i && !blank[at(s, valueStart-1)]
	isColon := s[i] == ':' && at(s, i+1) != '='
	object, _, isMember := bytes.Cut(n.text(s), []byte("."))
	isSubscript := quote[at(s, n.end)] && at(s, n.end+1) == ']'
	switch {
	case isSubscript, isTight && isInMinifiedCode(s, n, valueStart):
		return codeSyntax
	case isColon && quote[s[n.closed-1]]:
		return memberSyntax
	case isColon:
		return colonSyntax
	case isMember && codeOwners.has(object):
		return codeSyntax
	case isTight:
		return shellSyntax
	case s[i] == ':' && n.isVariable(s): // a Makefile's :=
		return spacedSyntax
	case s[i] == ':', at(s, i+1) == '>', declarations.has(wordBefore(s, n.start)):
		return codeSyntax
	}
	return spacedSyntax
}

var (
	codeSeparator = setOf("{,;([:}&|?")
	// minifiedJoints are what statements and lists leave side by side when the spaces between them are gone.
	minifiedJoints = strings.Fields("){ }) => && ); }, ]= !0 !1 || ), )} ]; `, ({ )? ])")
)

// isInMinifiedCode reports whether a name is a member or a variable in a line of minified JavaScript.
func isInMinifiedCode(s []byte, n name, valueStart int) bool {
	hasShortObject := s[n.start] == '.' || at(s, n.start+1) == '.'
	if n.closed > n.end || !codeSeparator[at(s, n.start-1)] && !hasShortObject {
		return false
	}
	shortEnd := letter.skip(upTo(s, valueStart+2), valueStart)
	isShortVariable := shortEnd > valueStart && trailing[at(s, shortEnd)] && (hasShortObject || s[n.end] == ':')
	return isShortVariable || isMinifiedAt(s, n.start)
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
