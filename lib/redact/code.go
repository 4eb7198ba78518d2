package redact

import "bytes"

// This file knows the unquoted words that are code: constants, keywords, types, calls and other expressions.

var listPunctuation = setOf(",;)}|")

// isOperator knows punctuation alone, and a shell's redirection.
func isOperator(word []byte) bool {
	isRedirection := skipAny(word, 0, "2>", ">") > 0 && slashes.any(word)
	return isRedirection || !alnum.any(word) && len(word) < 6 || word[0] == '(' && len(word) < 4
}

// isQuantity knows 32-byte and the like.
func isQuantity(word []byte) bool {
	unit := word[digit.skip(word, 0):]
	return len(unit) < len(word) && wordList("-byte -bytes -bit -char -character -digit -word").has(unit)
}

func isColour(word []byte) bool {
	return len(word) == len("#ffffff") && word[0] == '#' && hexDigit.all(word[1:])
}

// startsWithKeyword reports whether a word is a type or a keyword, alone or with more code after it: None): or &[u8].
func startsWithKeyword(word []byte) bool {
	start := typePunctuation.skip(word, 0)
	end := identifier.skip(word, start)
	isOwner := codeOwners.has(word[start:end]) && at(word, end) == '.'
	rest := typePunctuation.skip(word, end)
	isType := typeNames.has(word[start:end]) && (rest == len(word) || listPunctuation[word[rest]] || word[rest] == '{')
	return isOwner || isType || keywords.has(word) || skipAny(word, 0, "()", "!0,", "!1,", "!0}", "!1}", "null==",
		"null!=") > 0
}

var numberListByte = setOf(numerals + ".,-")

// startsWithNumbers knows [1.5,2].
func startsWithNumbers(word []byte) bool {
	end := numberListByte.skip(word, 1)
	return word[0] == '[' && end > 1 && (end == len(word) || word[end] == ']')
}

var typePunctuation = setOf(".&*[]?!:=")

// startsWithCall reports whether a text starts with words and a bracket that is closed on the same line, or with a
// list of variables: dict(type='str'), line[:-1], (name: string) or [key1, key2].
func startsWithCall(s []byte) bool {
	start := skipAny(s, 0, "(", "[", "_")
	end := selectorByte.skip(s, start)
	callee := s[start:end]
	if len(callee) < 3 || !letter[callee[0]] {
		return false
	}
	if !isWordsOnly(callee) {
		return at(s, end) == '[' && quote[at(s, end+1)] && letter[at(s, end+2)] // a member, by its name
	}
	rest := s[end:lineEnd(s, end)]
	switch at(rest, 0) {
	case '(':
		return bytes.Contains(rest, []byte(")"))
	case '[':
		return bytes.Contains(rest, []byte("]"))
	}
	return s[0] == '(' && hasAt(rest, 0, ": ") || s[0] == '[' && hasAt(rest, 0, ", ") || hasAt(rest, 0, ").")
}

var codePunctuation = setOf(".=([/")

// isWordsInCode reports whether a word is plain words with the punctuation of code between them: a=this.b, True/False.
func isWordsInCode(word []byte) bool {
	inner := bytes.TrimRight(word, ".")
	return len(inner) > 4 && codePunctuation.any(inner) && !bytes.ContainsAny(inner, "!@#%^~+\"") &&
		evidence(inner) < -len(inner) && hasOnlyTechnicalNumbers(inner) && !hasOverlongWord(inner)
}

// isCredentialCode knows the code that has numbers in its names, or no spaces, by what it mentions or calls:
// tls13.EarlySecret, b64encode(x), a.password,b=c.
func isCredentialCode(word []byte) bool {
	word = word[:listPunctuation.find(word, 0)]
	word = bytes.ReplaceAll(bytes.ReplaceAll(word, []byte("->"), []byte(".")), []byte("::"), []byte("."))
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

func isSmallNumber(word []byte) bool {
	word = word[skipAny(word, 0, "-", "!"):]
	return len(word) < 4 && digit.all(word) || hasFoldAt(word, 0, "0x") && len(word) <= 10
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

// typeWords end the names of types and variables, and seldom a password.
const typeWords wordList = "array buffer bytes credentials credential jwt token options config type schema source " +
	"provider params procedure str"

// isTypedName reports whether an identifier ends in one of the typeWords: Uint8Array, web3authJwt.
func isTypedName(word []byte) bool {
	last, start := lastWord(word, len(word))
	return start > 0 && start+len(last) == len(word) && typeWords.has(last) && !hasLongNumber(word)
}
