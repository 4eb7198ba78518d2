package redact

import (
	"bytes"
	"strings"
)

// This file knows the unquoted values that are code: constants, keywords, types, calls and other expressions.

const (
	typeNames wordList = "null nil none undefined true false string str bytes bool boolean int integer number any " +
		"object unknown never void required optional u8 byte struct uint8array int16 int32 int64"
	keywords wordList = "await new func function lambda async typeof not if yield this self read write return"
)

var (
	typePunctuation = setOf(".&*[]?!:=")
	afterType       = setOf(",;)}|{")
)

// startsWithKeyword reports whether a word is a type or a keyword, alone or with more code after it: None): or &[u8].
func startsWithKeyword(word []byte) bool {
	start := typePunctuation.skip(word, 0)
	end := identifier.skip(word, start)
	rest := typePunctuation.skip(word, end)
	isType := typeNames.has(word[start:end]) && (rest == len(word) || afterType[word[rest]])
	return isType || keywords.has(word) || skipAny(word, 0, "null==", "null!=", "Optional[") > 0
}

// afterCode follows a value in a list or a statement.
var afterCode = setOf(",;)}]")

// isConstant knows colours, measures and flags in hex. Outside a shell, it also knows small numbers.
func isConstant(c *candidate) bool {
	isColour := len(c.text) == len("#ffffff") && c.text[0] == '#' && hexDigit.all(c.text[1:]) && c.kind <= passName
	isQuantity := wordList("-byte -bit -char -character -digit").has(c.text[digit.skip(c.text, 0):])
	if isColour || isQuantity {
		return true
	}
	number := c.text[skipAny(c.text, 0, "-", "!"):]
	if hasFoldAt(number, 0, "0x") && len(number) <= len("0x00000000") {
		return true
	}
	if c.syntax == shellSyntax || c.syntax == argumentSyntax || !digit.all(number) {
		return false
	}
	return len(number) < 4 || len(number) == 4 && (afterCode[at(c.doc, c.end)] || c.namesIssuedKey())
}

var (
	prefixOperator  = setOf("!&*-+([{<@:.$~")
	expressionByte  = setOf(alphanumeric + "_$.?!:&*|-+()[]{}<>,=/;")
	selectorByte    = setOf(alphanumeric + "_$.")
	codePunctuation = setOf(".=([/")
)

// isExpressionInCode judges a.b, f(x), a[0], !x or T<U>. In a setting, one without brackets may be a password.
func isExpressionInCode(c *candidate) bool {
	if c.isInSettings() && !bracket.any(c.text) && !hasCredentialWord(c.text) {
		return false
	}
	return isExpression(c.text) || isWordsInCode(c.text) || hasAt(c.text, 0, "this.")
}

// isExpression reports whether a word starts with a name and an operator, in either order, and goes on in words.
func isExpression(word []byte) bool {
	start := prefixOperator.skip(word, 0)
	end := identifier.skip(word, start)
	if !expressionByte.all(word) || digit[at(word, start)] {
		return false
	}
	rest := skipAny(word, end, "?.", "!.", "->", "::", ".", "(", "[", "<", "||", "&&")
	isJoined := rest > end && (rest < len(word) || bracket[word[end]])
	isPrefixed := start > 0 && !digit.any(word)
	startsPlainly := evidence(word) < 0 || len(word) < 8 || lower.all(word[start:end])
	return (isJoined || isPrefixed) && startsPlainly && isWordsOnly(word)
}

// isWordsInCode reports whether a word is plain words with the punctuation of code between them: a=this.b, True/False.
func isWordsInCode(word []byte) bool {
	inner := bytes.TrimRight(word, ".")
	if !codePunctuation.any(inner) || bytes.ContainsAny(inner, "!@#%^~+\"") {
		return false
	}
	return evidence(inner) < -len(inner) && hasOnlyTechnicalNumbers(inner)
}

