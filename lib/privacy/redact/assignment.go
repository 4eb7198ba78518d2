package redact

import "bytes"

// This file finds the value that belongs to a credential's name, in each syntax that joins the two.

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
	n := name{end: nameByte.skip(upTo(s, wordEnd+maxName), wordEnd)}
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
	if len(sc.spans) == found && (n.kind >= strongName || n.kind == cookieName) && n.end >= sc.readTo.value {
		sc.insertedValue(n)
		sc.nearbyValue(n)
	}
}

func isLetterEscape(s []byte, i int) bool { return s[i] == '\\' && letter[at(s, i+1)] }

// mayLeadToValue turns away the commonest use of a credential's word, which is in a sentence.
func mayLeadToValue(s []byte, n name, next int) bool {
	wordEnd := lower.skip(upTo(s, next+5), next)
	isShortWord := next > n.closed && wordEnd > next && at(s, wordEnd) == ' '
	return !isShortWord || linkWords.has(s[next:wordEnd])
}

// linkWords may stand between a name and its value.
const linkWords wordList = "is to was or for as"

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
	return isScope || isPath && at(s, n.start-2) != '/' || isTestResult || isTernary
}

const (
	// codeOwners and declarations show that an assignment is code, where a bare word is a variable.
	codeOwners   wordList = "self this cls exports module window"
	declarations wordList = "const let var val final mut string return type"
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

// accessors are the functions whose first argument is a name, and whose second is its value or default.
const accessors wordList = "set put add env getenv setenv putenv environ get define fetch header property fill " +
	"default setdefault config variable append"

// nextArgument masks the string that follows a quoted name and a comma, as in getenv("NAME", "default").
func (sc *scanner) nextArgument(n name, i int) {
	s := sc.text
	if !isQuoteAt(s, n.end) {
		return
	}
	isOnNextLine := endsLine(s, i)
	i = whitespace.skip(s, i)
	v := n.valueAt(s, skipAny(s, i, "default=", "default: ", "fallback=", "value="))
	v.syntax = literalOnly
	near := before(s, n.start, maxName)
	opening := whitespace.skipBack(near, argumentOpener.skipBack(near, len(near)))
	isAccessor := at(near, opening-1) == '(' && accessors.hasWordOf(wordBefore(near, opening-1))
	isFlag := at(s, n.start) == '-' && at(near, opening-1) != '(' && at(s, v.start+1) != '-'
	switch {
	case isAccessor || isFlag:
	case isOnNextLine:
		v.kind = keyName
	default:
		v.kind = min(v.kind, weakName) // it may be a list of names
	}
	sc.maskValue(v)
}

var argumentOpener = setOf("\"'`\\#")

// calledWith masks the argument at i of a function that is named for a credential: setPassword("…").
func (sc *scanner) calledWith(n name, i int) {
	s := sc.text
	v := n.valueAt(s, whitespace.skip(s, i))
	v.syntax = literalOnly
	function := s[identifier.skipBack(s[:n.end], n.end):n.end]
	isSetter := hasFoldAt(function, 0, "set") || hasFoldAt(function, 0, "with") || equalFold(function, "password")
	if !isSetter {
		v.kind = min(v.kind, weakName)
	}
	if _, isPair := secondOfPair(s, v.start); !isPair || !loginWords.hasWordOf(function) {
		sc.maskValue(v)
	}
}

// loginWords name what takes a user and then a password.
const loginWords wordList = "auth credential credentials creds"

// secondOfPair returns where the second argument starts, if the list at i has one.
func secondOfPair(s []byte, i int) (start int, ok bool) {
	near := upTo(s, i+maxJudged)
	comma := argumentEnd.find(near, i)
	return whitespace.skip(near, comma+1), at(near, comma) == ','
}

var argumentEnd = setOf(",()[]{}\n")

// fallbackEnd returns the position after the operator at i that introduces a default, or i.
func fallbackEnd(s []byte, i int) int {
	return skipAny(s, i, "||", "??", "?:", "or ", ".unwrap_or(", ".orElse(", ".unwrap_or_else(|_|", ".getOrElse(")
}

// fallback masks the default in env.NAME || "default", whose operator may be at i.
func (sc *scanner) fallback(n name, i int) {
	s := sc.text
	i = blank.skip(s, i)
	if end := fallbackEnd(s, i); end > i && at(s, n.end) != '`' && (s[i] != 'o' || afterCode[s[i-2]]) {
		v := n.valueAt(s, blank.skip(s, end))
		v.syntax = literalOnly
		sc.maskValue(v)
	}
}

var tagEnd = setOf("<>\n")

// elementText masks the text of the XML element whose opening tag goes on at i.
func (sc *scanner) elementText(n name, i int) {
	s := upTo(sc.text, i+maxElement)
	i = tagEnd.find(s, i)
	if at(s, i) != '>' {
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
		sc.maskLiteral(n.valueAt(s, start), max(start, whitespace.skipBack(s, end)))
	}
}

const (
	maxElement = 1024
	// maxPairGap bounds how far the value of a pair may be from its name.
	maxPairGap = 240

	pairNameWords  wordList = "name key variable parameterkey header"
	pairValueWords wordList = "value default parametervalue"
)

var pairOpener = setOf(" \t\"'\\=:>")

// pairedValue masks the value of a pair in which the name is itself a value:
//
//	name: DB_PASSWORD        <add key="password" value="…"/>      variable "password" { default = "…" }
//	value: …                 <key>password</key><string>…         --name DB_PASSWORD --value …
func (sc *scanner) pairedValue(n name) {
	s := upTo(sc.text, n.end+maxPairGap)
	near := before(s, n.start, maxName)
	label := pairOpener.skipBack(near, len(near))
	if label == len(near) || !pairNameWords.has(wordBefore(near, label)) {
		return
	}
	if at(s, n.closed) == '>' && at(s, whitespace.skip(s, n.closed+1)) != '<' {
		sc.elementText(n, n.closed)
		return
	}
	for i := letter.find(s, n.end); i < len(s); {
		i += escapeTail(s, i)
		end := identifier.skip(s, i)
		word := s[i:end]
		switch {
		case s[i-1] == '<' && (pairValueWords.has(word) || equalFold(word, "string")):
			sc.elementText(n, end)
			return
		case pairValueWords.has(word) && introducesValue(s, i, end):
			v := n.valueAt(sc.text, skipSpacing(s, skipAny(s, blank.skip(s, nameCloser.skip(s, end)), ":", "=")))
			v.syntax = colonSyntax
			sc.maskValue(v)
			return
		case pairNameWords.has(word) && introducesValue(s, i, end):
			return
		}
		i = letter.find(s, end)
		if pairEnd.any(s[end:i]) || hasAt(s, i-2, "\n\n") {
			return
		}
	}
}

var pairEnd = setOf("}")

// introducesValue reports whether the word s[start:end] is a key or a flag, and not part of a sentence.
func introducesValue(s []byte, start, end int) bool {
	next := at(s, blank.skip(s, nameCloser.skip(s, end)))
	return next == ':' || next == '=' || s[start-1] == '-'
}

// setters are the words after which "NAME value" gives a variable or a setting its value.
const setters wordList = "env arg set setx setenv define export x gx ux xg g lx"

// spacedValue masks a value that only spacing parts from its name. It is at i.
func (sc *scanner) spacedValue(n name, i int) {
	s := sc.text
	v := n.valueAt(s, i)
	v.syntax = argumentSyntax
	isFlag := s[n.start] == '-'
	switch {
	case isFlag && endsLine(s, i): // a YAML list of arguments
		item := skipSpacing(s, skipGutter(s, skipLineBreak(s, i)))
		if !hasAt(s, item, "- ") {
			return
		}
		v.start = item + len("- ")
	case !isFlag && (!isSetting(s, n) || hasFoldAt(s, i, "for ")):
		v = afterPlainSpace(s, n, v)
	case n.kind >= weakName && n.isVariable(s):
		v.kind = max(v.kind, strongName)
	}
	if at(s, v.start) != '-' {
		sc.maskValue(v)
	}
}

// isSetting reports whether the name follows a word that sets it, or is the password of a netrc entry.
func isSetting(s []byte, n name) bool {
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
		v.start = blank.skip(s, skipAny(s, linkEnd, ":", " now ", " set to "))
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
	case isQuoteAt(s, v.start) && s[v.start] != '`', equalFold(link, "is") && hasFoldAt(s, n.end-4, "word"):
		v.kind = min(v.kind, passName)
	default:
		v.kind = weakName
	}
	return v
}

