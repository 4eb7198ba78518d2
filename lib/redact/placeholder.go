package redact

import (
	"bytes"
	"strings"
)

// This file knows what stands in for a secret in templates and documentation.

const exampleWords wordList = "your yours placeholder redacted here insert replace"

var filler = setOf("xX*.•…#-_")

// isExample reports whether a text is what documentation writes instead of a secret, such as YOUR_KEY, xxxx or sk-...,
// or what code matches or prints one with.
func isExample(text []byte) bool {
	isFiller := len(text) >= 3 && (filler.all(text) || upper[text[0]] && bytes.Count(text, text[:1]) == len(text))
	isMask := bytes.Contains(text, []byte(Mask)) && len(text) < 2*len(Mask)
	isInstruction := !digit.any(text) && exampleWords.hasWordOf(text) && readsAsWords(text)
	isNote := hasAt(text, 0, "**") && hasAt(text, len(text)-2, "**") && labelByte.all(bytes.Trim(text, "*"))
	return isFiller || isMask || isNote || isInstruction || isBarePrefix(text) || isShouted(text) || isPattern(text) ||
		isFormat(text)
}

var (
	formatVerb = setOf("sqv")
	// formatByte is what stands around the verbs of a format: user=%s, "%s:%s".
	formatByte = setOf(lowercase + uppercase + `%_-:=,./\"' $`)
)

// isFormat reports whether a text is words and at least one verb for printf, which is a word of its own.
func isFormat(text []byte) bool {
	i := indexFrom(text, 0, '%')
	isVerb := formatVerb[at(text, i+1)] && !letter[at(text, i-1)] && !letter[at(text, i+2)]
	return isVerb && formatByte.all(text)
}

// isShouted reports whether a text is words in capitals that say what goes there: STRING_VALUE, MYTOKEN.
func isShouted(text []byte) bool {
	if !variableByte.all(text) || digit.any(text) {
		return false
	}
	return wordList("string value id name change todo").hasWordOf(text) || wordList("token yours goeshere").hasPartOf(text)
}

// patternStarts begin the regular expressions that match any word.
var patternStarts = strings.Fields(`[^ ([^ ?P< \S* .+/ .*/ .+) .*) \w+ \S+ \s* \d+ \\w+ \\S+ \\s*`)

// isPattern reports whether a text is a regular expression that matches secrets.
func isPattern(text []byte) bool {
	start := skipAny(text, 0, "/", "(", ")")
	hasRange := bytes.Contains(text, []byte("a-z")) && bytes.Contains(text, []byte("]"))
	hasNegation := bytes.Contains(text, []byte("[^")) && bytes.Contains(text, []byte("]+"))
	return hasRange || hasNegation || skipAny(text, start, patternStarts...) > start
}

// isBarePrefix reports whether a text is the start of a key, with the rest left out.
func isBarePrefix(text []byte) bool {
	const longestPrefix = 14
	if len(text) <= len("whsec_") && bytes.HasSuffix(text, []byte("_")) {
		return true
	}
	text = bytes.TrimSuffix(text, []byte(")."))
	isCut := skipAny(text, len(text)-3, "...", "…", "xxx", "***") == len(text) || hasAt(text, len(text)-2, "-*")
	shown := bytes.TrimRight(text, ".…x*")
	isHeader := hasAt(shown, 0, "eyJhbGciOi") && len(shown) <= maxPlainHeader
	return isCut && (len(shown) <= longestPrefix || isHeader)
}

var (
	variableByte = setOf(uppercase + numerals + "_")
	templateByte = setOf(alphanumeric + "_.-:[]()'\"?!|, /$")
)

// isPlaceholder reports whether a text only says where the secret will come from: $TOKEN, ${a.b}, $(cmd),
// {{ token }}, <token>, %TOKEN% or %s.
func isPlaceholder(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	rest := text[1:]
	switch text[0] {
	case '\\':
		return text[1] == '$' && isPlaceholder(rest)
	case '$':
		return isShellExpansion(rest)
	case '{':
		return isBracePlaceholder(text)
	case '#':
		return text[1] == '{' && isTemplateField(text[2:])
	case '<':
		return text[1] == '%' || isAnglePlaceholder(bytes.TrimLeft(text[:indexFrom(text, 0, '>')], "<"))
	case '&':
		return hasAt(text, 0, "&lt;")
	case '[', '(':
		return isBracketedLabel(text)
	case '%':
		return isFormatVerb(rest) || text[1] == '%' && isPlaceholder(rest)
	}
	return hasAt(text, 0, "op://") || hasAt(text, 0, "ENC[") || hasTemplateInside(text)
}

