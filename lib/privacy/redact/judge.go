package redact

import "bytes"

// This file tells a secret from what else stands after a credential's name: a placeholder, a variable, a type or a
// sentence.

// maxJudged bounds how much of a value is read to judge it.
const maxJudged = 128

// covers reports whether a text under a name of this kind is a secret, by its looks alone.
func (k nameKind) covers(text []byte) bool {
	switch k {
	case plainName:
		return false
	case keyName:
		return looksGenerated(text)
	case cookieName:
		return looksSecret(text) || hasSecretCookie(text)
	case weakName:
		return looksSecret(text)
	case passName:
		return looksSecret(text) || isMoreThanAWord(upTo(text, maxJudged))
	}
	return len(text) > 0
}

// isMoreThanAWord reports whether a text could be a password, and is no plain word, number or path.
func isMoreThanAWord(text []byte) bool {
	if len(text) < 6 || whitespace.any(text) || !letter.any(text) || isLocation(text) || isPlaceholder(text) {
		return false
	}
	_, lastWordStart := lastWord(text, len(text))
	return digit.any(text) || passwordSym.any(text) || !readsAsWords(text) || upper[text[0]] && lastWordStart > 0
}

var (
	pathStart    = setOf("/~.")
	locationByte = setOf(alphanumeric + "/\\~._-*${}")
	bracket      = setOf("([{<")
	hexOrDash    = setOf(numerals + "abcdefABCDEF-")
	generated    = setOf(tokenBytes + "=.%~:")
	passwordSym  = setOf("!@#$%^&*+?")
)

// looksSecret tells a likely secret from a word, a number, a sentence or a path.
func looksSecret(text []byte) bool {
	text = upTo(text, maxJudged)
	word := text[:whitespace.find(text, 0)]
	if len(word) < 8 || !letter.any(word) || isPlaceholder(word) || isLocation(word) {
		return false
	}
	if bracket.any(word) {
		return digit.any(word) && passwordSym.any(word) && !readsAsWords(word)
	}
	if !digit.any(word) {
		return len(word) >= 12 && generated.all(word) && !readsAsWords(word)
	}
	return !hasOnlyTechnicalNumbers(word)
}

// isLocation reports whether a word is a path or a URL.
func isLocation(word []byte) bool {
	isPath := pathStart[word[0]] && slashes.any(word) && locationByte.all(word) && !looksRandom(word)
	return isPath || bytes.Contains(word, []byte("://"))
}

// looksGenerated reports whether a text is hex, a UUID or random, and long enough to be a key.
func looksGenerated(text []byte) bool {
	text = bytes.TrimPrefix(upTo(text, maxJudged), []byte("0x"))
	if len(text) < 16 || !generated.all(text) || isLocation(text) || isAlphabet(text) {
		return false
	}
	body := text[tagLength(text):]
	if len(body) < 12 || len(text)-len(body) > maxTag {
		return false
	}
	if hexOrDash.all(body) {
		return len(body) >= minHexKey && digitBoundaries(body) >= 4
	}
	isVaried := alnum.skip(body, 0) >= 7 && digitBoundaries(body) >= 8 &&
		(longestPiece(body) >= minHexKey || evidence(body) > 0)
	return isVaried && !slashes.any(text) || longestPiece(body) >= 8 && evidence(body) > len(body)/2
}

// minHexKey is the least length of a key in hex. Shorter hex is an id.
const minHexKey = 20

// tagLength returns how much of a text is the short words that start a key, with their joiners: acme_live_.
func tagLength(text []byte) (length int) {
	for {
		end := alnum.skip(text, length)
		piece := text[length:end]
		isWord := len(piece) <= 12 && (lower.all(piece) || upper.all(piece)) && (len(piece) < 4 || !hexDigit.all(piece))
		if len(piece) == 0 || !isWord && !technicalNumbers.has(piece) || !tagJoiner[at(text, end)] {
			return length
		}
		length = end + 1
	}
}

var tagJoiner = setOf("_-.")

