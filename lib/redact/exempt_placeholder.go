package redact

import "bytes"

// This file knows what stands in for a secret in templates and documentation.

var (
	variableByte = setOf(uppercase + numerals + "_")
	templateByte = setOf(alphanumeric + "_.-:[]()'\"?!|, /$#%*={")
)

// isShellExpansion knows $NAME, ${…} and $(command), and the variables of PHP and Perl.
func isShellExpansion(text []byte) bool {
	text, hasDollar := bytes.CutPrefix(bytes.TrimPrefix(text, []byte(`\`)), []byte("$"))
	if !hasDollar || len(text) == 0 {
		return false
	}
	name := text[:identifier.skip(text, 0)]
	rest := text[len(name):]
	switch {
	case text[0] == '{':
		return at(text, selectorByte.skip(text, 1)) == '}' || isField(text[1:])
	case text[0] == '(':
		return readsAsWords(text[:whitespace.find(text, 0)])
	case len(name) == 0 || digit[name[0]]:
		return len(text) == 1
	case hasAt(rest, 0, "->"):
		return true
	case variableByte.all(name):
		return len(rest) == 0 || len(name) > 3 && readsAsWords(text)
	}
	return !digit.any(name) && readsAsWords(text) && (len(rest) == 0 || len(name) > 2 && opensMember(rest))
}

func opensMember(rest []byte) bool { return skipAny(rest, 0, ".", "[", ":", "/") > 0 }

// hasTemplateField knows {name}, {{ name }}, #{name}, {0} and <%= name %>, also after words: "user:${password}".
func hasTemplateField(text []byte) bool {
	brace := indexFrom(text, 0, '{')
	if brace == len(text) {
		return hasAt(text, 0, "<%")
	}
	isWhole := brace <= 1 || text[len(text)-1] == '}'
	return isWhole && isWordsOnly(text[:brace]) && isField(text[brace+1:])
}

// isField reports whether a text starts with the a.b} of ${a.b}. An unquoted one may have been cut off at a space.
func isField(text []byte) bool {
	field := text[:indexFrom(text, 0, '}')]
	isAll := len(field) >= len(text)-2 || len(field) > 3 || blank[text[len(field)+1]]
	return isAll && templateByte.all(field) && (variableByte.all(field) || isWordsOnly(field))
}

// isBracketedLabel knows <your-key>, [password] and (hidden), and so the Mask too.
func isBracketedLabel(text []byte) bool {
	label := text[min(1, len(text)):]
	switch {
	case hasAt(text, 0, "&lt;"), hasAt(text, 0, "[REDACTED") && len(text) < 2*len(Mask):
		return true
	case text[0] == '<':
		label = bytes.Map(withoutDigits, label[:indexFrom(label, 0, '>')])
	case opener[text[0]] && closer[text[len(text)-1]]:
		label = label[:len(label)-1]
	default:
		return false
	}
	return len(label) > 1 && labelByte.all(label) && (readsAsWords(label) || credentialParts.hasPartOf(label))
}

// formatByte is what stands around the verbs of a format: user=%s, "%s:%s".
var formatByte = setOf(lowercase + uppercase + `%_-:=,./\"' $()`)

// isFormat knows the verbs of printf among words, %(name)s, and Windows's %NAME%.
func isFormat(text []byte) bool {
	percent := indexFrom(text, 0, '%')
	if percent == len(text) || !formatByte.all(text) || letter[at(text, percent-1)] {
		return false
	}
	isVerb := letter.skip(text, percent+1) == percent+2
	isEnclosed := at(text, percent+1) == '(' || text[len(text)-1] == '%'
	return isVerb && lower[text[percent+1]] || isEnclosed && readsAsWords(text)
}

var filler = setOf("xX*.•…#-_")

func isFiller(text []byte) bool {
	isOneCapital := upper[text[0]] && bytes.Count(text, text[:1]) == len(text)
	return len(text) >= 3 && (filler.all(text) || isOneCapital) || len(bytes.TrimRight(text, "xX")) < len(text)/2
}

// isCutShort reports whether a text is the start of a key, with the rest left out.
func isCutShort(text []byte) bool {
	const longestPrefix = 14
	isCut := skipAny(text, len(text)-3, "...", "…", "xxx", "***") == len(text)
	isPrefix := text[len(text)-1] == '_' && len(text) <= len("whsec_")
	return isPrefix || isCut && len(bytes.TrimRight(text, ".…x*")) <= longestPrefix
}

// isHeaderOfJWT knows an example that shows a token's algorithm and type, and no more.
func isHeaderOfJWT(text []byte) bool {
	const longestHeader = len("hbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9")
	header := bytes.TrimPrefix(bytes.TrimRight(text, ".…"), []byte("eyJ"))
	return hasAt(header, 0, "hbGciOi") && len(header) <= longestHeader
}

const instructionWords wordList = "your yours placeholder redacted here insert replace todo"

// isInstruction knows the words that say what goes there: YOUR_KEY, STRING_VALUE.
func isInstruction(text []byte) bool {
	isShouted := !lower.any(text) && wordList("value name id").hasWordOf(text)
	return isLabel(text) && (isShouted || instructionWords.hasWordOf(text))
}

var referenceByte = setOf(alphanumeric + "_.:-")

// isVariableReference reports whether a string is ${NAME} or ${env:NAME}, and no more.
func isVariableReference(text []byte) bool {
	name, isOpened := bytes.CutPrefix(text, []byte("${"))
	name, isClosed := bytes.CutSuffix(name, []byte("}"))
	hasDefault := bytes.Contains(name, []byte(":-"))
	return isOpened && isClosed && len(name) >= 3 && referenceByte.all(name) && !hasDefault && isField(name)
}

const (
	nobodies         wordList = "user username usr login name myuser foo key account"
	nobodysPasswords wordList = "pass password passwd pwd pw secret mypassword mypass bar"
)

// isNobodysPassword knows user:password, with or without the brackets of a usage line, and :password.
func isNobodysPassword(c *candidate) bool {
	user := bytes.Trim(c.name, "[]")
	return (len(user) == 0 || nobodies.has(user)) && nobodysPasswords.has(bytes.Trim(c.text, "[]"))
}

// isWords reports whether a key's body is an identifier, or words such as your-api-key.
func isWords(body []byte) bool {
	if hexOrDash.all(body) || upperAlnum.all(body) {
		return false
	}
	return digitBoundaries(body) <= 4 && !hasLongNumber(body) && evidence(body) < -len(body) && !hasOverlongWord(body)
}

func hasOverlongWord(s []byte) bool {
	for word := range wordsOf(s) {
		if len(word) >= overlongWord {
			return true
		}
	}
	return false
}
