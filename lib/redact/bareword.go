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
	case memberSyntax:
		if letter[word[0]] && selectorByte.all(word) {
			return looksChosen(word)
		}
	}
	if isExpression(word) {
		return v.isInSettings() && !bracket.any(word) && !hasCredentialWord(word)
	}
	return v.isSecretLoneWord(word, s, end)
}

// isSecretLoneWord judges a word that is no expression, and ends at s[end], by what follows it.
func (v value) isSecretLoneWord(word, s []byte, end int) bool {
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
	if v.kind <= passName && isColour(word) || isSessionID || hasAt(word, 0, "0x00") && isSmallNumber(word) {
		return true
	}
	if v.syntax == shellSyntax || v.syntax == argumentSyntax {
		return v.namesIssuedKey() && len(word) == 1 // a switch
	}
	isEnumerated := (afterCode[next] || v.namesIssuedKey()) && len(word) <= 4 && digit.all(word)
	return isEnumerated || isSmallNumber(word) || isQuantity(word)
}

// isPlainCode reports whether a word, which starts a text, is code whatever follows it.
func (v value) isPlainCode(word, text []byte) bool {
	isCmdlet := v.syntax == spacedSyntax && hasAt(text, len(word), " -") && labelByte.all(word) // Read-Host -Prompt
	isShort := len(word) <= 2 && (v.syntax == spacedSyntax || v.syntax != shellSyntax && afterCode[at(text, len(word))])
	if isCmdlet || isShort || isOperator(word) || startsWithNumbers(word) || startsWithKeyword(word) {
		return true
	}
	isSelector := !v.isEnvironment() && isCredentialCode(word) || !v.isInSettings() && isWordsInCode(word)
	return isSelector || v.isMemberOfSameName(word) || startsWithCall(text)
}

// isMemberOfSameName knows NAME = module.NAME, and NAME = module.prefix_NAME.
func (v value) isMemberOfSameName(word []byte) bool {
	joiner := at(word, len(word)-len(v.name)-1)
	return (joiner == '.' || joiner == '_' && fullStop.any(word)) && bytes.HasSuffix(word, v.name)
}

// isBareLabel is isLabel for an unquoted word, which is more often meant as it stands.
func (v value) isBareLabel(word []byte) bool {
	return (!lower.any(word) || v.namesIssuedKey()) && v.isLabel(word)
}

// isEnvironment reports whether the value is a shell variable's, and so no code.
func (v value) isEnvironment() bool { return v.syntax == shellSyntax && !lower.any(v.name) }

// isInSettings is isEnvironment, or else the like for the other kinds of setting.
func (v value) isInSettings() bool { return v.isEnvironment() || v.isSetting }

// looksLikePassword is the stricter test for a word that only a space joins to its name.
func looksLikePassword(word []byte) bool {
	if operator := bytes.IndexAny(word, "=:"); operator >= 0 && operator < len(word)-2 {
		return false
	}
	isName := !digit.any(word) && credentialParts.hasPartOf(word)
	return !isExpression(word) && !bracket.any(word) && !isName || looksGenerated(word)
}
