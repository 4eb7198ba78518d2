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
			key, ok := entry.keyAt(s, i)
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
func (e *vendorEntry) keyAt(s []byte, i int) (key span, ok bool) {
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
	if !startsWord(s, i) && (len(e.text) < 4 || isGluedByChance(e.text, judged)) || isWords(judged) {
		return span{}, false
	}
	if f.rule == JWT && !isJWT(s, body) {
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

// isWords reports whether a key's body is an identifier, or words such as your-api-key.
func isWords(body []byte) bool {
	if hexOrDash.all(body) || upperAlnum.all(body) {
		return false
	}
	return digitBoundaries(body) <= 4 && !hasLongNumber(body) && evidence(body) < -len(body) && !hasOverlongWord(body)
}

func hasOverlongWord(s []byte) bool {
	for end := len(s); end > 0; {
		var word []byte
		word, end = lastWord(s, end)
		if len(word) >= overlongWord {
			return true
		}
	}
	return false
}

// keyEnd returns the end of a key's body. What is joined to it goes too, as many keys end in a checksum.
func keyEnd(s []byte, body int, set *byteSet) int {
	end := base64URL.skip(s, set.skip(s, body))
	return max(body, fullStop.skipBack(s, paddingEnd(s, end)))
}

const (
	// keyTags are the words that vendors put in a key's prefix.
	keyTags         wordList = "key apikey api pat sk ak rk pk token tok tkn secret sec sdk pri priv private access auth"
	environmentTags wordList = "live test prod production sandbox development"
	// idTags are short words that are put before a digest or an id.
	idTags wordList = "sha sha1 sha256 md5 tmp img src pkg cmd ref obj uid txn blk idx cfg pvc svc ctx tbl fn tx id db"

	// maxTag bounds the words before a key's body.
	maxTag = 20
	// maxDigest is the length of SHA-512 in hex.
	maxDigest = 128
)

// taggedKey masks a run that has the shape of a key from a vendor that the table doesn't know: a short tag, and then
// hex, a UUID or random text. Tags that are ordinary words, as in commit_<hex>, don't count.
func (sc *scanner) taggedKey(start, end int) {
	s := sc.text
	start += escapeTail(s, start)
	isFile := at(s, end) == '.' && letter[at(s, end+1)]
	if isFile || !base64URL.all(s[start:end]) {
		return
	}
	if isTwoLetterKey(s, start, end) || isIDAndSecret(s[start:end]) {
		sc.add(start, end, OtherVendorKey)
		return
	}
	run := s[start:end]
	tag, body := run[:tagLength(run)], run[tagLength(run):]
	if len(tag) < 3 || len(tag) > maxTag || len(body) < 14 {
		return
	}
	isRandom := !hexOrDash.all(body) && lower.any(body) && digitBoundaries(body) >= 2 && evidence(body) > 0
	if !isRandom && !looksGenerated(run) {
		return
	}
	isID := providerIDPrefixes.hasExactly(tag[:alnum.skip(tag, 0)+1]) || harmlessKeyKinds.hasWordOf(tag)
	if !isID && (isKeyTag(tag, body) || isAbbreviation(tag, body)) {
		sc.add(start, end, OtherVendorKey)
	}
}

// isKeyTag reports whether a tag says that its body is a key.
func isKeyTag(tag, body []byte) bool {
	first := tag[:alnum.skip(tag, 0)]
	last, _ := lastWord(tag, len(tag))
	if hexOrDash.all(body) {
		isCommit := len(body) == 40 && environmentTags.has(last)
		isKey := keyTags.has(last) || wordList("pat sk").has(first) || len(body) > maxDigest
		return len(body) >= 24 && (isKey || environmentTags.has(last) && !isCommit)
	}
	// Stripe's prod_… is a product, so the name of an environment counts only after another word.
	return keyTags.has(first) || keyTags.has(last) || environmentTags.has(last) && len(first)+1 < len(tag) ||
		wordList("secret token").hasPartOf(first)
}

// isTwoLetterKey knows the keys whose prefixes are too short for the table: Twilio's, and Vault's older tokens.
func isTwoLetterKey(s []byte, start, end int) bool {
	run := s[start:end]
	isTwilio := len(run) == 34 && hasAt(run, 0, "SK") && hexDigit.all(run[2:])
	isVault := len(run) == 24 && hasAt(s, start-2, "s.") && startsWord(s, start-2) && digit.any(run) && looksRandom(run)
	return isTwilio || isVault
}

// isIDAndSecret reports whether a run is long hex, a joiner and then random text. No digest is written so.
func isIDAndSecret(run []byte) bool {
	secret := run[alnum.skipBack(run, len(run)):]
	joiner := len(run) - len(secret) - 1
	if len(secret) < 16 || joiner < 32 || !hexDigit.all(run[joiner-32:joiner]) {
		return false
	}
	return upper.any(secret) && lower.any(secret) && evidence(secret) > 0
}

// isAbbreviation reports whether a tag is no word but a vendor's initials, and the body starts with long hex.
func isAbbreviation(tag, body []byte) bool {
	initials := tag[:alnum.skip(tag, 0)]
	if hexDigit.skip(body, 0) < 32 || !lower.all(initials) || idTags.has(initials) || len(tag) > 10 {
		return false
	}
	isWord := evidence(initials) <= -5*(len(initials)-1) && vowel.any(initials)
	// Builds and hosts are named with a dash and a digest.
	return tag[len(tag)-1] == '_' && !isWord
}
