// Package sensitive knows the text that is secret because of where it came from, whatever it looks like: a file such
// as .env, a command that prints a stored secret, or the answer to a request for a password.
//
// Package touch finds what a call names and a result shows. This one says which of that must be masked:
//
//	call := touch.InCall("Bash", arguments, "/work")
//	cause := sensitive.OfCall(call, arguments)
//	// For cat .env, cause is File. The result is masked whole, and the command stays.
//	// For echo A=1 >> .env, Arguments masks the command too.
//	// For grep -rn KEY ., cause is None, and Lines finds the hits that stand under .env.
//
// The index records a Cause for each such row, since a result may come long after its call. The encoder masks by it.
package sensitive

import (
	"strings"

	"hypkit/lib/redact"
)

// Version changes whenever this package finds more, as with a new file's name. The cache is then read again.
const Version = 1

// Cause is why some of a row is masked. The later ones mask more. They are stored.
type Cause byte

// The causes.
const (
	None          Cause = iota
	LinesOfResult       // a result shows some lines of a sensitive file
	LinesOfPrompt       // so does a user's message
	Answer              // the row answers a request for a password
	Printed             // it is a call that prints a stored secret, or its result
	File                // it is a call that reads or writes a sensitive file, or its result
)

// Rule returns the rule under which the masks are counted.
func (c Cause) Rule() redact.Rule {
	switch c {
	case Answer:
		return redact.RequestedPassword
	case Printed:
		return redact.PrintedSecret
	}
	return redact.SensitiveFile
}

// words is a set of words.
type words map[string]bool

func setOf(list string) words {
	set := words{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// hasAny reports whether the text contains any of the parts, which have spaces between them.
func hasAny(text, parts string) bool {
	for part := range strings.FieldsSeq(parts) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
