package redact

import (
	"math/bits"
	"slices"
)

// A trigger is a short pattern that every match of some rule contains.
type trigger uint8

const (
	onLongRun   trigger = iota // vendor keys and random tokens
	onSeparator                // name=value and name: value
	onURL
	onDashes // private keys and --name value
	onBearer
)

const (
	// minRun is how many token bytes in a row every vendor key has.
	minRun = 18
	// stride is how many bytes the scan takes between looks at its state.
	stride = 6
)

// triggers gives the bytes allowed at each position of each trigger.
var triggers = [...][]string{
	onLongRun:   slices.Repeat([]string{tokenBytes}, minRun),
	onSeparator: {nameEndings(2) + nameEndings(1) + afterName, nameEndings(1) + afterName, ":="},
	onURL:       {":", `/\`, `/\`},
	onDashes:    {"-", "- ", lowercase + "B"},
	onBearer:    {"aA", "rR", "eE", "rR", " \t%\\"},
}

// An automaton looks for all triggers at once by the shift-or method. Each
// position of each trigger has a bit of the state, which is clear while the
// text read so far ends in the trigger up to that position. A trigger's last
// bit is followed by stride-1 spare ones, where a match survives until the
// next look.
type automaton struct {
	mismatch [256]uint64
	partial  uint64 // bits of matches under way
	complete uint64 // last and spare bits
	meaning  [64]struct {
		trigger trigger
		age     uint8 // bytes read since the match
	}
}

var candidates = newAutomaton()

func newAutomaton() (a automaton) {
	bit := 0
	for t, positions := range triggers {
		for i, allowed := range positions {
			set := setOf(allowed)
			for c, member := range &set {
				if !member {
					a.mismatch[c] |= 1 << bit
				}
			}
			if i < len(positions)-1 {
				a.partial |= 1 << bit
				bit++
			}
		}
		for age := range uint8(stride) {
			a.complete |= 1 << bit
			a.meaning[bit].trigger, a.meaning[bit].age = trigger(t), age
			bit++
		}
	}
	return a
}

// advance reads s from i until a stride completes a trigger or s ends. A last
// short stride is padded with zeros, so next may exceed len(s).
func (a *automaton) advance(s []byte, i int, state uint64) (next int, after uint64) {
	t, partial, complete := &a.mismatch, a.partial, a.complete
	for ; i+stride <= len(s); i += stride {
		b := s[i : i+stride : i+stride]
		state = (state&partial)<<stride | (t[b[0]]<<5 | t[b[1]]<<4 | t[b[2]]<<3 | t[b[3]]<<2 | t[b[4]]<<1 | t[b[5]])
		if state&complete != complete {
			return i + stride, state
		}
	}
	state &= partial
	for k := range stride {
		state = state<<1 | t[at(s, i+k)]
	}
	return i + stride, state
}

// A scanner applies the built-in rules to flat text. The matchers note how far
// they have read, so that no stretch is read again and again.
type scanner struct {
	text  []byte
	spans []span

	runEnd, keyEnd, valueEnd, bearerEnd int
	publicEnd                           int // of the last certificate or public key
}

// scan appends the secrets of text to spans.
func scan(text []byte, spans []span) []span {
	sc := scanner{text: text, spans: spans}
	for i, state := 0, candidates.partial; i < len(text); {
		i, state = candidates.advance(text, i, state)
		// From the high bits down, so that each trigger's matches come in text order.
		for found := ^state & candidates.complete; found != 0; {
			bit := bits.Len64(found) - 1
			found &^= 1 << bit
			meaning := candidates.meaning[bit]
			sc.match(meaning.trigger, i-1-int(meaning.age))
		}
		// The rest of a long run holds nothing more, except perhaps at its end.
		if resume := sc.runEnd - len("---BEGIN"); resume > i {
			i, state = resume, candidates.partial
		}
	}
	return sc.spans
}

// match runs the rules of a trigger whose last byte is at last.
func (sc *scanner) match(t trigger, last int) {
	switch t {
	case onLongRun:
		if last >= sc.runEnd {
			sc.longRun(last + 1 - minRun)
		}
	case onSeparator:
		sc.assignment(last)
	case onURL:
		sc.urlPassword(last - 2)
	case onDashes:
		sc.armour(last)
		sc.flag(last)
	case onBearer:
		sc.bearer(last)
	}
}

func (sc *scanner) longRun(start int) {
	sc.runEnd = token.skip(sc.text, start+minRun)
	if sc.runEnd-start == uuidLength && isUUIDAt(sc.text, start) {
		return // by far the most common run
	}
	sc.vendorKeys(start, sc.runEnd)
	if start >= sc.publicEnd {
		sc.randomTokens(start, sc.runEnd)
	}
}

func (sc *scanner) add(start, end int, rule Rule) {
	if start < end {
		sc.spans = append(sc.spans, span{start: start, end: end, rule: rule})
	}
}
