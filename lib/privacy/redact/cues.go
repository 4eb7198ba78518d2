package redact

import (
	"strings"
	"sync"
)

// A cue is a short text that calls for a matcher. It matches in any case.
type cue struct {
	text    string // in lower case, and at least two bytes long
	next    string // the bytes that may follow it
	kind    cueKind
	command *command // for a programCue
}

type cueKind uint8

const (
	nameCue cueKind = iota
	programCue
	urlCue
	armourCue
	bearerCue
	identifiedCue
	hereStringCue
	colourCue
	percentCue
	entityCue
)

// fixedCues are the cues that don't come from the tables of names and commands.
var fixedCues = []cue{
	{text: ":/", next: `/`, kind: urlCue},
	{text: `:\/`, next: `\`, kind: urlCue},
	{text: `:\\`, next: `/`, kind: urlCue},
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
	afterCredentialWord = uppercase + numerals + "_-:=\"'`\\ \t\r\n*([]<>?\x00"
	afterProgram        = " \t\"'\\."
)

// An index holds what is computed from the tables of rules.
type index struct {
	automaton
	cues    [256][]cue // by cueHash
	vendors vendorIndex
}

// sharedIndex is built when the first value is masked, so that a run with nothing to send doesn't pay for it.
var sharedIndex = sync.OnceValue(func() *index {
	x := new(index)
	patterns := [numLanes][]pattern{runLane: {runPattern()}}
	for _, c := range allCues() {
		patterns[c.lane()] = append(patterns[c.lane()], c.pattern())
		hash := cueHash(c.text[len(c.text)-2], c.text[len(c.text)-1])
		x.cues[hash] = append(x.cues[hash], c)
	}
	x.build(patterns)
	x.vendors.build()
	return x
})

func allCues() []cue {
	cues := append([]cue(nil), fixedCues...)
	for i := range credentialWords {
		cues = append(cues, cue{text: credentialWords[i].word, next: afterCredentialWord, kind: nameCue})
	}
	for i := range commands {
		for program := range strings.FieldsSeq(commands[i].programs) {
			cues = append(cues, cue{text: program, next: afterProgram, kind: programCue, command: &commands[i]})
		}
	}
	return cues
}

// cueHash files a cue under its last two bytes, in either case.
func cueHash(secondLast, last byte) uint8 { return (secondLast&31)*37 + last&31 }

func (c *cue) lane() lane {
	switch {
	case len(c.text) == 2:
		return tinyLane
	case len(c.text) == 3:
		return shortLane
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

// mayHoldName reports whether a credential's word may be in a name. It is much quicker than kindOfKey.
func (x *index) mayHoldName(name []byte) bool {
	return x.finds(name, x.laneBits[tinyLane]|x.laneBits[shortLane]|x.laneBits[nameLane])
}

// programCues returns the cues that a word may end in.
func (x *index) programCues(word []byte) []cue {
	return x.cues[cueHash(at(word, len(word)-2), at(word, len(word)-1))]
}
