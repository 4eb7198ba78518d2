package redact

import (
	"bytes"
	"math/bits"
)

// A scanner applies the built-in rules to flat text.
type scanner struct {
	index *index
	spans []span
	words []word // of the command being read
	depth int    // how many decodings lie between the text and the caller's

	text     []byte
	coloured bool // the text has colour codes
	readTo   progress
}

// progress says how far each matcher that can read far has read. It skips the cues before that, which keeps time
// linear.
type progress struct {
	run, key, public, tokenList, name, value, bearer, manifest, percent, entity int

	// One command may hold another, so commands may overlap until they have been read several times over.
	command, commandBytes int
}

// scan records the secrets of text.
func (sc *scanner) scan(text []byte) {
	sc.text = text
	sc.readTo = progress{}
	sc.coloured = bytes.IndexByte(text, escapeByte) >= 0
	a := &sc.index.automaton
	state := a.partial
	for i := 0; i < len(text); {
		i, state = a.advance(text, i, state)
		// From the high bits down, so that each lane's matches come in the order of the text.
		for found := ^state & a.complete; found != 0; {
			bit := bits.Len64(found) - 1
			found &^= 1 << bit
			m := a.meaning[bit]
			last := i - int(m.age)
			if m.lane != runLane {
				sc.matchCues(m.lane, last)
				continue
			}
			if last >= sc.readTo.run {
				sc.longRun(last + 1 - minRun)
			}
			found &^= a.laneBits[runLane]
		}
		if sc.readTo.run > i {
			state |= a.laneBits[runLane] // or else each stride of the run would stop here
		}
	}
	sc.schemelessLogins()
}

// matchCues runs the matcher of each of a lane's cues that ends just before end.
func (sc *scanner) matchCues(l lane, end int) {
	s := sc.text
	cues := sc.index.cuesEndingAt(s, end)
	for i := range cues {
		if c := &cues[i]; c.endsAt(s, end) && c.lane() == l {
			sc.match(c, end-len(c.text), end)
		}
	}
}

func (sc *scanner) match(c *cue, start, end int) {
	switch c.kind {
	case nameCue:
		sc.namedValue(start, end)
	case programCue:
		sc.commandLine(c.command, start, end)
	case callCue:
		sc.loginCall(c.call, end+1)
	case markCue:
		sc.vendorKeys(start-1, start+1, false)
	case urlCue:
		sc.urlPassword(start)
	case armourCue:
		sc.armour(start)
	case bearerCue:
		sc.bearer(end)
	case identifiedCue:
		sc.identifiedBy(end)
	case hereStringCue:
		sc.hereString(start)
	case colourCue:
		sc.coloured = true
	case percentCue:
		sc.percentEncoded(start)
	case entityCue:
		sc.entityEncoded(start)
	}
}

// longRun judges the run of token bytes that begins at start.
func (sc *scanner) longRun(start int) {
	s := sc.text
	if isUUIDAt(s, start) && !token[at(s, start+uuidLength)] {
		sc.readTo.run = start + uuidLength
		return
	}
	end, plain := readRun(s, start)
	sc.readTo.run = end
	if plain {
		return
	}
	isData := start < sc.readTo.public
	if !isData {
		isData = sc.encodedData(start, end)
	}
	sc.vendorKeys(start, end, isData)
	if !isData {
		sc.taggedKey(start, end)
		sc.randomTokens(start, end)
	}
}
