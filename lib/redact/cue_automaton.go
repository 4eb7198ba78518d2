package redact

import "encoding/binary"

// The automaton looks for all cues at once, by the shift-or method.
//
// It reads the text as overlapping pairs of bytes. Its state is a 64-bit word that is divided into lanes. A lane looks
// for patterns of one length, and has a bit for each pair in them. That bit is clear while the text read so far could
// end in a pattern up to that pair. Each pair of the text shifts the state left, and sets the bits of the places where
// it can't be.
//
// Patterns that share a lane blur into each other, so a match is only a candidate. None is ever missed.
type automaton struct {
	mismatch [1 << 16]uint64 // the bits that each pair sets
	partial  uint64          // the bits of matches under way
	complete uint64          // the bits of finished matches
	laneBits [numLanes]uint64
	meaning  [64]match // of each bit of complete
}

// A match says which lane found a candidate, and how many pairs have been read since its last.
type match struct {
	lane lane
	age  uint8
}

type lane uint8

const (
	runLane     lane = iota // minRun token bytes in a row
	twoLane                 // cues of two bytes
	threeLane               // cues of three bytes
	fourLane                // cues of four bytes
	nameLane                // the ends of longer credentials' words
	programLane             // the ends of all other cues
	numLanes
)

// laneLengths gives the length in bytes of each lane's patterns. A cue's pattern includes the byte after it.
var laneLengths = [numLanes]int{runLane: minRun, twoLane: 3, threeLane: 4, fourLane: 5, nameLane: 6, programLane: 6}

const (
	// minRun is how many token bytes in a row every vendor's key has.
	minRun = 20
	// stride is how many pairs are read between looks at the state. A lane's last bit is followed by stride-1 spare
	// ones, in which a match survives until the next look.
	stride = 5
)

// A pattern gives the bytes that are allowed at each of its places.
type pattern []string

// build fills in an empty automaton. Each pattern must be as long as its lane says. The runLane needs none.
func (a *automaton) build(patterns [numLanes][]pattern) {
	var firstBit [numLanes]int
	var pairBits [numLanes]uint64
	var allPairBits uint64
	bit := 0
	for l, length := range laneLengths {
		pairs := length - 1
		last := bit + pairs - 1
		firstBit[l] = bit
		pairBits[l] = bitRange(bit, pairs)
		allPairBits |= pairBits[l]
		a.partial |= bitRange(bit, pairs-1)
		a.complete |= bitRange(last, stride)
		a.laneBits[l] = bitRange(bit, pairs-1+stride)
		for age := range stride {
			a.meaning[last+age] = match{lane: lane(l), age: uint8(age)}
		}
		bit = last + stride
	}
	for pair := range a.mismatch {
		a.mismatch[pair] = allPairBits
	}
	a.allow(tokenBytes, tokenBytes, pairBits[runLane])
	for l := range numLanes {
		for _, p := range patterns[l] {
			for pair := range len(p) - 1 {
				a.allow(p[pair], p[pair+1], 1<<(firstBit[l]+pair))
			}
		}
	}
}

func bitRange(first, count int) uint64 { return (1<<count - 1) << first }

// allow clears bits for each pair of one of firsts and one of seconds.
func (a *automaton) allow(firsts, seconds string, bits uint64) {
	for k := range len(seconds) {
		for i := range len(firsts) {
			a.mismatch[int(seconds[k])<<8|int(firsts[i])] &^= bits
		}
	}
}

// advance reads the pairs that start at s[i] and after, until a stride completes a match or s ends. The text is taken
// to be followed by zeros, so next may exceed len(s). The last pair that was read ends at next.
func (a *automaton) advance(s []byte, i int, state uint64) (next int, after uint64) {
	t, partial, complete := &a.mismatch, a.partial, a.complete
	le := binary.LittleEndian
	for last := len(s) - stride; i >= 0 && i < last; i += stride {
		b := (*[stride + 1]byte)(s[i : i+stride+1])
		pairs := t[le.Uint16(b[0:])]<<1 | t[le.Uint16(b[1:])]
		pairs = pairs<<1 | t[le.Uint16(b[2:])]
		pairs = pairs<<1 | t[le.Uint16(b[3:])]
		pairs = pairs<<1 | t[le.Uint16(b[4:])]
		state = (state&partial)<<stride | pairs
		if state&complete != complete {
			return i + stride, state
		}
	}
	var rest uint64
	for k := len(s) - 1; k >= i; k-- {
		rest = rest<<8 | uint64(s[k])
	}
	pairs := t[uint16(rest)]<<4 | t[uint16(rest>>8)]<<3 | t[uint16(rest>>16)]<<2 | t[uint16(rest>>24)]<<1
	return i + stride, (state&partial)<<stride | pairs | t[uint16(rest>>32)]
}