// isSecretLiteral judges a value that is text for certain, such as a quoted one.
func (v value) isSecretLiteral(text []byte) bool {
	text = upTo(text, maxJudged)
	if !v.kind.covers(text) || isPlaceholder(text) || isExample(text) || isEscapes(text) {
		return false
	}
	if v.kind == headerName && isLocation(text) {
		return false // OAuth's authorization endpoint
	}
	if digit.any(text) && !whitespace.any(text) {
		return !variableByte.all(text) || !credentialParts.hasPartOf(text) || !readsAsWords(text) || v.kind >= strongName
	}
	if v.syntax != shellSyntax && v.syntax != argumentSyntax && isDummy(text) {
		return false
	}
	isPunctuation := !alnum.any(text) && len(text) < 8
	return !isPunctuation && !v.isLabel(text) && !isSentence(text)
}

// dummyWords make up the passwords of examples in code.
const dummyWords wordList = "foo bar baz foobar abc xyz test example sample dummy fake mock my new old some pass " +
	"password passphrase secret key token mypassword mysecret testsecret"

// isDummy reports whether a text has only dummyWords.
func isDummy(text []byte) bool {
	if !labelByte.all(text) {
		return false
	}
	for end := len(text); letter.any(text[:end]); {
		var word []byte
		word, end = lastWord(text, end)
		if !dummyWords.has(word) {
			return false
		}
	}
	return true
}

// isEscapes reports whether a text is one character, or starts with a character's code: "\n", "\u3299".
func isEscapes(text []byte) bool {
	return len(text) == 1 || at(text, 0) == '\\' && (escapeTail(text, 1) > 1 || len(text) == 2 || hasAt(text, 1, "U000"))
}

// isLabel reports whether a text only names a credential, as in ACCESS_TOKEN = "access_token".
func (v value) isLabel(text []byte) bool {
	if typeNames.has(text) || isLocation(text) && readsAsWords(text) {
		return true
	}
	if v.namesIssuedKey() && labelByte.all(text) && readsAsWords(text) && unissuedWords.hasWordOf(text) {
		return true // "test-key" is nothing that a service would issue
	}
	_, wordStart := lastWord(text, len(text))
	if wordStart == 0 {
		// A password may well be "password", but hardly "Password" under the same name.
		return !lower.all(text) && credentialParts.hasPartOf(text) && sharesWords(v.name, text)
	}
	if !labelByte.all(text) || !readsAsWords(text) {
		return false
	}
	return sharesWords(v.name, text) || !lower.any(text) && credentialParts.hasPartOf(text)
}

const unissuedWords wordList = "key token secret test fake dummy mock sample example disabled unused unset"

// namesIssuedKey reports whether the value would be made by a service, and not chosen by a person.
func (v value) namesIssuedKey() bool {
	return wordList("api access token authorization").hasPartOf(v.name) && !wordList("pass secret").hasPartOf(v.name)
}

var labelByte = setOf(lowercase + uppercase + "_-.:/ ")

// sharesWords reports whether the letters of one text end the other's.
func sharesWords(a, b []byte) bool {
	i, k := letter.findBack(a, len(a)), letter.findBack(b, len(b))
	for i > 0 && k > 0 {
		if toLower(a[i-1]) != toLower(b[k-1]) {
			return false
		}
		i = letter.findBack(a, i-1)
		k = letter.findBack(b, k-1)
	}
	// "password" ends "my-real-password" too, so the text may not be the longer by much.
	return len(a) > 0 && (k == 0 || len(a) > len("password"))
}

const (
	typeNames wordList = "null nil none undefined true false string str bytes bool boolean int integer number any " +
		"object unknown never void required optional"
	keywords wordList = "await new func function lambda async typeof not if yield this self yes no read write"
	// proseWords are the words that sentences can't do without, and those that follow a flag in them.
	proseWords wordList = "a an the is are was be to of for in on or and with not must should can that this it if " +
		"from by as you your please enter invalid required missing when will flag option options argument parameter value"
	// commonVariables are what a credential is often assigned from.
	commonVariables wordList = "value val input data arg args param result user text raw line answer response other " +
		"hash hashed default config options current encoded decoded encrypted decrypted rest split"
	credentialParts wordList = "pass pwd secret key token auth cred cookie bearer jwt private"
	exampleWords    wordList = "your yours placeholder redacted here insert replace"
)

