package redact

import "bytes"

// This file tells an unquoted secret from a variable, a type, an expression or a sentence.

// isSecretWord judges the unquoted value s[start:end].
func (v value) isSecretWord(s []byte, start, end int) bool {
	word := s[start:end]
	if !v.kind.covers(word) || isPlaceholder(word) || isExample(word) || v.isBareLabel(word) {
		return false
	}
	isCmdlet := v.syntax == spacedSyntax && hasAt(s, end, " -") && labelByte.all(word) // Read-Host -Prompt
	if v.isPlainCode(word, at(s, end)) || startsWithCall(s[start:]) || isCmdlet {
		return false
	}
	switch v.syntax {
	case proseSyntax:
		return looksLikePassword(word)
	case codeSyntax: // or what PHP prints
		return looksChosen(word) && !credentialParts.hasPartOf(word)
	}
	if isExpression(word) {
		return v.isEnvironment() && !bracket.any(word) && !credentialParts.hasPartOf(word)
	}
	lone := bytes.TrimSuffix(bytes.TrimRight(word, ".:!?"), []byte("'s"))
	if bytes.HasSuffix(word, []byte("):")) { // the last parameter's type
		lone = word[:len(word)-2]
		end -= 2
	}
	if len(lone) > 0 && identifier.all(lone) && !digit[lone[0]] {
		return !v.isVariableOrProse(lone, s[end:])
	}
	return !isLocation(word) || !readsAsWords(word)
}

// isPlainCode reports whether a word, with the next byte after it, is an operator, a keyword, a constant, or an
// expression about a credential.
func (v value) isPlainCode(word []byte, next byte) bool {
	isSpaced := v.syntax == colonSyntax || v.syntax == memberSyntax || v.syntax == spacedSyntax
	if isSpaced && afterCode[next] && (len(word) <= 2 || len(word) <= 4 && digit.all(word)) {
		return true // a member of an enumeration, or a minifier's variable
	}
	if isSpaced && isQuantity(word) || v.kind <= passName && isColour(word) {
		return true
	}
	isOperator := !alnum.any(word) && len(word) < 6 || hasAt(word, 0, "(") && len(word) < 4
	isConstant := v.syntax != shellSyntax && v.syntax != argumentSyntax && isSmallNumber(word) ||
		v.namesIssuedKey() && len(word) == 1
	return isOperator || isConstant || startsWithKeyword(word) || !v.isEnvironment() && isCredentialCode(word)
}

// isBareLabel is isLabel for an unquoted word, which is more often meant as it stands.
func (v value) isBareLabel(word []byte) bool {
	return (!lower.any(word) || v.namesIssuedKey()) && v.isLabel(word)
}

var listPunctuation = setOf(",;)}|")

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
	return isOwner || isType || keywords.has(word) || skipAny(word, 0, "()", "!0,", "!1,", "!0}", "!1}") > 0
}

var typePunctuation = setOf(".&*[]?!:=")

// startsWithCall reports whether a text starts with words and a bracket that is closed on the same line, or ends it:
// dict(type='str') or line[:-1].
func startsWithCall(s []byte) bool {
	start := skipAny(s, 0, "(", "[", "_")
	end := selectorByte.skip(s, start)
	callee := s[start:end]
	isTyped := start > 0 && s[0] == '(' && hasAt(s, end, ": ") // a function's type
	isListed := start > 0 && s[0] == '[' && hasAt(s, end, ", ")
	if len(callee) < 3 || !letter[callee[0]] || !isWordsOnly(callee) {
		return false
	}
	rest := s[end:lineEnd(s, end)]
	isClosed := at(rest, 0) == '(' && indexFrom(rest, 0, ')') < len(rest) || at(rest, 0) == '[' && indexFrom(rest, 0, ']') < len(rest)
	return isClosed || isTyped || isListed || hasAt(rest, 0, ").")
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
	word = word[skipAny(word, 0, "-", "!"):]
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
	if !v.isEnvironment() && v.syntax != argumentSyntax && isTypedName(word) {
		return true
	}
	isScheme := v.kind == headerName && at(after, 0) == ' ' && looksSecret(after[1:])
	if isScheme || !hasOnlyTechnicalNumbers(word) {
		return false
	}
	if v.syntax == shellSyntax || v.syntax == argumentSyntax {
		return v.isVariableInCommand(word, after)
	}
	if afterCode[nextByte(after)] || proseWords.has(word) || v.namesOtherCredential(word) {
		return true
	}
	if isLastOnLine(after) {
		return v.isLoneVariable(word, after)
	}
	if v.kind == phraseName && letter[nextByte(after)] {
		return proseWords.hasWordOf(after[:lineEnd(after, 0)])
	}
	// More words make it a sentence, unless it is written like CorrectHorse.
	return !letter[nextByte(after)] || !isCompound(word) || !upper[word[0]] || isLongSentence(after)
}

