package sensitive

import (
	"bytes"
	"strings"
	"unicode"
)

// This file knows a request for a password, and what may be its answer.

var (
	// asked are the last words of what is asked for.
	asked = setOf("password passphrase passcode pin token key secret credentials")
	// afterAsked may follow them. Another word makes them part of something else: "password hashing".
	afterAsked = setOf("for to of here and or so if please you that is was in from on as i now again below because")
	asking     = setOf("what need needs paste enter provide send give share type tell supply requires asks asking")
	// replies answer a question without giving what it asked for.
	replies = setOf(`yes yeah yep nope okay sure done skip continue proceed retry stop cancel quit exit none thanks
		later never nevermind please help both fine good great correct wait what same default empty blank resume`)
)

// requestLength is how much of a message's end is read for a request.
const requestLength = 1024

// AsksForPassword reports whether an agent's message ends by asking for a password, a token or a key.
func AsksForPassword(text []byte) bool {
	end := string(bytes.ToLower(text[max(0, len(text)-requestLength):]))
	if !hasAny(end, "pass pin token key secret credentials") {
		return false
	}
	var names, asks bool
	for clause := range strings.FieldsFuncSeq(end, endsClause) {
		all := strings.FieldsFunc(clause, func(r rune) bool { return !unicode.IsLetter(r) })
		for i, word := range all {
			names = names || asked[word] && (i+1 == len(all) || afterAsked[all[i+1]])
			asks = asks || asking[word]
		}
	}
	isPrompt := len(strings.Fields(end)) <= 4 // "Admin password?"
	return names && (asks || isPrompt)
}

func endsClause(r rune) bool { return strings.ContainsRune(".,:;?!()\n", r) }

// OneWord returns the word that a user's message consists of, if that could be a password. Otherwise it returns nil.
func OneWord(text []byte) []byte {
	const shortest, longest = 4, 1024
	word := bytes.Trim(text, " \t\r\n`\"'")
	if len(word) < shortest || len(word) > longest || bytes.ContainsAny(word, " \t\r\n") {
		return nil
	}
	plain := strings.ToLower(strings.TrimRight(string(word), ".!?"))
	isCommand := word[0] == '/' && !bytes.ContainsFunc(word, unicode.IsDigit) && !bytes.ContainsFunc(word, unicode.IsUpper)
	if replies[plain] || isCommand {
		return nil
	}
	return word
}
