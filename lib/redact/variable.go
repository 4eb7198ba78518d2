package redact

import "bytes"

// This file judges an unquoted value that is one identifier. It may be a password, a variable or a word of a sentence,
// and only its name and the text after it can tell.

// isVariableOrProse reports whether a word is no secret.
func (v value) isVariableOrProse(word, after []byte) bool {
	if v.isVariableByItsLooks(word, after) || statusWords.has(word) {
		return true
	}
	isScheme := v.kind == headerName && at(after, 0) == ' ' && looksSecret(after[1:])
	if isScheme || !hasOnlyTechnicalNumbers(word) {
		return false
	}
	switch {
	case v.syntax == shellSyntax:
		return v.isKeywordArgument(word, after)
	case v.syntax == argumentSyntax:
		return isUsageOrProse(word, after)
	case afterCode[nextByte(after)] || proseWords.has(word):
		return true
	case isLastOnLine(after):
		return v.isLoneVariable(word, after)
	}
	return v.startsSentence(word, after)
}

// statusWords say what became of a credential, in a log or a report.
const statusWords wordList = "configured set unset present absent found loaded saved stored provided removed hidden " +
	"masked changed updated generated created expired revoked enabled disabled valid ok empty same requires uses failed"

// isVariableByItsLooks knows the variables and types that have a digit, or letters that don't read as words.
func (v value) isVariableByItsLooks(word, after []byte) bool {
	isCamel := lower[word[0]] && upper.any(word) && !hasLongNumber(word) && readsAsWords(word) // defaultToConfig2
	if isCamel && v.syntax != shellSyntax && afterCode[at(after, 0)] {
		return true
	}
	return !v.isInSettings() && v.syntax != argumentSyntax && isTypedName(word)
}

// isKeywordArgument judges name=word.
func (v value) isKeywordArgument(word, after []byte) bool {
	next := nextByte(after)
	switch {
	case v.isEnvironment():
		return hasCredentialWord(word) && (!lower.any(word) || v.indent > 0) && afterCode[next]
	case v.isSetting:
		return next == ')'
	}
	isArgument := next == ',' && !upper[word[0]] || next == ')'
	return isCredentialVariable(word) || isArgument || v.indent > 0 && sharesWords(v.name, word)
}

// commonNouns follow a credential's name in comments: "set the token header".
const commonNouns wordList = "credential credentials header field variable property parameter link page form prompt " +
	"endpoint instead environment"

// isUsageOrProse judges --name word.
func isUsageOrProse(word, after []byte) bool {
	isRenamed := isCredentialVariable(word) && !upper[word[0]]
	return !lower.any(word) || isRenamed || proseWords.has(word) || commonNouns.has(word) || continuesAsProse(after)
}

// isLoneVariable judges a word that ends its line, as it would in YAML and in Python alike.
func (v value) isLoneVariable(word, after []byte) bool {
	endsString := quote[nextByte(after)] || nextByte(after) == '\\'
	if len(word) <= 3 && !endsString || commonVariables.has(word) {
		return true
	}
	if v.syntax == spacedSyntax {
		// An INI file may be indented too, but not as deep as the body of a method.
		isInFunction := v.indent > 1 || v.indent > 0 && !v.namesPassword()
		isVariable := !isTitleCase(word) && (isCompound(word) || isInFunction || hasCredentialWord(word))
		return isVariable || v.namesOtherCredential(word)
	}
	isInBraces := v.syntax == colonSyntax && lower[word[0]] && endsObject(after[whitespace.skip(after, 0):])
	isSettingInYAML := v.syntax == colonSyntax && !lower.any(v.name) && lower.any(word) // DB_PASSWORD: shop_pass
	return isInBraces || !isSettingInYAML && v.namesOtherCredential(word)
}

// startsSentence judges a word that more text follows.
func (v value) startsSentence(word, after []byte) bool {
	if !letter[nextByte(after)] || v.namesOtherCredential(word) {
		return true
	}
	if v.kind == phraseName {
		return isSentence(after[:lineEnd(after, 0)], phraseName)
	}
	isLikePassword := upper[word[0]] && isCompound(word) // CorrectHorse
	words := after[:sentenceByte.skip(after, 0)]
	return !isLikePassword || bytes.Count(words, []byte(" ")) >= 3 || hasCredentialWord(words)
}

var sentenceByte = setOf(lowercase + uppercase + " ")

// namesOtherCredential reports whether a word is a variable such as new_password.
func (v value) namesOtherCredential(word []byte) bool {
	return isCredentialVariable(word) || credentialParts.hasPartOf(word) && sharesWords(v.name, word)
}

// isCredentialVariable reports whether an identifier has several words, and one is a credential's.
func isCredentialVariable(word []byte) bool { return hasCredentialWord(word) && isCompound(word) }

// hasCredentialWord reports whether a word of a text starts as a credential's name does. "monkey" has none.
func hasCredentialWord(text []byte) bool {
	for end := len(text); end > 0; {
		var word []byte
		word, end = lastWord(text, end)
		if equalFold(word, "apikey") {
			return true
		}
		for part := range credentialParts.words() {
			if hasFoldAt(word, 0, part) {
				return true
			}
		}
	}
	return false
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

// continuesAsProse reports whether the next few words are those of a sentence.
func continuesAsProse(after []byte) bool {
	end := proseOrSpace.skip(upTo(after, 32), 0)
	return proseWords.hasWordOf(after[:end]) || at(after, 0) == ','
}

var proseOrSpace = setOf(lowercase + " ")