// isCall reports whether a value starts with words and a bracket that is closed on the same line.
func isCall(c *candidate) bool {
	line := upTo(c.doc[c.start:], maxJudged)
	line = line[:lineEnd(line, 0)]
	start := skipAny(line, 0, "&")
	end := selectorByte.skip(line, start)
	callee := bytes.Map(withoutDigits, line[start:end])
	if len(callee) < 3 || !opener[at(line, end)] || evidence(callee) >= -len(callee)/2 {
		return false
	}
	isPassword := len(callee) < 12 && hasLongNumber(line[:end]) // Summer24(x)
	return closer.any(line[end:]) && !isPassword
}

// isCredentialMember knows NAME = module.NAME and the like, whatever numbers and abbreviations they have.
func isCredentialMember(c *candidate) bool {
	path := c.text[:selectorByte.skip(c.text, 0)]
	dot := bytes.LastIndexAny(path, ".$")
	isSameName := dot > 0 && bytes.Equal(path[dot+1:], c.name)
	return dot > 0 && !c.isEnvironment() && hasCredentialWord(path[dot:]) && !upper[path[0]] || isSameName
}

// isVariableInCode reports whether a word that only code can have assigned is unlike a password. One that is like it
// may be in what PHP prints.
func isVariableInCode(c *candidate) bool {
	isMember := c.syntax == memberSyntax && letter[c.text[0]] && selectorByte.all(c.text)
	if c.syntax != codeSyntax && !isMember {
		return false
	}
	return !looksChosen(c.text) || credentialParts.hasPartOf(c.text)
}

// docTags come before a parameter's name in a comment: ":param password: …".
const docTags wordList = "param type ivar cvar arg keyword rtype"

// followsOtherColon reports whether the colon after a name gives it no value.
func followsOtherColon(c *candidate) bool {
	colon := bytes.IndexByte(upTo(c.afterName, len("'] :")), ':')
	next := at(c.afterName, colon+1)
	if colon < 0 || next == '=' {
		return false
	}
	isDocumented := docTags.has(wordBefore(c.beforeName, len(c.beforeName))) && bytes.ContainsAny(c.beforeName, "@:")
	startsNextToken := hasAt(c.afterName, 0, " :'") // psql's PASSWORD :'variable'
	isScopeOrSlice := next == ':' || hasAt(c.afterName, 0, "[:")
	isPort := bytes.HasSuffix(c.beforeName, []byte("://")) && digit[next]
	return isDocumented || startsNextToken || isScopeOrSlice || isPort
}

// endsPath knows "/etc/passwd: denied" and "arn:aws:…:secret:db", after which a value must look the part.
func endsPath(c *candidate) bool {
	isPath := bytes.HasSuffix(c.beforeName, []byte("/")) && hasAt(c.afterName, 0, ": ")
	isResource := bytes.HasSuffix(c.beforeName, []byte(":")) && hasAt(c.afterName, 0, ":") && !blank[at(c.afterName, 1)]
	return (isPath || isResource) && !c.unsureKind().covers(c.text)
}

func isTestResult(c *candidate) bool {
	isName := hasFoldAt(c.text, 0, "test") || !digit.any(c.text) && readsAsWords(c.text)
	return string(c.name) == "PASS" && c.syntax == colonSyntax && isName
}

// isRenamedByBundler knows the $1 with which a bundler tells equal names apart.
func isRenamedByBundler(word []byte) bool {
	name := word[:identifier.skip(word, 0)]
	return len(name) == len(word)-len("$1") && word[len(name)] == '$' && digit[word[len(name)+1]] && isCompound(name)
}

func isCmdlet(c *candidate) bool {
	return c.syntax == spacedSyntax && hasAt(c.after(), 0, " -") && labelByte.all(c.text)
}

// patternStarts begin the regular expressions that match any word.
var patternStarts = strings.Fields(`[^ [a-z [A-Z .+/ .*/ .+) .*) \w+ \S+ \S* \s* \\w+ \\S+ \\s*`)

func isPattern(text []byte) bool {
	start := skipAny(text, 0, ")(", "(", ")")
	return skipAny(text, start, patternStarts...) > start
}

var portByte = setOf(numerals + ":./tcpud")

func isPortMapping(text []byte) bool { return portByte.all(text) && bytes.ContainsAny(text, ":/") }
