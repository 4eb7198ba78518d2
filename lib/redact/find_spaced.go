package redact

import "bytes"

// This file finds the values that only a space joins to their name: in flags, settings, SQL and sentences.

// setters are the words after which "NAME value" gives a variable or a setting its value.
var setters = setOfWords("env arg set setx m setenv define export x gx ux xg g lx")

// spacedValue proposes a value that only spacing parts from its name. It is at i.
func (sc *scanner) spacedValue(n name, i int) {
	s := sc.text
	v := n.valueAt(s, i)
	v.syntax = argumentSyntax
	isFlag := s[n.start] == '-' && at(s, n.end) != '`'
	switch {
	case skipAny(s, i, "--value", "-Value") > i:
		v.start = skipAny(s, skipAny(s, i, "--value", "-Value"), "=", " ")
	case isFlag && endsLine(s, i): // a YAML list of arguments
		item := skipSpacing(s, skipGutter(s, skipLineBreak(s, i)))
		if !hasAt(s, item, "- ") {
			return
		}
		v.start = item + len("- ")
	case !isFlag && (!followsSetter(s, n) || hasFoldAt(s, i, "for ")):
		v = afterPlainSpace(s, n, v)
	case n.kind >= weakName && n.isVariable(s):
		v.kind = max(v.kind, strongName)
	}
	if at(s, v.start) != '-' {
		sc.proposeValue(v)
	}
}

// followsSetter reports whether the name follows a word that sets it, or is the password of a netrc entry.
func followsSetter(s []byte, n name) bool {
	if at(s, n.end) == '`' {
		return false // Markdown
	}
	if hasAt(s, n.start, "set-") || hasAt(s, n.start, "reset-") {
		return true // a subcommand
	}
	near := before(s, n.start, 2*maxName)
	end := argumentOpener.skipBack(near, len(near))
	if string(n.text(s)) == "password" {
		userStart := whitespace.findBack(near, whitespace.skipBack(near, end))
		if previous := wordBefore(near, userStart); string(previous) == "login" || string(previous) == "machine" {
			return true
		}
	}
	if bytes.Contains(near, []byte("config ")) && wordList("_authtoken add-authtoken _password _auth").has(n.text(s)) {
		return true // npm and ngrok
	}
	previous := wordBefore(near, end)
	if equalFold(previous, "global") || equalFold(previous, "local") {
		return bytes.HasSuffix(near[:blank.skipBack(near, end)-len(previous)], []byte("--"))
	}
	return setters.has(previous)
}

// afterPlainSpace judges a name and a value that may be SQL, a line of a config file, a table's row or a sentence.
func afterPlainSpace(s []byte, n name, v value) value {
	v.syntax = proseSyntax
	linkEnd := letter.skip(upTo(s, v.start+8), v.start)
	link := s[v.start:linkEnd]
	switch {
	case isQuoteAt(s, skipAny(s, v.start, "N", "E")) && isSQL(s, n):
		v.syntax = literalOnly
		return v
	case equalFold(link, "for"): // SET PASSWORD FOR user = '…', or "the password for root is …"
		user := whitespace.find(upTo(s, linkEnd+maxName), linkEnd+1)
		v.start = blank.skip(s, skipAny(s, user, " = PASSWORD(", " = ", " is ", " "))
	case linkWords.has(link):
		v.start = blank.skip(s, skipAny(s, linkEnd, ":", " now ", " set to ", " to "))
	case hasAt(s, v.start, "| ") && n.closed > n.end && s[n.end] != '`':
		return value{} // a union of types
	case hasAt(s, v.start, "| "), hasAt(s, v.start, "0 "): // a table, or a router's "not encrypted"
		v.start = blank.skip(s, v.start+1)
	case skipType(s, v.start) > v.start: // var password string = "…"
		v.start = skipType(s, v.start)
		v.syntax = literalOnly
		return v
	}
	switch {
	case v.kind < passName && string(n.text(s)) != "AUTH", equalFold(n.text(s), "pass"):
		v.kind = keyName
	case isConfigLine(s, n, v.start):
		v.kind = min(v.kind, passName)
	case isQuoteAt(s, v.start) && s[v.start] != '`', equalFold(link, "is") && hasFoldAt(s, n.end-4, "word"):
		v.kind = min(v.kind, passName)
	default:
		v.kind = v.unsureKind()
	}
	return v
}

// isConfigLine reports whether the value at i is the last word of its line, and the name is no word of a sentence: it
// starts the line, or follows grep's number or a path. Declarations in code are aligned, or end in a type.
func isConfigLine(s []byte, n name, i int) bool {
	near := upTo(s, i+maxJudged)
	end := whitespace.find(near, i)
	isOneWord := i == n.end+1 && alnum[at(s, i)] && endsLine(s, end)
	if !isOneWord || typeNames.hasPartOf(s[i:end]) {
		return false
	}
	margin := s[lineStart(s, n.start, maxName):n.start]
	return !letter.any(margin) || hasAt(s, n.start-1, ":") || hasAt(s, n.start-1, "/")
}

const sqlWords wordList = "with encrypted unencrypted login user role superuser createdb"

// isSQL reports whether the name is SQL's keyword PASSWORD.
func isSQL(s []byte, n name) bool {
	if !equalFold(n.text(s), "password") && string(n.text(s)) != "SECRET" {
		return false
	}
	return upper.all(n.text(s)) || sqlWords.hasWordOf(before(s, n.start, 24))
}

// identifiedBy proposes the password of SQL's IDENTIFIED [WITH plugin] BY '…'. The first word ends at i.
func (sc *scanner) identifiedBy(i int) {
	s := sc.text
	v := value{owner: owner{kind: strongName, syntax: argumentSyntax}}
	isCapitals := upper[s[i-1]]
	if hasFoldAt(s, i, " with ") {
		i = blank.find(upTo(s, i+maxName), i+len(" with "))
	}
	if !hasFoldAt(s, i, " by ") {
		return
	}
	v.start = skipAny(s, i+len(" by "), "PASSWORD ")
	isString := isQuoteAt(s, v.start) && s[v.start] != '`'
	isStatement := grantWords.hasWordOf(before(s, i, 96)) && (isString || endsStatement(s, v.start))
	if isCapitals && !hasAt(s, v.start, "id-") || isStatement { // ASN.1 has the words too
		sc.proposeValue(v)
	}
}

const grantWords wordList = "create alter grant"

func endsStatement(s []byte, i int) bool {
	near := upTo(s, i+maxJudged)
	word := near[i:whitespace.find(near, i)]
	return bytes.HasSuffix(word, []byte(";")) || looksSecret(word)
}
