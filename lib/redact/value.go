package redact

import "bytes"

// A value is what follows a credential's name in flat text. This file finds where it ends.
type value struct {
	name   []byte
	kind   nameKind
	syntax syntax
	start  int
	// isSetting says that the name is a flag, a parameter of a connection string or a dotted property, and so not in
	// code.
	isSetting bool
	// indent is how many steps of four spaces come before the name, up to two.
	indent int
}

const (
	authSchemes wordList = "bearer basic token bot apikey api-key key negotiate ntlm dpop ssws splunk"
	// paramsSchemes are followed by a list of parameters.
	paramsSchemes wordList = "digest oauth aws4-hmac-sha256"
)

var (
	bareStop     = setOf(" \t\r\n\"'`\\&;,@<")
	trailing     = setOf(",;)}")
	stringPrefix = setOf("bfruBFRUNE@$")
)

// maskValue masks the secret part of a value, if it has one.
func (sc *scanner) maskValue(v value) {
	if v.kind == plainName || v.start >= len(sc.text) || v.start < sc.readTo.value {
		return
	}
	if v.kind == cookieName {
		sc.cookieHeader(v)
		v.kind = weakName
	}
	if v.start < sc.readTo.value {
		return
	}
	start, end := v.bounds(sc.text)
	if start < end {
		sc.readTo.value = end
		sc.add(start, end, CredentialAssignment)
	}
}

// unsureKind is the name's kind where the syntax leaves doubt that the value belongs to it. A password is often short,
// but other secrets must look the part.
func (v value) unsureKind() nameKind {
	if v.kind >= strongName && v.namesPassword() {
		return loginName
	}
	return min(v.kind, weakName)
}

// maskLiteral is maskValue for a value that is known to be text, and to stop at end.
func (sc *scanner) maskLiteral(v value, end int) {
	if v.isSecretLiteral(sc.text[v.start:end]) {
		sc.add(v.start, end, CredentialAssignment)
	}
}

// bounds returns the secret part of the value, which is empty if there is none. It reads far only where it finds a
// secret.
func (v value) bounds(s []byte) (start, end int) {
	opening := v.start
	if stringPrefix[s[opening]] && isQuoteAt(s, opening+1) && (!v.isEnvironment() || s[opening] == '$') {
		opening++
	}
	if mark, ok := quoteAt(s, opening); ok {
		return v.quotedBounds(s, mark, mark-opening)
	}
	if v.syntax == literalOnly {
		return 0, 0
	}
	if inner, ok := v.unwrapped(s); ok {
		return inner.bounds(s)
	}
	if v.kind >= strongName {
		if line, ok := blockScalarStart(s, v.start); ok {
			return indentedBlock(s, line)
		}
		if v.syntax == memberSyntax && holdsSecrets(s, v.start) && !isObjectInCode(s, v.start) {
			return v.start, containerEndInText(s, v.start)
		}
	}
	near := upTo(s, v.start+maxJudged)
	if hasFoldAt(v.name, len(v.name)-len("mnemonic"), "mnemonic") && isSeedPhrase(near[v.start:]) {
		return v.start, lineEnd(s, v.start)
	}
	start, toLineEnd := v.afterScheme(near, v.start)
	if !v.isSecretWord(near, start, v.bareEnd(near, start)) {
		return 0, 0
	}
	if toLineEnd {
		return start, lineEnd(s, start)
	}
	return start, v.bareEnd(s, start)
}

// wrappers are the calls that only change a string's type.
var wrappers = []string{
	"[]byte(", "SecretStr(", "Secret::new(", "String::from(", "Some(", "Buffer.from(", "aws.String(", "new String(",
	"PASSWORD(",
}

// unwrapped returns the string inside []byte("…"), or the password of auth=("user", "…").
func (v value) unwrapped(s []byte) (inner value, ok bool) {
	v.syntax = literalOnly
	if end := skipAny(s, v.start, wrappers...); end > v.start {
		v.start = end
		return v, end < len(s)
	}
	if end := selectorByte.skip(upTo(s, v.start+maxName), v.start); end > v.start && at(s, end) == '(' {
		v.start = end + 1
		v.kind = min(v.kind, keyName) // bytes.fromhex("…"), but not getenv("…")
		return v, isQuoteAt(s, v.start) && looksGenerated(quotedText(s, v.start))
	}
	if (s[v.start] == '(' || s[v.start] == '[') && loginWords.hasWordOf(v.name) {
		v.start, ok = secondOfPair(s, v.start+1)
		if equalFold(v.name, "auth") {
			v.kind = strongName
		}
	}
	return v, ok && v.start < len(s)
}

// quotedText returns the start of the string whose opening quote is at i.
func quotedText(s []byte, i int) []byte {
	mark, _ := quoteAt(s, i)
	return s[mark+1 : closingQuote(upTo(s, mark+maxJudged), mark+1, s[mark], mark-i)]
}

// quotedBounds is bounds for a value whose opening quote is at mark, after the given number of backslashes.
func (v value) quotedBounds(s []byte, mark, escapes int) (start, end int) {
	start = mark + 1
	if at(s, start) == s[mark] && at(s, start+1) == s[mark] {
		start += 2 // a triple quote
	} else if v.syntax != memberSyntax && (closesString(s, start) || endsArgument(s, mark)) {
		return 0, 0
	}
	near := upTo(s, start+maxJudged)
	start, _ = v.afterScheme(near, start)
	text := near[start:closingQuote(near, start, s[mark], escapes)]
	if !v.isSecretLiteral(text) || s[mark] == '`' && startsWithCall(text) {
		return 0, 0
	}
	return start, closingQuote(s, start, s[mark], escapes)
}

