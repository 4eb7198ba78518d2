package redact

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// An index holds what is computed from the tables of rules.
type index struct {
	automaton
	anchors  [numLanes][256][]anchor // by anchorHash
	programs map[string][]*command
	vendors  vendorIndex
}

// An anchor is the piece of a cue that the automaton looks for. It is as long as its lane says.
type anchor struct {
	*cue
	end int // how far into the cue's text the anchor's last byte is
}

// sharedIndex is built when the first value is masked, so that a run with nothing to send doesn't pay for it.
var sharedIndex = sync.OnceValue(newIndex)

func newIndex() *index {
	x := &index{programs: map[string][]*command{}}
	var patterns [numLanes][]pattern
	cues := allCues()
	for i := range cues {
		c := &cues[i]
		l := c.lane()
		a := c.anchor()
		p := a.pattern(laneLengths[l])
		patterns[l] = append(patterns[l], p)
		x.file(a, l, p)
		if c.kind == programCue {
			x.programs[c.text] = append(x.programs[c.text], c.command)
		}
	}
	x.build(patterns)
	x.vendors.build()
	return x
}

func (c *cue) lane() lane {
	switch {
	case len(c.text) <= 2:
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

// anchor returns the stretch of the cue that ordinary words are least likely to have. Endings such as -ation would
// stop the automaton in every sentence.
func (c *cue) anchor() anchor {
	length := laneLengths[c.lane()]
	if len(c.text) < length {
		return anchor{cue: c, end: len(c.text)}
	}
	best, bestRarity := 0, -1
	for start := 0; start+length <= len(c.text); start++ {
		if r := rarity(c.text[start : start+length]); r > bestRarity {
			best, bestRarity = start, r
		}
	}
	if c.next != "" && bestRarity > 0 && rarity(c.text[len(c.text)+1-length:]) == bestRarity {
		return anchor{cue: c, end: len(c.text)}
	}
	return anchor{cue: c, end: best + length - 1}
}

// rarity counts the pairs of a text that are not common in words.
func rarity(text string) (n int) {
	for i := 1; i < len(text); i++ {
		if pairEvidence(text[i-1], text[i]) >= 0 {
			n++
		}
	}
	return n
}

func (a anchor) pattern(length int) pattern {
	var p pattern
	for i := a.end + 1 - length; i <= a.end; i++ {
		switch {
		case i < 0:
			p = append(p, printable)
		case i == len(a.text):
			p = append(p, a.next)
		case lower[a.text[i]]:
			p = append(p, a.text[i:i+1]+strings.ToUpper(a.text[i:i+1]))
		default:
			p = append(p, a.text[i:i+1])
		}
	}
	return p
}

// file lists an anchor under each hash that its pattern can give.
func (x *index) file(a anchor, l lane, p pattern) {
	for _, first := range []byte(p[len(p)-3]) {
		list := &x.anchors[l][anchorHash(first, p[len(p)-2][0])]
		if !slices.Contains(*list, a) {
			*list = append(*list, a)
		}
	}
}

// anchorHash takes the two bytes before an anchor's last, in either case.
func anchorHash(first, second byte) uint8 { return (first&31)*37 + second&31 }

// anchorsEndingAt returns the anchors of a lane whose last byte may be s[i].
func (x *index) anchorsEndingAt(l lane, s []byte, i int) []anchor {
	return x.anchors[l][anchorHash(at(s, i-2), at(s, i-1))]
}

// mayHoldName reports whether a credential's word is in a name. It is much quicker than kindOfKey.
func (x *index) mayHoldName(name []byte) bool {
	lanes := x.complete &^ (x.laneBits[runLane] | x.laneBits[programLane])
	state := x.partial
	for i := 0; i < len(name); {
		i, state = x.advance(name, i, state)
		for found := ^state & lanes; found != 0; found &= found - 1 {
			m := x.meaning[bits.TrailingZeros64(found)]
			last := i - int(m.age)
			for _, a := range x.anchorsEndingAt(m.lane, name, last) {
				if a.kind == nameCue && a.isAt(name, last-a.end) {
					return true
				}
			}
		}
	}
	return false
}
