package redact

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// This file tells a secret from the other strings that a credential's name is given: labels, messages and dummies.

// isSecretLiteral judges a value that is text for certain, such as a quoted one.
func (v value) isSecretLiteral(text []byte) bool {
	text = upTo(text, maxJudged)
	if !v.kind.covers(text) || isPlaceholder(text) || isExample(text) || isEscapes(text) {
		return false
	}
	if v.kind == headerName && isLocation(text) {
		return false // OAuth's authorization endpoint
	}
	if v.syntax != shellSyntax && v.syntax != argumentSyntax && v.isStandInInCode(text) {
		return false
	}
	if digit.any(text) && !whitespace.any(text) {
		return !variableByte.all(text) || !credentialParts.hasPartOf(text) || !readsAsWords(text) || v.kind >= strongName
	}
	isPunctuation := !alnum.any(text) && len(text) < 8
	return !isPunctuation && !v.isLabel(text) && !isSentence(text, v.kind)
}

// isStandInInCode knows the strings that code, and not a shell, gives a credential's name without meaning a secret.
func (v value) isStandInInCode(text []byte) bool {
	return isDummy(text) || isTranslation(text) || isFileInDirectory(text) || hasAt(text, 0, "urn:") ||
		v.namesIssuedKey() && isUnissued(text) || !v.namesPassword() && isCredentialName(text) ||
		v.kind == weakName && isNameWithNumber(text) || v.syntax == colonSyntax && isQuotedType(text)
}

// isQuotedType knows the types that Python's annotations put in quotes: "Optional[str]", "char const *".
func isQuotedType(text []byte) bool {
	return skipAny(text, 0, "Optional[", "Union[", "typing.") > 0 || bytes.HasSuffix(text, []byte(" const *"))
}

// isNameWithNumber knows the identifiers that have one number: xterm256Foreground, batch_token4.
func isNameWithNumber(text []byte) bool {
	start := digit.find(text, 0)
	end := digit.skip(text, start)
	if !selectorByte.all(text) || start < 3 || digit.any(text[end:]) || !lower[text[0]] {
		return false
	}
	if end == len(text) {
		return end-start == 1 && hasFoldAt(text, start-len("token"), "token")
	}
	return isTitleCase(text[end:]) && evidence(text[:start])+evidence(text[end:]) < -len(text)
}

// isCredentialName reports whether a text is itself a name, of several words: oauth_token_secret, oauth1AccessToken.
func isCredentialName(text []byte) bool {
	return selectorByte.all(text) && isCompound(text) && kindOfKey(text) >= weakName && evidence(text) < -len(text) &&
		hasOnlyTechnicalNumbers(text)
}

// isUnissued reports whether a text is too short to be a key that a service issued, or says that it is none.
func isUnissued(text []byte) bool {
	return len(text) < 4 || !digit.any(text) && (len(text) < 6 || isSlug(text) && unissuedWords.hasWordOf(text))
}

// isSlug reports whether a text is short words and numbers in one case, with joiners between them: user-123.
func isSlug(text []byte) bool {
	if !pathName.all(text) || lower.any(text) && upper.any(text) || longestPiece(text) >= overlongWord {
		return false
	}
	for i := 0; i < len(text); {
		end := alnum.skip(text, i)
		piece := text[i:end]
		if !letter.all(piece) && (!digit.all(piece) || len(piece) > 4) && !hasOnlyTechnicalNumbers(piece) {
			return false
		}
		i = end + 1
	}
	return readsAsWords(text)
}

// isTranslation reports whether a text is the label of a form's field in a language other than English.
func isTranslation(text []byte) bool {
	if lower[text[0]] || digit.any(text) || passwordSym.any(text) {
		return false
	}
	kind, _ := kindOfEnding(text)
	first, _ := utf8.DecodeRune(text)
	isOtherScript := unicode.IsLetter(first) && !unicode.Is(unicode.Latin, first)
	isPhrase := blank.any(text) && utf8.RuneCount(text) < len(text)
	return kind == loginName || isOtherScript || isPhrase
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
	isFlagOrClass := skipAny(text, 0, "--", ".") > 0 && labelByte.all(text)
	if typeNames.has(text) || statusWords.has(text) || (isFlagOrClass || isLocation(text)) && readsAsWords(text) {
		return true
	}
	if v.namesIssuedKey() && labelByte.all(text) && readsAsWords(text) && unissuedWords.hasWordOf(text) {
		return true // "test-key" is nothing that a service would issue
	}
	_, wordStart := lastWord(text, len(text))
	if wordStart == 0 {
		// A password may well be "password", but hardly "Password" under the same name.
		return (!lower.all(text) || v.kind == headerName) && credentialParts.hasPartOf(text) && sharesWords(v.name, text)
	}
	if !labelByte.all(text) || !readsAsWords(text) {
		return false
	}
	return sharesWords(v.name, text) || !lower.any(text) && credentialParts.hasPartOf(text) || isDottedName(text)
}

// isDottedName reports whether words are joined as those of a setting or a key's file are: app.cache.name, server.pem.
func isDottedName(text []byte) bool {
	extension := text[fullStop.findBack(text, len(text)):]
	return bytes.Count(text, []byte(".")) >= 2 && !upper.any(text) && credentialParts.hasPartOf(text) ||
		len(extension) < len(text) && fileExtensions.has(extension)
}

const unissuedWords wordList = "key token secret jwt access refresh test fake dummy mock stub sample example " +
	"disabled unused unset valid invalid expired wrong bad new old"

// namesIssuedKey reports whether the value would be made by a service, and not chosen by a person.
func (v value) namesIssuedKey() bool {
	return wordList("api access token authorization").hasPartOf(v.name) && !wordList("pass secret").hasPartOf(v.name)
}

func (v value) namesPassword() bool { return wordList("pass pwd").hasPartOf(v.name) }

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
		"object unknown never void required optional u8 byte"
	keywords wordList = "await new func function lambda async typeof not if yield this self yes no read write"
	// proseWords are the words that sentences can't do without, and those that follow a flag in them.
	proseWords wordList = "a an the is are was be to of for in on or and with not must should can that this it if " +
		"from by as you your please enter invalid required missing when will flag option options argument parameter value"
	// commonVariables are what a credential is often assigned from.
	commonVariables wordList = "value val input data arg args param result user text raw line answer response other " +
		"hash hashed default config options current encoded decoded encrypted decrypted rest split"
	credentialParts wordList = "pass pwd secret key token auth cred cookie bearer jwt private"
)

// isSentence reports whether a text is prose. The words of a passphrase are seldom proseWords.
func isSentence(text []byte, kind nameKind) bool {
	isSeed := (kind == phraseName || kind == keyName) && isSeedPhrase(text)
	if bytes.IndexByte(text, ' ') < 0 || evidence(text) >= 0 || isSeed {
		return false
	}
	return proseWords.hasWordOf(text) || hasCredentialWord(text) && !digit.any(text)
}

// seedWords is how many words the shortest seed phrase of a wallet has.
const seedWords = 12

// isSeedPhrase reports whether a text starts with nearly seedWords small words, of three to eight letters each.
func isSeedPhrase(text []byte) bool {
	i := blank.skip(text, 0)
	for range seedWords - 1 { // the first may have been cut off
		end := lower.skip(text, i)
		if end-i < 3 || end-i > 8 {
			return false
		}
		i = skipAny(text, end, " ")
	}
	return true
}