// isSentence reports whether a text is prose. The words of a passphrase are seldom proseWords.
func isSentence(text []byte) bool {
	return bytes.IndexByte(text, ' ') >= 0 && evidence(text) < 0 &&
		(proseWords.hasWordOf(text) || credentialParts.hasPartOf(text) && !digit.any(text))
}

var filler = setOf("xX*.•…#-_")

// isExample reports whether a text is what documentation writes instead of a secret: YOUR_KEY, xxxx or sk-....
func isExample(text []byte) bool {
	if len(text) >= 3 && filler.all(text) || bytes.Contains(text, []byte(Mask)) && len(text) < 2*len(Mask) {
		return true
	}
	isCut := bytes.HasSuffix(text, []byte("_")) && len(text) <= 6 || bytes.HasSuffix(text, []byte("...")) || bytes.HasSuffix(text, []byte("…")) ||
		bytes.HasSuffix(text, []byte("xxx")) || bytes.HasSuffix(text, []byte("***"))
	if isCut && len(bytes.TrimRight(text, ".…x*")) <= 14 {
		return true
	}
	return !digit.any(text) && exampleWords.hasWordOf(text) && readsAsWords(text)
}

var (
	variableByte = setOf(uppercase + numerals + "_")
	templateByte = setOf(alphanumeric + "_.-:[]()'\"?!|, /$")
)

// isPlaceholder reports whether a text only says where the secret will come from: $TOKEN, ${a.b}, $(cmd),
// {{ token }}, <token>, %TOKEN% or %s.
func isPlaceholder(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	rest := text[1:]
	switch text[0] {
	case '\\':
		return text[1] == '$' && isPlaceholder(rest)
	case '$':
		return isShellExpansion(rest)
	case '{':
		isTag := (text[1] == '{' || text[1] == '%') && (len(text) <= 3 || blank.any(upTo(text, 4)))
		return isTag || string(text) == "{}" || isTemplateField(bytes.TrimPrefix(rest, []byte("{")))
	case '#':
		return text[1] == '{' && isTemplateField(text[2:])
	case '<':
		return text[1] == '%' || isAnglePlaceholder(bytes.Trim(text, "<>"))
	case '[':
		return text[len(text)-1] == ']' && labelByte.all(text[1:len(text)-1]) && readsAsWords(text)
	case '%':
		return isFormatVerb(rest)
	}
	return hasAt(text, 0, "op://") || hasAt(text, 0, "ENC[") || hasTemplateInside(text)
}

// isAnglePlaceholder judges what stands between < and >.
func isAnglePlaceholder(text []byte) bool {
	text = bytes.Map(withoutDigits, text)
	return labelByte.all(text) && readsAsWords(text)
}

// isShellExpansion judges what follows a dollar sign.
func isShellExpansion(text []byte) bool {
	variable := text[:identifier.skip(text, 0)]
	switch {
	case text[0] == '(':
		return letter[at(text, 1)] && readsAsWords(text[:whitespace.find(text, 0)])
	case text[0] == '{':
		isSelector := at(text, selectorByte.skip(text, 1)) == '}'
		return at(text, 1) == '{' || isSelector || isTemplateField(text[1:])
	case len(variable) == 0 || digit[text[0]]:
		return len(text) == 1
	case variableByte.all(variable):
		return len(variable) == len(text) || len(variable) > 3 && readsAsWords(text)
	}
	rest := text[len(variable):]
	return !digit.any(variable) && readsAsWords(text) && (len(rest) == 0 || len(variable) > 2 && expressionByte.all(rest))
}

// isTemplateField reports whether a text starts with the a.b} of ${a.b}. An unquoted one may be cut off at a space.
func isTemplateField(text []byte) bool {
	field := text[:indexFrom(text, 0, '}')]
	isAll := len(field) >= len(text)-2 || len(field) > 3
	return len(field) > 0 && isAll && templateByte.all(field) && (variableByte.all(field) || isWordsOnly(field))
}

func isWordsOnly(text []byte) bool { return readsAsWords(text) && !hasLongNumber(text) }

