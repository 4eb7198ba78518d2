package redact

import (
	"encoding/binary"
	"slices"
)

// The automaton looks for all cues at once, by the shift-or method.
//
// Its state is a 64-bit word that is divided into lanes. A lane looks for patterns of one length, and has a bit for
// each place in them. That bit is clear while the text read so far could end in a pattern up to that place. Reading a
// byte shifts the state left, and sets the bits of the places where that byte can't be. Bytes are read two at a time.
//
// Patterns that share a lane blur into each other, so a match is only a candidate. None is ever missed.
type automaton struct {
	mismatch [1 << 16]uint64 // the bits that each pair of bytes sets
	partial  uint64          // the bits of matches under way
	complete uint64          // the bits of finished matches
	laneBits [numLanes]uint64
	meaning  [64]match // of each bit of complete
}

// A match says which lane found a candidate, and how many bytes have been read since its last.
type match struct {
	lane lane
	age  uint8
}

type lane uint8

const (
	runLane     lane = iota // minRun token bytes in a row
	tinyLane                // cues of two bytes
	shortLane               // cues of three bytes
	nameLane                // the ends of longer credential words
	programLane             // the ends of all other cues
	numLanes
)

// laneLengths gives the length of each lane's patterns. A cue's pattern includes the byte after it.
var laneLengths = [numLanes]int{runLane: minRun, tinyLane: 3, shortLane: 4, nameLane: 5, programLane: 5}

const (
	// minRun is how many token bytes in a row every vendor's key has.
	minRun = 20
	// stride is how many bytes are read between looks at the state. A lane's last bit is followed by stride-1 spare
	// ones, in which a match survives until the next look.
	stride = 6
)

// A pattern gives the bytes that are allowed at each of its places.
type pattern []string

// build fills in an empty automaton. Each pattern must be as long as its lane says.
func (a *automaton) build(patterns [numLanes][]pattern) {
	var firstBit [numLanes]int
	var opening, closing [256]uint64
	var places uint64
	bit := 0
	for l, length := range laneLengths {
		firstBit[l] = bit
		last := bit + length - 1
		// The pair after the last place has only its first byte in the pattern, and the first pair only its second.
		places |= bitRange(bit, length+1)
		for _, p := range patterns[l] {
			setBit(&opening, p[0], bit)
			setBit(&closing, p[length-1], last+1)
		}
		a.partial |= bitRange(bit, length-1)
		a.complete |= bitRange(last, stride)
		a.laneBits[l] = bitRange(bit, length-1+stride)
		for age := range stride {
			a.meaning[last+age] = match{lane: lane(l), age: uint8(age)}
		}
		bit = last + stride
	}
	for pair := range a.mismatch {
		a.mismatch[pair] = places &^ (closing[pair&0xff] | opening[pair>>8])
	}
	// All places of a run are alike, which saves going through them one by one.
	a.allow(tokenBytes, tokenBytes, bitRange(firstBit[runLane]+1, minRun-1))
	for l := runLane + 1; l < numLanes; l++ {
		for _, p := range patterns[l] {
			for place := 1; place < len(p); place++ {
				a.allow(p[place-1], p[place], 1<<(firstBit[l]+place))
			}
		}
	}
}

// runPattern is the one pattern of runLane.
func runPattern() pattern { return slices.Repeat(pattern{tokenBytes}, minRun) }

func bitRange(first, count int) uint64 { return (1<<count - 1) << first }

func setBit(table *[256]uint64, members string, bit int) {
	for i := range len(members) {
		table[members[i]] |= 1 << bit
	}
}

// allow clears bits for each pair of one of firsts and one of seconds.
func (a *automaton) allow(firsts, seconds string, bits uint64) {
	for i := range len(firsts) {
		for k := range len(seconds) {
			a.mismatch[int(seconds[k])<<8|int(firsts[i])] &^= bits
		}
	}
}

// advance reads s from i until a stride completes a match or s has been read. The text is followed by zeros, of which
// it reads at least one, so it has all been read when next exceeds len(s).
func (a *automaton) advance(s []byte, i int, state uint64) (next int, after uint64) {
	partial, complete := a.partial, a.complete
	for ; i+stride <= len(s); i += stride {
		state = (state&partial)<<stride | a.read((*[stride]byte)(s[i:i+stride]))
		if state&complete != complete {
			return i + stride, state
		}
	}
	var padded uint64
	for k := len(s) - 1; k >= i; k-- {
		padded = padded<<8 | uint64(s[k])
	}
	t := &a.mismatch
	return i + stride, (state&partial)<<stride | t[uint16(padded)]<<4 | t[uint16(padded>>16)]<<2 | t[uint16(padded>>32)]
}

// read returns the bits that one stride sets.
func (a *automaton) read(b *[stride]byte) uint64 {
	le := binary.LittleEndian
	return a.mismatch[le.Uint16(b[0:])]<<4 | a.mismatch[le.Uint16(b[2:])]<<2 | a.mismatch[le.Uint16(b[4:])]
}

// finds reports whether any of the lanes with the given bits has a candidate in s.
func (a *automaton) finds(s []byte, lanes uint64) bool {
	state := a.partial
	for i := 0; i <= len(s); {
		i, state = a.advance(s, i, state)
		if ^state&a.complete&lanes != 0 {
			return true
		}
	}
	return false
}
