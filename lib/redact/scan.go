package redact

import "math/bits"

// A scanner applies the built-in rules to flat text. It runs the finder of each cue, and keeps those of their
// proposals for which no exemption holds.
type scanner struct {
	index      *index
	exemptions *exemptionsByForm
	hasher     *hasher
	memories   [2]*Memory // of the family, and of the value being masked
	depth      int        // how many decodings lie between the text and the caller's

	spans  []span
	words  []word // of the command being read
	judged candidate

	text     []byte
	key      []byte // under which the text is a string of a JSON object
	coloured bool   // the text has colour codes
	eventful bool   // the text has a cue, a copy, or a run that is not plain
	readTo   progress
}

// progress says how far each finder that can read far has read. It skips the cues before that, which keeps time
// linear.
type progress struct {
	run, key, public, tokenList, name, value, bearer, manifest, table, percent, entity int

	tableHeader int // where the first line of that table starts

	// One command may hold another, so commands may overlap until they have been read several times over.
	command, commandBytes int
}

// scan records the secrets of text.
func (sc *scanner) scan(text []byte) {
	sc.text = text
	sc.readTo = progress{}
	sc.coloured = false
	sc.eventful = false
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
	for _, memory := range sc.memories {
		if memory != nil {
			sc.copies(memory)
		}
	}
}

// matchCues runs the finder of each of a lane's cues whose anchor ends with text[last].
func (sc *scanner) matchCues(l lane, last int) {
	for _, a := range sc.index.anchorsEndingAt(l, sc.text, last) {
		if start := last - a.end; a.isAt(sc.text, start) {
			sc.eventful = true
			sc.match(a.cue, start, start+len(a.text))
		}
	}
}

func (sc *scanner) match(c *cue, start, end int) {
	switch c.kind {
	case nameCue:
		sc.valueOfName(start, end)
	case programCue:
		sc.commandLine(c.command, start, end)
	case callCue:
		sc.loginCall(c.call, end+1)
	case markCue:
		sc.vendorKeys(start-1, start+1, false)
	case urlCue:
		sc.urlLogin(start)
	case atSignCue:
		sc.schemelessLogin(end)
	case armourCue:
		sc.armouredBlock(start)
	case bearerCue:
		sc.bearer(end)
	case identifiedCue:
		sc.identifiedBy(end)
	case passwordFlagCue:
		sc.passwordFlag(start, end)
	case pgpassCue:
		sc.pgpassEntry(start)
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
	end, plain := readRun(s, start)
	sc.readTo.run = end
	if plain {
		return
	}
	sc.eventful = true
	isData := start < sc.readTo.public
	isOdd := !isData && mayBeRandom(s[start:end])
	if isOdd {
		isData = sc.readEncodedData(start, end)
	}
	sc.vendorKeys(start, end, isData)
	if isOdd && !isData {
		sc.taggedKeys(start, end)
		sc.randomTokens(start, end)
	}
}
