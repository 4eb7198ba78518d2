package redact

import "bytes"

// keywords stand where a secret would, in code and configuration.
var keywords = wordsOf(
	"null", "nil", "none", "undefined", "true", "false",
	"string", "str", "&str", "bytes", "[]byte", "bool", "boolean", "int", "number", "any",
	"await", "new", "func", "function", "lambda", "required", "optional",
)

var (
	variableByte = setOf(uppercase + numerals + "_")
	selectorByte = setOf(alphanumeric + "_.:&*!$")
	bracket      = setOf("([{<")
	afterCode    = setOf(",;)}")
)

// isPlaceholder reports whether a value only says where the secret will come
// from: $TOKEN, ${token}, $(cmd), {{ token }}, <token> or %s.
func isPlaceholder(v []byte) bool {
	if len(v) < 2 {
		return false
	}
	last := v[len(v)-1]
	switch v[0] {
	case '$':
		return v[1] == '(' && lower[at(v, 2)] && (last == ')' || identifier.all(v[2:])) ||
			v[1] == '{' && identifier.all(bytes.TrimSuffix(v[2:], []byte("}"))) ||
			hasAt(v, 1, "{{") ||
			variableByte.all(v[1:]) && !digit[v[1]] ||
			identifier.all(v[1:]) && kindOfKey(v) != plainName
	case '{':
		return v[1] == '{' || identifier.all(bytes.TrimSuffix(v[1:], []byte("}"))) && kindOfKey(bytes.TrimSuffix(v, []byte("}"))) != plainName
	case '<':
		return last == '>' && !digit.any(v)
	case '%':
		return len(v) == 2
	}
	return false
}

// isCode reports whether the unquoted value s[start:end] is an expression or a
// type. A lone word can't be told from a password, so it isn't.
func isCode(s []byte, start, end int, spaced bool) bool {
	word := s[start:end]
	if !alnum.any(word) && len(word) < 4 || keywords.has(word) {
		return true
	}
	if spaced && (len(word) < 4 && digit.all(word) || (hasAt(word, 0, "0x") || hasAt(word, 0, "-0x")) && len(word) <= 11) {
		return true // a constant
	}
	name := s[start:selectorByte.skip(s[:end], start)]
	if len(name) == len(word) {
		// cfg.Password, or the variable in login(password=password)
		return kindOfKey(name) != plainName && !digit.any(name) && (fullStop.any(name) || afterCode[at(s, end)])
	}
	if len(name) < 2 || !bracket[word[len(name)]] || digit.any(name) && (!spaced || !fullStop.any(name)) {
		return false
	}
	// A call or an index, whole or up to its first space or quote.
	last := word[len(word)-1]
	return keywords.has(name) || bracket[last] || last == ']' || last == '>' || afterCode[at(s, end)]
}