// closesString reports whether the quote before i ends a string instead of starting one, as in prompt("Password: ").
func closesString(s []byte, i int) bool {
	next := trailing.skip(upTo(s, i+3), i)
	if at(s, i) == '+' { // "token="+token
		operand := s[i+1 : selectorByte.skip(upTo(s, i+maxName), i+1)]
		return credentialParts.hasPartOf(operand) || fullStop.any(operand) && isWordsOnly(operand) ||
			len(operand) == 0 && blank[at(s, i+1)]
	}
	return next == len(s) || whitespace[s[next]] || skipAny(s, i, ".format(", ".concat(", ".to_string(") > i
}

// endsArgument reports whether the quote at i has punctuation after it, and a partner earlier on its line.
func endsArgument(s []byte, i int) bool {
	return trailing[at(s, i+1)] && bytes.Count(s[lineStart(s, i, maxName):i], s[i:i+1])%2 == 1
}

var quoteOrLineBreak = setOf("\"'`\r\n")

// closingQuote returns where a quoted value ends: at a quote that is escaped no deeper than the opening one, or else
// with its line.
func closingQuote(s []byte, start int, mark byte, escapes int) int {
	for i := quoteOrLineBreak.find(s, start); i < len(s); i = quoteOrLineBreak.find(s, i+1) {
		if lineBreak[s[i]] {
			return i
		}
		if s[i] != mark {
			continue
		}
		if width := shieldedQuote(s, i); width > 0 {
			i += width - 1
			continue
		}
		// A backslash of the value itself is written as this many.
		ownBackslash := 2*escapes + 2
		if n := (i - backslash.skipBack(s, i)) % ownBackslash; n <= escapes {
			return max(start, i-n)
		}
	}
	return len(s)
}

// shieldedQuote returns the width of a single quote at i that is written as SQL, YAML or a shell would inside single
// quotes, or 0.
func shieldedQuote(s []byte, i int) int {
	if end := skipAny(s, i, shellShields...); end > i {
		return end - i
	}
	if hasAt(s, i, "''") && at(s, i+2) != '\'' && !whitespace[at(s, i+2)] {
		return 2
	}
	return 0
}

// afterScheme skips the "Basic " of an Authorization header, and says whether the secret may have spaces.
func (v value) afterScheme(s []byte, i int) (start int, toLineEnd bool) {
	end := base64URL.skip(s, i)
	scheme := s[i:end]
	switch {
	case authSchemes.has(scheme) && (v.kind == headerName || at(s, end) == ' ' && alnum[at(s, end+1)]):
		return blank.skip(s, end), false
	case v.kind != headerName:
		return i, v.kind == phraseName
	case paramsSchemes.has(scheme):
		return blank.skip(s, end), true
	}
	isUnknownScheme := at(s, end) == ' ' && letter.all(scheme) && looksSecret(s[end+1:])
	return i, isUnknownScheme
}

// bareEnd returns the end of an unquoted value. Punctuation may be part of a password, so it ends the value only
// before a space or the next name=.
func (v value) bareEnd(s []byte, start int) int {
	i := bareStop.find(s, start)
	for i < len(s) && !v.endsAt(s, i) {
		i = bareStop.find(s, i+1)
	}
	return max(start, trailing.skipBack(s, i))
}

func (v value) endsAt(s []byte, i int) bool {
	switch s[i] {
	case '&', ';', ',':
		isOtherCase := v.isEnvironment() && !v.isSetting && lower[at(s, i+1)] // as within one of Django's keys
		return !isOtherCase && startsNextParameter(s, i)
	case '\\':
		after := backslash.skip(upTo(s, i+maxQuoteEscapes), i)
		next := at(s, after)
		if quote[next] || next == ' ' {
			return !alnum[at(s, after+1)]
		}
		return next == 'n' || next == 'r' || next == 't' || whitespace[next]
	case '"', '\'', '`':
		return !alnum[at(s, i+1)] || bracket[at(s, i-1)]
	case '@':
		return startsRepository(s, i+1)
	case '<':
		return at(s, i+1) == '/' && at(s, letter.skip(upTo(s, i+32), i+2)) == '>'
	case ' ':
		return at(s, i-1) != '\\'
	}
	return true
}

// startsNextParameter reports whether the punctuation at i comes before another name=, or another command.
func startsNextParameter(s []byte, i int) bool {
	near := upTo(s, i+32)
	end := pathName.skip(near, i+1)
	isName := end > i+2 || s[i] == '&' && lower[at(s, i+1)]
	if s[i] == ';' && upper[at(s, i+1)] && at(s, end) == ' ' { // Initial Catalog=
		end = letter.skip(near, end+1)
	}
	return isName && at(s, end) == '=' || hasAt(s, i, "&& ")
}

// blockScalarStart returns where the lines start of the YAML block scalar whose | or > is at i.
func blockScalarStart(s []byte, i int) (line int, ok bool) {
	end := skipAny(s, skipAny(s, i, "|", ">"), "-", "+")
	line = skipAny(s, end, "\n", "\r\n")
	return line, (s[i] == '|' || s[i] == '>') && line > end
}

// indentedBlock returns the lines from i on that are indented as far as the first.
func indentedBlock(s []byte, i int) (start, end int) {
	first := lineAt(s, i)
	for l := first; l.indent >= max(first.indent, 1); l = lineAt(s, l.next) {
		end = l.end
	}
	return first.text, end
}