// hasTemplateInside reports whether a text is words around a placeholder, as in "user:${password}".
func hasTemplateInside(text []byte) bool {
	i := indexFrom(text, 0, '{')
	return i < len(text) && at(text, len(text)-1) == '}' && !digit.any(text[:i]) && readsAsWords(text[:i]) &&
		isPlaceholder(text[i:])
}

// isFormatVerb judges what follows a percent sign: %s, %(name)s or %NAME%.
func isFormatVerb(text []byte) bool {
	verb := text[:alnum.skip(text, 0)]
	if len(verb) == 1 && !digit.any(text) && len(text) <= 5 {
		return true
	}
	isEnclosed := text[0] == '(' || text[0] == '{' || text[len(text)-1] == '%'
	return isEnclosed && !digit.any(text) && readsAsWords(text)
}

// isSecretWord judges the unquoted value s[start:end].
func (v value) isSecretWord(s []byte, start, end int) bool {
	word := s[start:end]
	if !v.kind.covers(word) || isPlaceholder(word) || isExample(word) || v.isBareLabel(word) {
		return false
	}
	if !alnum.any(word) && len(word) < 6 || hasAt(word, 0, "(") && len(word) < 4 || startsWithKeyword(word) {
		return false
	}
	if v.syntax != shellSyntax && v.syntax != argumentSyntax && isSmallNumber(word) {
		return false
	}
	if !v.isEnvironment() && isCredentialCode(word) {
		return false
	}
	switch v.syntax {
	case proseSyntax:
		return looksLikePassword(word)
	case codeSyntax: // or a Makefile, or what PHP prints
		return nameByte.all(word) && looksSecret(word) && !credentialParts.hasPartOf(word) &&
			(looksGenerated(word) || hasLongNumber(word))
	}
	if isExpression(word) {
		return v.isEnvironment() && !bracket.any(word) && !credentialParts.hasPartOf(word)
	}
	if lone := bytes.TrimSuffix(bytes.TrimRight(word, ".:!?"), []byte("'s")); identifier.all(lone) && !digit[word[0]] {
		return !v.isVariableOrProse(lone, s[end:])
	}
	return !isLocation(word) || !readsAsWords(word)
}

// isBareLabel is isLabel for an unquoted word, which is more often meant as it stands.
func (v value) isBareLabel(word []byte) bool {
	return (!lower.any(word) || v.namesIssuedKey()) && v.isLabel(word)
}

var listPunctuation = setOf(",;)}|")

// startsWithKeyword reports whether a word is a type or a keyword, alone or with more code after it: None):
func startsWithKeyword(word []byte) bool {
	first := bytes.Trim(word[:listPunctuation.find(word, 0)], ".&*[]?")
	return typeNames.has(first) || keywords.has(word) || isMinified(word)
}

// isMinified reports whether a word is a variable of one or two bytes and then more members: t,email:n or e}).
func isMinified(word []byte) bool {
	end := listPunctuation.find(word, 0)
	if end > 2 || end == 0 {
		return false
	}
	next := identifier.skip(word, end+1)
	isMember := at(word, end) == ',' && at(word, next) == ':' && next > end+2 && readsAsWords(word[end:next])
	return isMember || skipAny(word, end, "})", "};", "},", "}}", "}=", "),", ");") > end
}

// isCredentialCode knows the code that has numbers in its names, or no spaces, by what it mentions or calls:
// tls13.EarlySecret, b64encode(x), a.password,b=c.
func isCredentialCode(word []byte) bool {
	word = word[:listPunctuation.find(word, 0)]
	start := prefixOperator.skip(word, 0)
	path := word[start:selectorByte.skip(word, start)]
	if len(path) < 4 || digit[path[0]] || !readsAsWords(bytes.Map(withoutDigits, path)) {
		return false
	}
	isCall := bracket[at(word, start+len(path))] && expressionByte.all(word)
	last, _ := lastWord(path, len(path))
	isMember := fullStop.any(path) || bytes.IndexByte(path, '$') > 0
	return isCall && (isMember || len(path) >= 8) || isMember && credentialParts.hasPartOf(last) && !upper[path[0]]
}

func withoutDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return '_'
	}
	return r
}

// isEnvironment reports whether the value is a shell variable's, and so no code.
func (v value) isEnvironment() bool { return v.syntax == shellSyntax && !lower.any(v.name) }

