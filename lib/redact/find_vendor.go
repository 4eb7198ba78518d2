package redact

import "strings"

// A keyFormat is a prefix and then at least minBody bytes of body. Each key must have minRun token bytes in a row that
// start no more than maxDottedPrefix bytes after its prefix does.
type keyFormat struct {
	rule     Rule
	prefixes string // with a space between each two, and each at least three bytes long
	body     *byteSet
	minBody  int
}

// A markedFormat is a key that is known by a mark in its middle or at its end.
type markedFormat struct {
	head    *byteSet
	minHead int
	marks   string // with a space between each two
	body    *byteSet
	minBody int
}

const (
	// maxDottedPrefix is how far before a run of token bytes a key may start.
	maxDottedPrefix = len("dp.st.some_long_name.")
	maxKeyOverlap   = len("github")
	// maxHead bounds the part of a key before its mark.
	maxHead = 96
)

// A vendorIndex files the prefixes and marks under their first three bytes.
type vendorIndex struct {
	first   [1 << 13]uint16 // the first entry with each headHash, or 0
	entries []vendorEntry
}

type vendorEntry struct {
	text   string
	format *keyFormat
	marked *markedFormat
	next   uint16 // the next entry with the same hash, or 0
}

func headHash(a, b, c byte) uint32 {
	return (uint32(a) | uint32(b)<<8 | uint32(c)<<16) * 0x9e3779b1 >> 19
}

func (x *vendorIndex) build() {
	x.entries = make([]vendorEntry, 1, 512)
	// Each entry goes before those with the same hash, so the first in the table is added last.
	for i := len(keyFormats) - 1; i >= 0; i-- {
		for prefix := range strings.FieldsSeq(keyFormats[i].prefixes) {
			x.add(vendorEntry{text: prefix, format: &keyFormats[i]})
		}
	}
	for i := range markedFormats {
		for mark := range strings.FieldsSeq(markedFormats[i].marks) {
			x.add(vendorEntry{text: mark, marked: &markedFormats[i]})
		}
	}
}

func (x *vendorIndex) add(entry vendorEntry) {
	hash := headHash(entry.text[0], entry.text[1], entry.text[2])
	entry.next = x.first[hash]
	x.first[hash] = uint16(len(x.entries))
	x.entries = append(x.entries, entry)
}

var prefixJoiner = setOf(".:~!$|")

// vendorKeys finds the keys that start in or just before a run of token bytes. Encoded data has every short prefix in
// it somewhere, so there they count for less.
func (sc *scanner) vendorKeys(start, end int, isData bool) {
	s := sc.text
	x := &sc.index.vendors
	if prefixJoiner[at(s, start-1)] {
		start -= maxDottedPrefix
	}
	for i := max(start, sc.readTo.key); i < end && i+2 < len(s); i++ {
		for n := x.first[headHash(s[i], s[i+1], s[i+2])]; n != 0; n = x.entries[n].next {
			entry := &x.entries[n]
			if !hasAt(s, i, entry.text) || isData && i > start && base64Std.all([]byte(entry.text)) {
				continue
			}
			key, ok := sc.keyAt(entry, i)
			if ok {
				sc.spans = append(sc.spans, key)
				// The key's last letters may be the prefix of the next.
				sc.readTo.key = max(i+1, key.end-maxKeyOverlap)
				i = sc.readTo.key - 1
				break
			}
		}
	}
}

// keyAt returns the key that has the entry's prefix or mark at i. It reads far only where it finds one.
func (sc *scanner) keyAt(e *vendorEntry, i int) (key span, ok bool) {
	s := sc.text
	body := i + len(e.text)
	if m := e.marked; m != nil {
		near := before(s, i, maxHead)
		head := len(near) - m.head.skipBack(near, len(near))
		if head < m.minHead || m.body.skip(upTo(s, body+m.minBody), body) < body+m.minBody {
			return span{}, false
		}
		start := i - head + escapeTail(s, i-head)
		return span{start: start, end: keyEnd(s, body, m.body), rule: OtherVendorKey}, true
	}
	f := e.format
	judged := s[body:f.body.skip(upTo(s, body+max(f.minBody, maxJudged)), body)]
	if len(judged) < f.minBody {
		return span{}, false
	}
	// Short prefixes are also the ends of words: task-, monkeyJar.
	if !startsWord(s, i) && (len(e.text) < 4 || isGluedByChance(e.text, judged)) {
		return span{}, false
	}
	if f.rule == JWT && !isJWT(s, body) || sc.isExempt(candidate{form: vendorKey, start: body, end: body + len(judged)}) {
		return span{}, false
	}
	end := keyEnd(s, body, f.body)
	return span{start: i, end: end, rule: f.rule}, true
}

// maxJWTHeader leaves room for a header that holds a public key.
const maxJWTHeader = 1024

// isJWT tells a token, which has several parts, from other JSON in base64.
func isJWT(s []byte, header int) bool {
	near := upTo(s, header+maxJWTHeader)
	end := base64URL.skip(near, header)
	return at(near, end) == '.' || hasAt(s, header, "hbGciOi") || hasAt(s, header, "0eXAiOi") // {"alg": and {"typ":
}

// isGluedByChance reports whether a prefix in the middle of a word is likelier part of that word than a key's.
func isGluedByChance(prefix string, body []byte) bool {
	if alnum.all([]byte(prefix)) {
		return prefix != "AKIA" && prefix != "AIza"
	}
	return len(prefix) < 6 && (hexDigit.all(body) || len(body) < 20)
}

// keyEnd returns the end of a key's body. What is joined to it goes too, as many keys end in a checksum.
func keyEnd(s []byte, body int, set *byteSet) int {
	end := base64URL.skip(s, set.skip(s, body))
	return max(body, fullStop.skipBack(s, paddingEnd(s, end)))
}
