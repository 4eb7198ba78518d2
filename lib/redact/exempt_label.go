package redact

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// This file knows the values of a credential's name that only speak of a secret: labels, messages and dummies.

// labelByte is what words and the joints between them are made of.
var labelByte = setOf(lowercase + uppercase + "_-.:/ ")

func isLabel(text []byte) bool { return labelByte.all(text) && readsAsWords(text) }

// dummyWords make up the passwords of examples in code.
const dummyWords wordList = "foo bar baz foobar abc xyz test example sample dummy fake mock my new old some pass " +
	"password passphrase secret key token mypassword mysecret testsecret"

// isDummy reports whether a string has only dummyWords. What a shell is given is meant as it stands.
func isDummy(c *candidate) bool {
	if c.syntax == shellSyntax || c.syntax == argumentSyntax || !labelByte.all(c.text) {
		return false
	}
	for word := range wordsOf(c.text) {
		if !dummyWords.has(word) {
			return false
		}
	}
	return true
}

// repeatsName reports whether a value spells its own name, or another credential's. An unquoted one that has small
// letters is meant as it stands, and a password may well be "password".
func repeatsName(c *candidate) bool {
	if isVariableName(c.text) && hasCredentialWord(c.text) && !c.isInSettings() && !hasLongNumber(c.text) {
		return true
	}
	if !isLabel(c.text) || c.form == bareValue && lower.any(c.text) && !c.namesIssuedKey() {
		return false
	}
	if !isCompound(c.text) {
		return (!lower.all(c.text) || c.kind == headerName) && credentialParts.hasPartOf(c.text) && endAlike(c.name, c.text)
	}
	isOtherName := !c.namesPassword() && selectorByte.all(c.text) && kindOfKey(c.text) >= weakName
	return endAlike(c.name, c.text) || isOtherName && c.form == quotedValue && c.syntax != shellSyntax
}

// endAlike reports whether the letters of a name end a text, or the other way round.
func endAlike(name, text []byte) bool {
	i, k := letter.findBack(name, len(name)), letter.findBack(text, len(text))
	for i > 0 && k > 0 {
		if toLower(name[i-1]) != toLower(text[k-1]) {
			return false
		}
		i = letter.findBack(name, i-1)
		k = letter.findBack(text, k-1)
	}
	// "password" ends "my-real-password" too, so the text may be the longer only if the name says more.
	return k == 0 || len(name) > len("password")
}

const unissuedWords wordList = "key token secret jwt access refresh test fake dummy mock stub sample example " +
	"disabled unused unset valid invalid expired wrong bad new old"

// isUnissued reports whether a key that a service would make says that it is none, or is a short string in code.
func isUnissued(c *candidate) bool {
	if !c.namesIssuedKey() || !isLabel(c.text) && len(c.text) >= 4 {
		return false
	}
	isInCode := c.form == quotedValue && c.syntax != shellSyntax && c.syntax != argumentSyntax
	return unissuedWords.hasWordOf(c.text) || isInCode && len(c.text) < 6
}

// statusWords say what became of a credential, in a log or a report.
const statusWords wordList = "configured set unset present absent found loaded saved stored provided removed hidden " +
	"masked changed updated generated created expired revoked enabled disabled valid ok empty same requires uses " +
	"failed yes no"

func isStatus(c *candidate) bool { return statusWords.has(c.text) || typeNames.has(c.text) }

// proseWords are the words that sentences can't do without, and those that follow a flag in them.
const proseWords wordList = "a an the is are was be to of for in on or and with not must should can that this it if " +
	"from by as you your please enter invalid required missing when will flag option options argument parameter value"

func isMessage(c *candidate) bool { return !isSeedPhrase(c.text) && isSentence(c.text) }

// isSentence reports whether a text is prose. The words of a passphrase are seldom proseWords.
func isSentence(text []byte) bool {
	if !blank.any(text) || evidence(text) >= 0 {
		return false
	}
	return proseWords.hasWordOf(text) || hasCredentialWord(text) && !digit.any(text)
}

const fileExtensions wordList = "pem key crt json yaml yml toml txt env md js ts py go png svg html"

func isPathOrAddress(c *candidate) bool {
	path := c.text[:indexFrom(c.text, 0, '?')]
	isFile := fullStop.any(path) && fileExtensions.has(path[fullStop.findBack(path, len(path)):])
	isAddress := c.kind == headerName || hasAt(path, 0, "urn:") // OAuth's authorization endpoint, and SAML's names
	return isFile || isLocation(c.text) && (isAddress || readsAsWords(c.text))
}

// isListedName knows STAGING_HOST, new_password2 and 0001_initial where a name may be followed by just another name.
func isListedName(c *candidate) bool {
	if c.kind >= strongName || !readsAsWords(c.text) {
		return false
	}
	stem := c.text[:digit.skipBack(c.text, len(c.text))]
	isOneCase := !upper.any(stem) || !lower.any(stem)
	isNumbered := len(c.text)-len(stem) == 1 && isOneCase && labelByte.all(stem) && hasCredentialWord(stem)
	isSnakeCase := c.syntax == literalOnly && identifier.all(c.text) && !alnum.all(c.text) && !upper.any(c.text)
	return isVariableName(c.text) && !hasLongNumber(c.text) || isNumbered || isSnakeCase
}

// isPunctuation also knows a quoted character.
func isPunctuation(c *candidate) bool {
	isCharacter := len(c.text) == 1 || len(c.text) == 2 && c.text[0] == '\\'
	return !alnum.any(c.text) && len(c.text) < 6 || isCharacter && c.form == quotedValue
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

func isAboutAnError(c *candidate) bool {
	return wordList("err invalid missing incorrect").hasWordOf(c.name) && !looksGenerated(c.text)
}

func isOfBadge(c *candidate) bool { return bytes.HasSuffix(c.beforeName, []byte(".svg?")) }

const (
	maxSchema = 1024
	// schemaKeys describe a value without giving one.
	schemaKeys wordList = "type description title format $ref shape documentation minlength maxlength pattern " +
		"nullable required readonly writeonly deprecated sensitive min max location locationname"
)

// isSchema reports whether a container is a whole object that has only schemaKeys.
func isSchema(object []byte) bool {
	if object[0] != '{' || object[len(object)-1] != '}' {
		return false
	}
	for text, isKey := range stringsOf(object) {
		if isKey && !schemaKeys.has(text) {
			return false
		}
	}
	return bytes.Contains(object, []byte(`":`))
}

// isEntryInCode reports whether a container outside a JSON document has no string which could be a password, and no
// member named value. A list counts only if it has several lines.
func isEntryInCode(c *candidate) bool {
	if c.syntax != memberSyntax {
		return false
	}
	for text, isKey := range stringsOf(c.text) {
		if isKey && pairValueWords.has(text) || !isKey && loginName.covers(text) {
			return false
		}
	}
	return c.text[0] == '{' || lineBreak.any(c.text)
}

// isCountOfMasks knows the members of attributes.redacted, which come back in rows that are ingested or shown.
func isCountOfMasks(c *candidate) bool {
	_, isRule := ruleNamed(string(c.name))
	return isRule && len(c.text) < 6
}
