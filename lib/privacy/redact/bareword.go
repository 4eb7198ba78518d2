package redact

import "bytes"

// This file tells an unquoted secret from a variable, a type, an expression or a sentence.

// isSecretWord judges the unquoted value s[start:end].
func (v value) isSecretWord(s []byte, start, end int) bool {
	word := withoutEmphasis(s[start:end])
	if !v.kind.covers(word) || isPlaceholder(word) || isExample(word) || v.isBareLabel(word) {
		return false
	}
	if v.isConstant(word, at(s, end)) || v.isPlainCode(word, s[start:]) {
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
		return !v.endsSentence(word) && !v.isVariableOrProse(lone, s[end:])
	}
	return !isLocation(word) || !readsAsWords(word)
}

// endsSentence knows the last word of "set the --token flag."
func (v value) endsSentence(word []byte) bool {
	plain, hasFullStop := bytes.CutSuffix(word, []byte("."))
	return v.syntax == argumentSyntax && hasFullStop && lower.all(plain) && readsAsWords(plain)
}

// withoutEmphasis returns a word without the asterisks that make it bold in Markdown, and what follows them.
func withoutEmphasis(word []byte) []byte {
	word = bytes.TrimPrefix(word, []byte("**"))
	if text, after, isBold := bytes.Cut(word, []byte("**")); isBold && len(text) > 0 && !alnum.any(after) {
		return text
	}
	return word
}

// isConstant reports whether a word, with the next byte after it, is a number, a measure, a colour or an id.
func (v value) isConstant(word []byte, next byte) bool {
	isSessionID := string(v.name) == "session" && isUUIDAt(word, 0) // an agent's, far more often than a browser's
	if v.kind <= passName && isColour(word) || isSessionID {
		return true
	}
	if v.syntax == shellSyntax || v.syntax == argumentSyntax {
		return v.namesIssuedKey() && len(word) == 1 // a switch
	}
	isEnumerated := (afterCode[next] || v.namesIssuedKey()) && len(word) <= 4 && digit.all(word)
	return isEnumerated || isSmallNumber(word) || isQuantity(word)
}

// isPlainCode reports whether a word, which starts a text, is an operator, a keyword, a call, or an expression about
// a credential.
func (v value) isPlainCode(word, text []byte) bool {
	isOperator := !alnum.any(word) && len(word) < 6 || hasAt(word, 0, "(") && len(word) < 4
	isCmdlet := v.syntax == spacedSyntax && hasAt(text, len(word), " -") && labelByte.all(word) // Read-Host -Prompt
	isShort := len(word) <= 2 && (v.syntax == spacedSyntax || v.syntax != shellSyntax && afterCode[at(text, len(word))])
	isRedirection := skipAny(word, 0, "2>", ">") > 0 && slashes.any(word)
	if !v.isEnvironment() && (isCredentialCode(word) || isWordsInCode(word)) || v.isMemberOfSameName(word) {
		return true
	}
	return isOperator || isCmdlet || isShort || isRedirection || startsWithNumbers(word) || startsWithKeyword(word) ||
		startsWithCall(text)
}

// isMemberOfSameName knows NAME = module.NAME.
func (v value) isMemberOfSameName(word []byte) bool {
	return at(word, len(word)-len(v.name)-1) == '.' && bytes.HasSuffix(word, v.name)
}

// isBareLabel is isLabel for an unquoted word, which is more often meant as it stands.
func (v value) isBareLabel(word []byte) bool {
	return (!lower.any(word) || v.namesIssuedKey()) && v.isLabel(word)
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

// isVariableOrProse judges a value that is one identifier, by its name and by the text after it.
func (v value) isVariableOrProse(word, after []byte) bool {
	if v.isVariableByItsLooks(word, after) {
		return true
	}
	isScheme := v.kind == headerName && at(after, 0) == ' ' && looksSecret(after[1:])
	if isScheme || !hasOnlyTechnicalNumbers(word) {
		return false
	}
	if statusWords.has(word) {
		return true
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

// isVariableByItsLooks knows the variables and types that have a digit, or letters that don't read as words.
func (v value) isVariableByItsLooks(word, after []byte) bool {
	if v.syntax != shellSyntax && afterCode[at(after, 0)] && isNumberedVariable(word) {
		return true
	}
	return !v.isEnvironment() && v.syntax != argumentSyntax && isTypedName(word)
}

// isLongSentence reports whether a line goes on for three more words, or with a credential's word.
func isLongSentence(after []byte) bool {
	words := after[:sentenceByte.skip(after, 0)]
	return bytes.Count(words, []byte(" ")) >= 3 || credentialParts.hasPartOf(words)
}

var sentenceByte = setOf(lowercase + uppercase + " ")

// statusWords say what became of a credential, in a log or a report.
const statusWords wordList = "configured set unset present absent found loaded saved stored provided removed hidden " +
	"masked changed updated generated created expired revoked enabled disabled valid ok empty same requires uses failed"

// commonNouns follow a credential's name in comments: "set the token header".
const commonNouns wordList = "credential credentials header field variable property parameter link page form prompt " +
	"endpoint instead environment"

// isVariableInCommand is isVariableOrProse for name=word and --name word.
func (v value) isVariableInCommand(word, after []byte) bool {
	next := nextByte(after)
	namesCredential := credentialParts.hasPartOf(word)
	switch {
	case v.isEnvironment():
		return namesCredential && (!lower.any(word) || v.isIndented) && afterCode[next]
	case namesCredential && isCompound(word):
		return true
	case v.syntax == shellSyntax && fullStop.any(v.name):
		return next == ')'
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
	isInBraces := v.syntax == colonSyntax && lower[word[0]] && endsObject(after[whitespace.skip(after, 0):])
	return isShort || commonVariables.has(word) || isInPython || isInBraces
}

// endsObject reports whether a line closes an object or a call, or goes on with a chain of calls.
func endsObject(line []byte) bool {
	return skipAny(line, 0, "}", ")") > 0 || at(line, 0) == '.' && letter[at(line, 1)]
}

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