const sqlWords wordList = "with encrypted unencrypted login user role superuser createdb"

// isSQL reports whether the name is SQL's keyword PASSWORD.
func isSQL(s []byte, n name) bool {
	if !equalFold(n.text(s), "password") && string(n.text(s)) != "SECRET" {
		return false
	}
	return upper.all(n.text(s)) || sqlWords.hasWordOf(before(s, n.start, 24))
}

// identifiedBy masks the password of SQL's IDENTIFIED [WITH plugin] BY '…'. The first word ends at i.
func (sc *scanner) identifiedBy(i int) {
	s := sc.text
	v := value{kind: strongName, syntax: argumentSyntax}
	isCapitals := upper[s[i-1]]
	if hasFoldAt(s, i, " with ") {
		i = blank.find(upTo(s, i+maxName), i+len(" with "))
	}
	if !hasFoldAt(s, i, " by ") {
		return
	}
	v.start = skipAny(s, i+len(" by "), "PASSWORD ")
	isStatement := grantWords.hasWordOf(before(s, i, 96)) && (isQuoteAt(s, v.start) || endsStatement(s, v.start))
	if isCapitals || isStatement {
		sc.maskValue(v)
	}
}

const grantWords wordList = "create alter grant"

func endsStatement(s []byte, i int) bool {
	near := upTo(s, i+maxJudged)
	word := near[i:whitespace.find(near, i)]
	return bytes.HasSuffix(word, []byte(";")) || looksSecret(word)
}
