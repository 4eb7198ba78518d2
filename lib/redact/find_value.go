package redact

import "bytes"

// A value is what follows a credential's name in flat text. This file finds where it ends.
type value struct {
	owner
	start int
}

// An owner is the name that a value is given to, and how.
type owner struct {
	name   []byte
	kind   nameKind
	syntax syntax
	// isSetting says that the name is a flag, a parameter of a connection string or a dotted property, and so not in
	// code.
	isSetting             bool
	beforeName, afterName []byte
}

// isEnvironment reports whether the name is a shell variable's, and so not in code.
func (o owner) isEnvironment() bool { return o.syntax == shellSyntax && !lower.any(o.name) }

// isInSettings is isEnvironment, or else the like for the other kinds of setting.
func (o owner) isInSettings() bool { return o.isEnvironment() || o.isSetting }

// namesIssuedKey reports whether the value would be made by a service, and not chosen by a person.
func (o owner) namesIssuedKey() bool {
	return wordList("api access token authorization").hasPartOf(o.name) && !wordList("pass secret").hasPartOf(o.name)
}

func (o owner) namesPassword() bool { return wordList("pass pwd").hasPartOf(o.name) }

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

// proposeValue proposes the secret part of a value, if it has one. It reads far only where it has found a secret.
func (sc *scanner) proposeValue(v value) {
	s := sc.text
	if v.kind == cookieName && v.start >= sc.readTo.value {
		sc.cookieHeader(v)
		v.kind = weakName
	}
	if v.kind == plainName || v.start >= len(s) || v.start < sc.readTo.value {
		return
	}
	opening := v.start
	if stringPrefix[s[opening]] && isQuoteAt(s, opening+1) && (!v.isEnvironment() || s[opening] == '$') {
		opening++
	}
	if mark, isQuoted := quoteAt(s, opening); isQuoted {
		sc.proposeQuoted(v, mark, mark-opening)
		return
	}
	if v.syntax == literalOnly {
		return
	}
	if inner, isWrapped := v.unwrapped(s); isWrapped {
		sc.proposeValue(inner)
		return
	}
	if line, isBlock := blockScalarStart(s, v.start); isBlock && v.kind >= strongName {
		sc.addValue(indentedBlock(s, line))
		return
	}
	if v.syntax != memberSyntax || v.kind < strongName || !sc.containerValue(v) {
		sc.proposeBare(v)
	}
}

// addValue masks a value, and has the names within it passed over.
func (sc *scanner) addValue(start, end int) {
	sc.add(start, end, CredentialAssignment)
	sc.readTo.value = max(sc.readTo.value, end)
}

// isSecret judges the start of a value, which is text[start:end].
func (sc *scanner) isSecret(v value, f form, start, end int) bool {
	text := upTo(sc.text[start:end], maxJudged)
	if f == bareValue {
		text = withoutEmphasis(text)
	}
	return v.kind.covers(text) && !sc.isExempt(candidate{form: f, start: start, end: end, owner: v.owner, text: text})
}

// withoutEmphasis returns a word without the asterisks that make it bold in Markdown, and what follows them.
func withoutEmphasis(word []byte) []byte {
	word = bytes.TrimPrefix(word, []byte("**"))
	if text, after, isBold := bytes.Cut(word, []byte("**")); isBold && len(text) > 0 && !alnum.any(after) {
		return text
	}
	return word
}

// unsureKind is the name's kind where the syntax leaves doubt that the value belongs to it. A password is often short,
// but other secrets must look the part.
func (o owner) unsureKind() nameKind {
	if o.kind >= strongName && o.namesPassword() {
		return loginName
	}
	return min(o.kind, weakName)
}

// proposeLiteral is proposeValue for a value that is known to be text, and to stop at end.
func (sc *scanner) proposeLiteral(v value, end int) {
	if sc.isSecret(v, quotedValue, v.start, end) {
		sc.add(v.start, end, CredentialAssignment)
	}
}

func (sc *scanner) proposeBare(v value) {
	s := sc.text
	near := upTo(s, v.start+maxJudged)
	if hasFoldAt(v.name, len(v.name)-len("mnemonic"), "mnemonic") && isSeedPhrase(near[v.start:]) {
		sc.addValue(v.start, lineEnd(s, v.start))
		return
	}
	start, toLineEnd := v.afterScheme(near, v.start)
	switch {
	case !sc.isSecret(v, bareValue, start, v.bareEnd(near, start)):
	case toLineEnd:
		sc.addValue(start, lineEnd(s, start))
	default:
		sc.addValue(start, v.bareEnd(s, start))
	}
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

// proposeQuoted proposes a value whose opening quote is at mark, after the given number of backslashes.
func (sc *scanner) proposeQuoted(v value, mark, escapes int) {
	s := sc.text
	start := mark + 1
	if at(s, start) == s[mark] && at(s, start+1) == s[mark] {
		start += 2 // a triple quote
	} else if v.syntax != memberSyntax && closesString(s, start) {
		return
	}
	near := upTo(s, start+maxJudged)
	start, _ = v.afterScheme(near, start)
	if sc.isSecret(v, quotedValue, start, closingQuote(near, start, s[mark], escapes)) {
		sc.addValue(start, closingQuote(s, start, s[mark], escapes))
	}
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
