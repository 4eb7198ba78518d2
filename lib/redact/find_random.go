package redact

import "bytes"

// This file finds the long tokens that look random. Digests, UUIDs and the ids of providers are no such tokens.

const (
	// minRandom is the shortest token that is masked for its looks alone.
	minRandom = 30
	// maxPublicID bounds what an id's prefix can shield.
	maxPublicID = 96
	uuidLength  = 36
)

// These start things that are random but no secret.
const (
	providerIDPrefixes wordList = "toolu_ srvtoolu_ mcptoolu_ tooluse_ msg_ msgbatch_ req_ container_ call_ " +
		"chatcmpl- cmpl- resp_ fc_ rs_ ws_ ctc_ mcp_ cntr_ conv_ vs_ asst_ thread_ run_ step_ file_ file- batch_ " +
		"ses_ prt_ gen- evt_ dpl_ prj_ team_ org_ cus_ sub_ price_ acct_"
	digestPrefixes wordList = "sha1- sha256- sha384- sha512-"
)

var vowel = setOf("aeiouy")

// randomTokens proposes the random stretches of a run of token bytes. The run may be a path, so the words, digests and
// ids between its punctuation divide it.
func (sc *scanner) randomTokens(start, end int) {
	sc.dottedToken(start, end)
	if end-start < minRandom {
		return
	}
	s := sc.text[:end]
	start += escapeTail(s, start)
	if hasAt(s, start-1, "://") {
		start += len("//")
	}
	if sc.isExempt(candidate{form: oddRun, start: start, end: end}) {
		return
	}
	for i := start; i < end; i++ {
		next, harmless := readPiece(s, i)
		if harmless {
			sc.judgeStretch(start, i-1)
			start = next + 1
		}
		i = next
	}
	sc.judgeStretch(start, end)
}

// readPiece reads the letters and digits at i, or the whole id that they start.
func readPiece(s []byte, i int) (end int, harmless bool) {
	if isUUIDAt(s, i) {
		return i + uuidLength, true
	}
	end = alnum.skip(s, i)
	if idEnd, ok := publicIDEnd(s, i, end); ok {
		return idEnd, true
	}
	piece := s[i:end]
	if hasAt(piece, 0, "0x") {
		piece = bytes.TrimRight(piece, "nUL") // the number's type
	}
	// A digest may have a short tag, like the 0x of an address.
	hex := len(piece) - hexDigit.skipBack(piece, len(piece))
	isDigest := hex >= 12 && hex == len(piece) || hex >= 24 && hex+8 >= len(piece)
	isWord := len(piece) >= 4 && len(piece) < minRandom && lower.all(piece) && vowel.any(piece)
	return end, isDigest || isWord
}

// publicIDEnd returns the end of the id or checksum whose prefix, less its last byte, is s[start:end].
func publicIDEnd(s []byte, start, end int) (idEnd int, ok bool) {
	if at(s, end) != '_' && at(s, end) != '-' || len(s)-end < 16 || !lower[s[start]] {
		return 0, false
	}
	near := upTo(s, end+maxPublicID)
	switch prefix := s[start : end+1]; {
	case providerIDPrefixes.hasExactly(prefix), isSortableID(s, start, end):
		idEnd = identifier.skip(near, end+1)
	case digestPrefixes.hasExactly(prefix):
		idEnd = base64Std.skip(near, end+1)
	default:
		return 0, false
	}
	return idEnd, idEnd < end+maxPublicID
}

// isSortableID reports whether the tag s[start:end] starts an id such as wrkspc_01…, whose first digits are a time's.
func isSortableID(s []byte, start, end int) bool {
	tag := s[start:end]
	return hasAt(s, end, "_01") && len(tag) >= 3 && lower.all(tag) && !keyTags.has(tag) && startsWord(s, start)
}

func isUUIDAt(s []byte, i int) bool {
	if i+uuidLength > len(s) {
		return false
	}
	u := s[i : i+uuidLength]
	hasDashes := u[8] == '-' && u[13] == '-' && u[18] == '-' && u[23] == '-'
	return hasDashes && hexOrDash.all(u) && !alnum[at(s, i+uuidLength)]
}

func (sc *scanner) judgeStretch(start, end int) {
	if end-start >= minRandom && looksRandom(sc.text[start:end]) {
		sc.proposeToken(randomToken, RandomToken, start, paddingEnd(sc.text, end))
	}
}

// proposeToken gives a token that is all of a JSON string the name of that string.
func (sc *scanner) proposeToken(f form, rule Rule, start, end int) {
	sc.propose(candidate{form: f, rule: rule, start: start, end: end, owner: sc.ownerOf(start)})
}

// ownerOf returns the JSON key of a text that has only base64 up to i.
func (sc *scanner) ownerOf(i int) owner {
	if i > maxJudged || !anyBase64.all(sc.text[:i]) {
		return owner{}
	}
	return owner{name: sc.key}
}

// maxParts bounds how many parts of a token are looked for on each side of a run.
const maxParts = 3

// dottedToken proposes a token whose random parts are joined by dots, of which the run text[start:end] is one.
func (sc *scanner) dottedToken(start, end int) {
	s := sc.text
	if at(s, start-1) != '.' && at(s, end) != '.' || !isTokenPart(s[start:end]) {
		return
	}
	first, last := start+escapeTail(s, start), end
	for n := 0; n < maxParts && at(s, first-1) == '.'; n++ {
		near := before(s, first-1, maxJudged)
		part := near[base64URL.skipBack(near, len(near)):]
		if !isTokenPart(part) {
			break
		}
		first -= 1 + len(part)
	}
	for n := 0; n < maxParts && at(s, last) == '.'; n++ {
		part := s[last+1 : base64URL.skip(upTo(s, last+maxJudged), last+1)]
		if !isTokenPart(part) {
			break
		}
		last += 1 + len(part)
	}
	whole := s[first:last]
	if len(whole) == end-start || len(whole) < minRandom || !upper.any(whole) || !lower.any(whole) {
		return
	}
	if looksRandom(whole) || isIDAndSecret(whole) {
		sc.proposeToken(randomToken, RandomToken, first, last)
	}
}

func isTokenPart(part []byte) bool {
	part = upTo(part, maxJudged)
	return len(part) >= 6 && base64URL.all(part) && (evidence(part) > 0 || len(part) >= 16 && hexDigit.all(part))
}
