package redact

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A cue is a short text that calls for a matcher. It matches in any case.
type cue struct {
	text    string // in lower case, and at least two bytes long
	next    string // the bytes that may follow it
	kind    cueKind
	command *command   // for a programCue
	call    *loginCall // for a callCue
}

type cueKind uint8

const (
	nameCue cueKind = iota
	programCue
	callCue
	markCue
	urlCue
	armourCue
	bearerCue
	identifiedCue
	hereStringCue
	colourCue
	percentCue
	entityCue
)

// fixedCues are the cues that don't come from the tables of names, commands and calls.
var fixedCues = []cue{
	{text: ":/", next: `/`, kind: urlCue},
	{text: `:\/`, next: `\`, kind: urlCue},
	{text: `:\\`, next: `/`, kind: urlCue},
	// These two start too far from a long run, or may have none.
	{text: "q~", next: alphanumeric + "-_.~", kind: markCue},
	{text: "$prod", next: "u", kind: markCue},
	{text: "begin", next: " ", kind: armourCue},
	{text: "-end", next: " ", kind: armourCue},
	{text: "bearer", next: " \t\\", kind: bearerCue},
	{text: "identified", next: " ", kind: identifiedCue},
	{text: "<<", next: "<", kind: hereStringCue},
	{text: `\u001b`, next: "[", kind: colourCue},
	{text: `\x1b`, next: "[", kind: colourCue},
	{text: `\033`, next: "[", kind: colourCue},
	{text: `\e`, next: "[", kind: colourCue},
	{text: "^[", next: "[", kind: colourCue},
	{text: "[0", next: "m", kind: colourCue},
	{text: "[39", next: "m", kind: colourCue},
	{text: "%3", next: "ADad", kind: percentCue},
	{text: "%2", next: "05BFbf", kind: percentCue},
	{text: "&quot", next: ";", kind: entityCue},
	{text: "&#34", next: ";", kind: entityCue},
	{text: "&#39", next: ";", kind: entityCue},
	{text: "&#x27", next: ";", kind: entityCue},
	{text: "&gt", next: ";", kind: entityCue},
}

const (
	// afterCredentialWord may follow a credential's word in a name, or end the name. A zero is the end of the text.
	afterCredentialWord = uppercase + numerals + "_-.:=\"'`\\ \t\r\n*([]<>?\x00"
	afterProgram        = " \"'\\."
)

// An index holds what is computed from the tables of rules.
type index struct {
	automaton
	cues    [256][]cue // by cueHash
	vendors vendorIndex
}

// sharedIndex is built when the first value is masked, so that a run with nothing to send doesn't pay for it.
var sharedIndex = sync.OnceValue(newIndex)

func newIndex() *index {
	x := new(index)
	var patterns [numLanes][]pattern
	for _, c := range allCues() {
		patterns[c.lane()] = append(patterns[c.lane()], c.pattern())
		hash := cueHash(c.text[len(c.text)-2], c.text[len(c.text)-1])
		x.cues[hash] = append(x.cues[hash], c)
	}
	x.build(patterns)
	x.vendors.build()
	return x
}

func allCues() []cue {
	cues := append([]cue(nil), fixedCues...)
	for i := range credentialWords {
		cues = append(cues, cueOfWord(credentialWords[i].word))
	}
	for i := range commands {
		for program := range strings.FieldsSeq(commands[i].programs) {
			cues = append(cues, cue{text: program, next: afterProgram, kind: programCue, command: &commands[i]})
		}
	}
	for i := range loginCalls {
		for ending := range strings.FieldsSeq(loginCalls[i].endings) {
			cues = append(cues, cue{text: ending, next: "(", kind: callCue, call: &loginCalls[i]})
		}
	}
	return cues
}

// cueOfWord returns the cue for a credential's word. A long one is known by its start, as its ending (-ation, -ature)
// is that of many words.
func cueOfWord(word string) cue {
	known := laneLengths[nameLane] - 1
	if len(word) <= known+2 {
		return cue{text: word, next: afterCredentialWord, kind: nameCue}
	}
	next := word[known : known+1]
	return cue{text: word[:known], next: next + strings.ToUpper(next), kind: nameCue}
}

// cueHash files a cue under its last two bytes, in either case.
func cueHash(secondLast, last byte) uint8 { return (secondLast&31)*37 + last&31 }

func (c *cue) lane() lane {
	switch {
	case len(c.text) == 2:
		return twoLane
	case len(c.text) == 3:
		return threeLane
	case len(c.text) == 4:
		return fourLane
	case c.kind == nameCue:
		return nameLane
	}
	return programLane
}

// pattern returns as much of the cue's end as fits its lane, and then the byte after it.
func (c *cue) pattern() pattern {
	var p pattern
	for i := len(c.text) + 1 - laneLengths[c.lane()]; i < len(c.text); i++ {
		p = append(p, c.text[i:i+1]+strings.ToUpper(c.text[i:i+1]))
	}
	return append(p, c.next)
}

// endsAt reports whether the cue is in s just before end, and is followed as it must be.
func (c *cue) endsAt(s []byte, end int) bool {
	return hasFoldAt(s, end-len(c.text), c.text) && strings.IndexByte(c.next, at(s, end)) >= 0
}

// hasCue reports whether s has a cue or a long run in one of the lanes with the given bits.
func (x *index) hasCue(s []byte, lanes uint64) bool {
	state := x.partial
	for i := 0; i < len(s); {
		i, state = x.advance(s, i, state)
		for found := ^state & x.complete & lanes; found != 0; found &= found - 1 {
			m := x.meaning[bits.TrailingZeros64(found)]
			end := i - int(m.age)
			cues := x.cuesEndingAt(s, end)
			if m.lane == runLane || slices.ContainsFunc(cues, func(c cue) bool { return c.endsAt(s, end) }) {
				return true
			}
		}
	}
	return false
}

// cuesEndingAt returns the cues that may be in s just before end.
func (x *index) cuesEndingAt(s []byte, end int) []cue {
	return x.cues[cueHash(at(s, end-2), at(s, end-1))]
}

// mayHoldName reports whether a credential's word may be in a name. It is much quicker than kindOfKey.
func (x *index) mayHoldName(name []byte) bool {
	return x.hasCue(name, ^(x.laneBits[runLane] | x.laneBits[programLane]))
}

// maxDull bounds the texts that are worth testing with isDull. Longer ones seldom pass.
const maxDull = 512

// isDull reports whether a text can hold no secret, whether or not it is JSON: it has no cue, no at sign, and no
// escape that could hide either.
func (x *index) isDull(s []byte) bool {
	return len(s) <= maxDull && bytes.IndexByte(s, '\\') < 0 && !x.hasCue(s, x.complete) &&
		bytes.IndexByte(s, '@') < 0 && bytes.IndexByte(s, escapeByte) < 0
}
