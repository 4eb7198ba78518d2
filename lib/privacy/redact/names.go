package redact

import "math/bits"

// A nameKind is what a name says about its value.
type nameKind uint8

const (
	plainName  nameKind = iota
	qualifier           // says nothing itself, so the word before it decides
	weakName            // has harmless uses too, so the value must look like a secret
	strongName          // the value is a secret
	phraseName          // the value is a secret that may have spaces
	headerName          // the value is a secret, perhaps after a scheme such as Basic
)

// credentialNames are matched, in any case, against the end of a name, less
// trailing digits. A space stands for at most one of nameJoiner. A leading ^
// requires the start of a word, and a leading _ an earlier word too. The first
// match counts.
var credentialNames = [...]struct {
	ending string
	kind   nameKind
}{
	{"password", strongName},
	{"passwords", strongName},
	{"password confirmation", strongName},
	{"passwd", strongName},
	{"pass phrase", phraseName},
	{"secret", strongName},
	{"api key", strongName},
	{"api keys", strongName},
	{"secret key", strongName},
	{"secret key base", strongName},
	{"access key", strongName},
	{"account key", strongName},
	{"private key", strongName},
	{"signing key", strongName},
	{"encryption key", strongName},
	{"master key", strongName},
	{"license key", strongName},
	{"subscription key", strongName},
	{"client key data", strongName},
	{"access token", strongName},
	{"refresh token", strongName},
	{"auth token", strongName},
	{"api token", strongName},
	{"bearer token", strongName},
	{"session token", strongName},
	{"security token", strongName},
	{"secret token", strongName},
	{"private token", strongName},
	{"bootstrap token", strongName},
	{"^bot token", strongName},
	{"^id token", strongName},
	{"authorization", headerName},
	{"^db pass", strongName},
	{"_pwd", strongName},
	{"token", weakName},
	{"^pass", weakName},
	{"^pwd", weakName},
	{"^auth", weakName},
	{"^app key", weakName},
	{"cookie", weakName},
	{"credential", weakName},
	{"credentials", weakName},
	{"^bearer", weakName},
	{"jwt", weakName},
	{"value", qualifier},
	{"_string", qualifier},
	{"_prod", qualifier},
	{"_production", qualifier},
	{"_staging", qualifier},
	{"_dev", qualifier},
	{"_live", qualifier},
	{"_old", qualifier},
	{"_new", qualifier},
}

var (
	nameJoiner = setOf("_-. ")
	// pairGap parts the name from "value" in a list of names and values.
	pairGap = setOf("_-., \t\r\n\"'\\")
	keyTail = setOf(" ]:")
)

// namesByTail[n][c] has a bit for each of credentialNames that has the letter c
// n places before its last.
var namesByTail = func() (index [3][256]uint64) {
	var _ [64 - len(credentialNames)]struct{} // each needs a bit
	for bit, name := range credentialNames {
		for n := range index {
			c := name.ending[len(name.ending)-1-n]
			index[n][c] |= 1 << bit
			index[n][c-'a'+'A'] |= 1 << bit
		}
	}
	return index
}()

// nameEndings returns the letters that can be the nth from the end of a name.
func nameEndings(nth int) string {
	var letters []byte
	for c, names := range &namesByTail[nth-1] {
		if names != 0 {
			letters = append(letters, byte(c))
		}
	}
	return string(letters)
}

// kindOfName judges the name that s ends in, and says where the words that
// decided it start.
func kindOfName(s []byte) (kind nameKind, start int) {
	if kind, start = kindOfEnding(s); kind != qualifier {
		return kind, start
	}
	end := pairGap.skipBack(s, start)
	if hasAt(s, end-2, `\n`) {
		end = pairGap.skipBack(s, end-2)
	}
	if kind, start = kindOfEnding(s[:end]); kind == qualifier {
		return plainName, 0
	}
	return kind, start
}

func kindOfEnding(s []byte) (kind nameKind, start int) {
	end := len(s)
	for end > len(s)-2 && digit[at(s, end-1)] {
		end--
	}
	if end < len(s) && at(s, end-1) == '_' {
		end--
	}
	if end < 3 {
		return plainName, 0
	}
	possible := namesByTail[0][s[end-1]] & namesByTail[1][s[end-2]] & namesByTail[2][s[end-3]]
	for ; possible != 0; possible &= possible - 1 {
		name := &credentialNames[bits.TrailingZeros64(possible)]
		if start, ok := matchEnding(s[:end], name.ending); ok {
			return name.kind, start
		}
	}
	return plainName, 0
}

func matchEnding(s []byte, ending string) (start int, ok bool) {
	i := len(s)
	for k := len(ending) - 1; k >= 0; k-- {
		before := at(s, i-1)
		camelCase := lower[before] && upper[at(s, i)]
		switch want := ending[k]; {
		case want == '^':
			return i, camelCase || startsWord(s, i)
		case want == '_':
			return i, camelCase || before == '_'
		case want == ' ':
			if nameJoiner[before] {
				i--
			}
		case want == toLower(before):
			i--
		default:
			return 0, false
		}
	}
	return i, true
}

// kindOfKey judges a whole name, which may be a form's: user[password].
func kindOfKey(key []byte) nameKind {
	kind, _ := kindOfName(key[:keyTail.skipBack(key, len(key))])
	return kind
}

// covers reports whether a string under a name of this kind is to be masked whole.
func (k nameKind) covers(value []byte) bool {
	if k == weakName {
		return looksSecret(value)
	}
	return k >= strongName && len(value) > 0
}

// maxJudged bounds how much of a value is read to judge it.
const maxJudged = 128

var pathStart = setOf("/~.")

// looksSecret tells a likely secret from a word, a number, a sentence or a path.
func looksSecret(value []byte) bool {
	value = upTo(value, maxJudged)
	word := value[:whitespace.find(value, 0)]
	if len(word) < 8 || pathStart[word[0]] || !letter.any(word) || bracket.any(word) || isPlaceholder(word) {
		return false
	}
	return digit.any(word) || len(word) >= 20 && alnum.all(word)
}
