package redact

import "bytes"

// This file judges an unquoted value that is one plain word or identifier. It may be a password, a variable or a word
// of a sentence, and only the syntax and the text after it can tell.

// plainWord returns the value without the punctuation that ends a sentence or a list of parameters, if that leaves an
// identifier with no number but a technical one. Otherwise it returns nil.
func (c *candidate) plainWord() []byte {
	word := bytes.TrimRight(c.text, ".:!?)")
	if len(word) == 0 || digit[word[0]] || !identifier.all(word) || !hasOnlyTechnicalNumbers(word) {
		return nil
	}
	return word
}

// nextByte returns the first byte after the plainWord that is no blank, and ends no sentence.
func (c *candidate) nextByte() byte {
	if bytes.HasSuffix(c.text, []byte("):")) {
		return ')'
	}
	after := c.after()
	return at(after, blank.skip(after, 0))
}

// isLastOnLine reports whether the value is followed by the end of a line or of a string, or by a comment.
func (c *candidate) isLastOnLine() bool {
	next := c.nextByte()
	return endsLine(c.after(), 0) || quote[next] || next == '#' || next == '\\'
}

// hasSpacedOperator reports whether the name is followed by a colon, or by an equals sign between spaces.
func (o owner) hasSpacedOperator() bool { return o.syntax != shellSyntax && o.syntax != argumentSyntax }

// isKeywordArgument judges name=word.
func isKeywordArgument(c *candidate) bool {
	word := c.plainWord()
	if c.syntax != shellSyntax || word == nil {
		return false
	}
	next := c.nextByte()
	if c.isInSettings() {
		return next == ')' && !c.isEnvironment() || next == ',' && hasCredentialWord(word) && !lower.any(word)
	}
	return next == ')' || next == ',' && !upper[word[0]] || isCredentialVariable(word)
}

// isVariableInList judges a word that punctuation follows. Before a comma or a bracket, one that is short or in
// camelCase may have a digit.
func isVariableInList(c *candidate) bool {
	if !c.hasSpacedOperator() {
		return false
	}
	isCamelCase := lower[c.text[0]] && upper.any(c.text) && alnum.all(c.text) && isWordsOnly(c.text)
	if afterCode[at(c.doc, c.end)] && (len(c.text) <= 2 || isCamelCase) {
		return true
	}
	return c.plainWord() != nil && !c.isLastOnLine() && !letter[c.nextByte()]
}

// commonVariables are what a credential is often assigned from.
const commonVariables wordList = "value input data args param result user text line answer response other hash " +
	"hashed default config options current encoded decoded encrypted decrypted"

// isVariableAtLineEnd judges a word that ends its line, as it would in YAML, an INI file and Python alike.
func isVariableAtLineEnd(c *candidate) bool {
	word := c.plainWord()
	if !c.hasSpacedOperator() || word == nil || !c.isLastOnLine() {
		return false
	}
	isShort := len(word) <= 3 && endsLine(c.after(), 0)
	if isShort || commonVariables.has(word) || proseWords.has(word) {
		return true
	}
	if c.syntax == spacedSyntax && lower[word[0]] {
		isInFunction := bytes.HasSuffix(c.beforeName, []byte("        ")) // an INI file is not indented so deep
		return isCompound(word) || isInFunction || hasCredentialWord(word)
	}
	after := c.after()
	endsObject := closer[at(after, whitespace.skip(after, 0))] && lower[word[0]]
	isSettingInYAML := c.syntax == colonSyntax && !lower.any(c.name) && lower.any(word) // DB_PASSWORD: shop_pass
	return endsObject || !isSettingInYAML && c.namesCredential(word)
}

// namesCredential reports whether a word is a variable such as new_password.
func (o owner) namesCredential(word []byte) bool {
	return isCredentialVariable(word) || credentialParts.hasPartOf(word) && endAlike(o.name, word)
}

var sentenceByte = setOf(lowercase + uppercase + " ")

// startsSentence judges a word that more words follow.
func startsSentence(c *candidate) bool {
	word := c.plainWord()
	if first, second, _ := bytes.Cut(c.text, []byte("-")); len(second) > 1 && letter.all(first) && lower.all(second) {
		word = first // Third-party
	}
	if !c.hasSpacedOperator() || len(word) == 0 || !letter[c.nextByte()] {
		return false
	}
	after := c.after()
	switch {
	case c.kind == headerName && looksSecret(after[1:]): // the word is a scheme
		return false
	case proseWords.has(word) || c.namesCredential(word):
		return true
	case c.kind == phraseName || c.kind == keyName:
		return !isSeedPhrase(c.doc[c.start:]) && isSentence(after[:lineEnd(after, 0)])
	}
	isLikePassword := upper[word[0]] && isCompound(word) // CorrectHorse
	return !isLikePassword || bytes.Count(after[:sentenceByte.skip(after, 0)], []byte(" ")) >= 3
}

// isNameInSentence judges a word that only a space, or a word such as "is", joins to its name.
func isNameInSentence(c *candidate) bool {
	if c.syntax != proseSyntax || looksGenerated(c.text) {
		return false
	}
	isName := !digit.any(c.text) && credentialParts.hasPartOf(c.text)
	return isName || bracket.any(c.text) || bytes.ContainsAny(c.text[:max(0, len(c.text)-2)], "=:")
}

// commonNouns follow a credential's name in comments: "set the token header".
const commonNouns wordList = "header field variable property parameter link page form prompt endpoint"

// isUsage judges the unquoted word after a flag, which may be in a sentence or a usage line.
func isUsage(c *candidate) bool {
	word := c.plainWord()
	if c.syntax != argumentSyntax || word == nil {
		return false
	}
	after := c.after()
	goesOn := proseWords.hasWordOf(after[:proseByte.skip(upTo(after, 32), 0)]) || at(after, 0) == ','
	isVariable := c.form == bareValue && isCredentialVariable(word)
	goesOn = goesOn || commonNouns.has(word) || bytes.HasSuffix(c.text, []byte("."))
	return !lower.any(word) || proseWords.has(word) || lower[word[0]] && (goesOn || isVariable)
}

var proseByte = setOf(lowercase + " ")

// isWordAfterBearer knows "Bearer authentication", "Bearer ACCESS_TOKEN" and `Bearer realm="x"`.
func isWordAfterBearer(c *candidate) bool {
	isName := len(c.text) < 20 || letter.all(c.text) && isCompound(c.text) || credentialParts.hasPartOf(c.text)
	return isName && !digit.any(c.text) && evidence(c.text) < 0
}

// isCredentialVariable reports whether an identifier has several words, and one is a credential's.
func isCredentialVariable(word []byte) bool { return hasCredentialWord(word) && isCompound(word) }

// hasCredentialWord reports whether a word of a text starts as a credential's name does. "monkey" has none.
func hasCredentialWord(text []byte) bool {
	for word := range wordsOf(text) {
		for part := range credentialParts.words() {
			if hasFoldAt(word, 0, part) {
				return true
			}
		}
	}
	return false
}