// looksLikePassword is the stricter test for a word that only a space joins to its name.
func looksLikePassword(word []byte) bool {
	if operator := bytes.IndexAny(word, "=:"); operator >= 0 && operator < len(word)-2 {
		return false
	}
	isName := !digit.any(word) && credentialParts.hasPartOf(word)
	return !isExpression(word) && !bracket.any(word) && !isName || looksGenerated(word)
}

func isSmallNumber(word []byte) bool {
	word = bytes.TrimPrefix(word, []byte("-"))
	return len(word) < 4 && digit.all(word) || hasAt(word, 0, "0x") && len(word) <= 10
}

var (
	prefixOperator = setOf("!&*-+([{<@:.$~")
	expressionByte = setOf(alphanumeric + "_$.?!:&*|-+()[]{}<>,=/;")
	selectorByte   = setOf(alphanumeric + "_$.")
	afterCode      = setOf(",;)}]")
)

// isExpression reports whether a word is code that is more than a name: a.b, f(x), a[0], !x or T<U>.
func isExpression(word []byte) bool {
	start := prefixOperator.skip(word, 0)
	end := identifier.skip(word, start)
	if !expressionByte.all(word) || digit[at(word, start)] {
		return false
	}
	rest := skipAny(word, end, "?.", "!.", "->", "::", ".", "(", "[", "<", "||", "&&")
	isJoined := rest > end && (rest < len(word) || bracket[word[end]])
	if !isJoined && (start == 0 || digit.any(word)) {
		return false
	}
	if codeOwners.has(word[start:end]) {
		return true
	}
	startsPlainly := evidence(word) < 0 || len(word) < 8 || lower.all(word[start:end])
	return startsPlainly && isWordsOnly(word)
}

// isVariableOrProse judges a value that is one identifier, by its name and by the text after it.
func (v value) isVariableOrProse(word, after []byte) bool {
	if v.syntax != shellSyntax && afterCode[at(after, 0)] && isNumberedVariable(word) {
		return true
	}
	if v.kind == headerName && at(after, 0) == ' ' && looksSecret(after[1:]) {
		return false // a scheme
	}
	if !readsAsWords(word) || digit.any(word) && !hasOnlyTechnicalNumbers(word) {
		return false
	}
	_, lastWordStart := lastWord(word, len(word))
	isCompound := lastWordStart > 0
	namesCredential := credentialParts.hasPartOf(word)
	next := at(after, blank.skip(after, 0))
	switch {
	case v.isEnvironment():
		return namesCredential && !lower.any(word) && afterCode[next]
	case v.syntax == shellSyntax:
		return next == ',' && !upper[word[0]] || next == ')' || namesCredential && isCompound
	case v.syntax == argumentSyntax:
		return !lower.any(word) || proseWords.has(word) || namesCredential && isCompound || continuesAsProse(after)
	case afterCode[next], namesCredential && (isCompound || sharesWords(v.name, word) || v.syntax == spacedSyntax):
		return true
	case v.kind == phraseName && !proseWords.hasWordOf(after[:lineEnd(after, 0)]) && letter[next]:
		return proseWords.has(word)
	case !endsLine(after, 0) && !quote[next] && next != '#' && next != '\\':
		return isCompound && !upper[word[0]] || !isCompound || !letter[next]
	}
	return len(word) <= 3 && !quote[next] && next != '\\' || commonVariables.has(word) ||
		isCompound && v.syntax == spacedSyntax && !isTitleCase(word)
}

func isTitleCase(word []byte) bool { return upper[word[0]] && lower[at(word, 1)] }

// isNumberedVariable reports whether a word is in camelCase and has at most one digit: defaultToConfig2.
func isNumberedVariable(word []byte) bool {
	return lower[word[0]] && upper.any(word) && !hasLongNumber(word) && readsAsWords(word)
}

// continuesAsProse reports whether the next few words are those of a sentence.
func continuesAsProse(after []byte) bool {
	end := proseOrSpace.skip(upTo(after, 32), 0)
	return proseWords.hasWordOf(after[:end]) || at(after, 0) == ','
}

var proseOrSpace = setOf(lowercase + " ")