// typeWords end the names of types and variables, and seldom a password.
const typeWords wordList = "array buffer bytes credentials credential jwt token options config type schema source " +
	"provider params procedure"

// isTypedName reports whether an identifier ends in one of the typeWords: Uint8Array, web3authJwt.
func isTypedName(word []byte) bool {
	last, start := lastWord(word, len(word))
	return start > 0 && start+len(last) == len(word) && typeWords.has(last) && !hasLongNumber(word)
}

// isLongSentence reports whether a line goes on for three more words, or with a credential's word.
func isLongSentence(after []byte) bool {
	words := after[:sentenceByte.skip(after, 0)]
	return bytes.Count(words, []byte(" ")) >= 3 || credentialParts.hasPartOf(words)
}

var sentenceByte = setOf(lowercase + uppercase + " ")

// commonNouns follow a credential's name in comments: "set the token header".
const commonNouns wordList = "credential credentials header field variable property parameter link page form prompt " +
	"endpoint instead"

// isVariableInCommand is isVariableOrProse for name=word and --name word.
func (v value) isVariableInCommand(word, after []byte) bool {
	next := nextByte(after)
	namesCredential := credentialParts.hasPartOf(word)
	switch {
	case v.isEnvironment():
		return namesCredential && (!lower.any(word) || v.isIndented) && afterCode[next]
	case namesCredential && isCompound(word):
		return true
	case v.syntax == shellSyntax: // a keyword argument
		return next == ',' && !upper[word[0]] || next == ')' || v.isIndented && sharesWords(v.name, word)
	}
	return !lower.any(word) || proseWords.has(word) || commonNouns.has(word) || continuesAsProse(after)
}

// namesOtherCredential reports whether a word is a variable such as new_password.
func (v value) namesOtherCredential(word []byte) bool {
	return credentialParts.hasPartOf(word) && (isCompound(word) || sharesWords(v.name, word) || v.syntax == spacedSyntax)
}

// isLoneVariable judges a word that ends its line, as it would in YAML and in Python alike.
func (v value) isLoneVariable(word, after []byte) bool {
	endsString := quote[nextByte(after)] || nextByte(after) == '\\'
	isShort := len(word) <= 3 && !endsString
	isInPython := v.syntax == spacedSyntax && (isCompound(word) || v.isIndented) && !isTitleCase(word)
	isInBraces := v.syntax == colonSyntax && lower[word[0]] && afterLastMember[at(after, whitespace.skip(after, 0))]
	return isShort || commonVariables.has(word) || isInPython || isInBraces
}

// afterLastMember starts the line after an object's last member, or goes on with a chain of calls.
var afterLastMember = setOf("}).")

// isLastOnLine reports whether a text starts with the end of a line or of a string, or with a comment.
func isLastOnLine(after []byte) bool {
	next := nextByte(after)
	return endsLine(after, 0) || quote[next] || next == '#' || next == '\\'
}

// nextByte returns the first byte that is no blank.
func nextByte(s []byte) byte { return at(s, blank.skip(s, 0)) }

// isCompound reports whether an identifier has several words.
func isCompound(word []byte) bool {
	_, lastWordStart := lastWord(word, len(word))
	return lastWordStart > 0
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
