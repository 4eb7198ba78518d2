package redact

// overlongWord is a length that few words have.
const overlongWord = 16

// The bits of runTraits.
const (
	inRun = 1 << iota
	digitTrait
	capitalTrait
	// keepsCounting, shifted down, is a mask for the length of a word. Only a small letter has it, so the lengths along
	// "ab_cd" are 1, 2, 0, 1, 2.
	keepsCounting = (2*overlongWord - 1) << 3
)

var runTraits = func() (traits [256]uint8) {
	give := func(members string, bits uint8) {
		for i := range len(members) {
			traits[members[i]] |= bits
		}
	}
	give(tokenBytes, inRun)
	give(numerals, digitTrait)
	give(uppercase, capitalTrait)
	give(lowercase, keepsCounting)
	return traits
}()

// readRun returns the end of the run of token bytes at start, and whether it is plainly an id, a path or an identifier.
// Most runs are, and this spares them the other rules.
func readRun(s []byte, start int) (end int, plain bool) {
	if isUUIDAt(s, start) && !token[at(s, start+uuidLength)] {
		return start + uuidLength, true
	}
	if id := skipAny(s, start, "msg_01", "toolu_01", "req_01"); id > start {
		if end = alnum.skip(upTo(s, id+uuidLength), id); !token[at(s, end)] {
			return end, true
		}
	}
	return readWords(s, start)
}

// readWords is readRun for words, which have no digit, no two capitals together and no overlong word. It avoids
// branches, which a processor would fail to predict.
func readWords(s []byte, start int) (end int, plain bool) {
	var previous, oddities, wordLength, wordLengths uint8
	for end = start; end < len(s) && runTraits[s[end]] != 0; end++ {
		traits := runTraits[s[end]]
		oddities |= traits & (previous | digitTrait)
		previous = traits
		wordLength = (wordLength + 1) & (traits >> 3)
		wordLengths |= wordLength
	}
	return end, oddities&(digitTrait|capitalTrait) == 0 && wordLengths < overlongWord
}
