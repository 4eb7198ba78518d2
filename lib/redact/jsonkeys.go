package redact

import (
	"bytes"
	"strconv"
)

// numberEqualKeys returns masked text in which no JSON object has two masked keys that are equal. The second becomes
// "[REDACTED] 2", and so on. Readers would otherwise lose a value, or refuse the line.
func (m *Masker) numberEqualKeys(s []byte) []byte {
	places, numbers := equalKeys(s, 0)
	if len(places) == 0 {
		return s
	}
	out := m.next[:0]
	copied := 0
	for i, place := range places {
		out = append(out, s[copied:place.end]...)
		out = strconv.AppendInt(append(out, ' '), int64(numbers[i]), 10)
		copied = place.end
	}
	m.next = append(out, s[copied:]...)
	return m.next
}

// equalKeys returns an empty span at the end of each masked key that repeats one of its object, and the number that
// it needs. It looks into JSON held in strings too.
func equalKeys(doc []byte, layer int) (places []span, numbers []int) {
	if layer == maxLayers || !opensLikeJSON(doc) {
		return nil, nil
	}
	seen := map[maskedKey]int{}
	eachAtomOf(doc, func(a atom) {
		raw := doc[a.start:a.end]
		if !bytes.Contains(raw, []byte(Mask)) && !bytes.Contains(raw, []byte(`\u00`)) {
			return
		}
		text := jsonEscapes.decoded(raw)
		if a.object == notAKey {
			innerPlaces, innerNumbers := equalKeys(text, layer+1)
			jsonEscapes.mapBack(innerPlaces, raw, a.start)
			places = append(places, innerPlaces...)
			numbers = append(numbers, innerNumbers...)
		} else if number := claimKey(seen, maskedKey{a.object, string(text)}); number > 1 {
			places = append(places, span{start: a.end, end: a.end})
			numbers = append(numbers, number)
		}
	})
	return places, numbers
}

// A maskedKey is a key of the object that starts at a position.
type maskedKey struct {
	object int
	name   string
}

// claimKey returns the least number that makes a key new to its object, where 1 is the key as it is. For each key that
// is taken, seen holds the last number that was tried.
func claimKey(seen map[maskedKey]int, key maskedKey) int {
	number := seen[key] + 1
	for number > 1 {
		numbered := maskedKey{key.object, key.name + " " + strconv.Itoa(number)}
		if seen[numbered] == 0 {
			seen[numbered] = 1
			break
		}
		number++
	}
	seen[key] = number
	return number
}
