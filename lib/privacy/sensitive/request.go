package sensitive

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

// This file knows a request for a password, and what may be its answer.

var (
	// asked are the last words of what is asked for.
	asked = setOf("password passphrase passcode pin token key secret credentials")
	// askedParts are in those however they are capitalised, and turn most messages away at little cost.
	askedParts = bytes.Split(
		[]byte("assw,assph,assc,ASSW, pin,PIN,oken,OKEN, key,Key,KEY,ecret,ECRET,redent"), []byte(","))
	// afterAsked may follow them. Another word makes them part of something else: "password hashing".
	afterAsked = setOf(`for to of here and or so if please you that is was in from on as i now again below because
		should do does`)
	asking = setOf(`what which need needs paste enter provide send give share type tell supply confirm requires asks
		asking prompts prompting`)
	// askingPairs are the words that ask only together.
	askingPairs = setOf("me_know may_i you_have you_know")
	// replies answer a question without giving what it asked for.
	replies = setOf(`yes yeah yep nope okay sure done skip continue proceed retry stop cancel quit exit none thanks
		later never nevermind please help both fine good great correct wait what same default empty blank resume
		commit push merge`)
)

// requestLength is how much of a message's end is read for a request.
const requestLength = 1024

// AsksForPassword reports whether an agent's message ends by asking for a password, a token or a key.
func AsksForPassword(text []byte) bool {
	end := text[max(0, len(text)-requestLength):]
	if !slices.ContainsFunc(askedParts, func(part []byte) bool { return bytes.Contains(end, part) }) {
		return false
	}
	lower := strings.ToLower(string(end))
	return namesSecret(lower) && asks(lower)
}

// namesSecret reports whether a text in lower case names one of the things that are asked for.
func namesSecret(text string) bool {
	for clause := range strings.FieldsFuncSeq(text, endsClause) {
		isAfterName := false
		for word := range strings.FieldsFuncSeq(clause, endsWord) {
			if isAfterName && afterAsked[word] {
				return true
			}
			isAfterName = asked[word]
		}
		if isAfterName {
			return true
		}
	}
	return false
}

// asks reports whether a text in lower case has a word that asks, or is as short as a prompt.
func asks(text string) bool {
	count := 0
	for clause := range strings.FieldsFuncSeq(text, endsClause) {
		previous := ""
		for word := range strings.FieldsFuncSeq(clause, endsWord) {
			if asking[word] || askingPairs[previous+"_"+word] {
				return true
			}
			previous = word
			count++
		}
	}
	return count <= 4 // "Admin password?"
}

func endsWord(r rune) bool { return r < 'a' || r > 'z' }

func endsClause(r rune) bool { return r < 'A' && strings.ContainsRune(".,:;?!()\n", r) }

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