// isBracketedLabel knows [password], [type=password] and (hidden).
func isBracketedLabel(text []byte) bool {
	label := bytes.ReplaceAll(text[1:len(text)-1], []byte("="), nil)
	return afterCode[text[len(text)-1]] && labelByte.all(label) && readsAsWords(text)
}

// isBracePlaceholder knows {}, {0}, {env:NAME}, {name}, {{name}}, {{ name }} and {% tag %}.
func isBracePlaceholder(text []byte) bool {
	isTag := (text[1] == '{' || text[1] == '%') && (len(text) <= 3 || blank.any(upTo(text, 4)))
	isNumbered := digit[text[1]] && at(text, 2) == '}' && (len(text) == 3 || !alnum[text[3]])
	isLookup := skipAny(text, 0, "{env:", "{file:") > 0
	field := bytes.TrimPrefix(text[1:], []byte("{"))
	return isTag || isNumbered || isLookup || string(text) == "{}" || isTemplateField(field)
}

// isAnglePlaceholder judges what stands between < and >.
func isAnglePlaceholder(text []byte) bool {
	text = bytes.Map(withoutDigits, text)
	return len(text) > 1 && labelByte.all(text) && (readsAsWords(text) || credentialParts.hasPartOf(text))
}

var expansionOperator = setOf("#%")

// isShellExpansion judges what follows a dollar sign.
func isShellExpansion(text []byte) bool {
	variable := text[:identifier.skip(text, 0)]
	switch {
	case hasAt(text, 0, `\{`):
		return true
	case text[0] == '(':
		command := skipAny(text, 1, "(") // or arithmetic
		return letter[at(text, command)] && readsAsWords(text[:whitespace.find(text, 0)]) || hasAt(text, 0, "(( ")
	case text[0] == '{':
		isSelector := at(text, selectorByte.skip(text, 1)) == '}' || expansionOperator[at(text, identifier.skip(text, 1))]
		return at(text, 1) == '{' || isSelector || isTemplateField(text[1:])
	case len(variable) == 0 || digit[text[0]]:
		return len(text) == 1
	case hasAt(text, len(variable), "->"): // PHP and Perl
		return true
	case variableByte.all(variable):
		return len(variable) == len(text) || len(variable) > 3 && readsAsWords(text)
	}
	rest := text[len(variable):]
	isExpressionTail := len(variable) > 2 && expressionByte.all(rest) && at(rest, 0) != '!'
	return !digit.any(variable) && readsAsWords(text) && (len(rest) == 0 || isExpressionTail)
}

// isTemplateField reports whether a text starts with the a.b} of ${a.b}. An unquoted one may be cut off at a space.
func isTemplateField(text []byte) bool {
	field := text[:indexFrom(text, 0, '}')]
	isAll := len(field) >= len(text)-2 || len(field) > 3
	return len(field) > 0 && isAll && templateByte.all(field) && (variableByte.all(field) || isWordsOnly(field))
}

func isWordsOnly(text []byte) bool { return readsAsWords(text) && !hasLongNumber(text) }

// hasTemplateInside reports whether a text is words around a placeholder, as in "user:${password}".
func hasTemplateInside(text []byte) bool {
	i := indexFrom(text, 0, '{')
	return i < len(text) && at(text, len(text)-1) == '}' && isWordsOnly(text[:i]) &&
		isPlaceholder(text[i:])
}

// isFormatVerb judges what follows a percent sign: %s, %(name)s or %NAME%.
func isFormatVerb(text []byte) bool {
	verb := text[:alnum.skip(text, 0)]
	isRepeated := hasAt(text, 0, "s%s")
	if isRepeated || len(text) == 1 || len(verb) == 1 && !digit.any(text) && len(text) <= 5 {
		return true
	}
	isEnclosed := text[0] == '(' || text[0] == '{' || text[len(text)-1] == '%'
	return isEnclosed && !digit.any(text) && readsAsWords(text)
}
