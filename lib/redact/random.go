package redact

import "bytes"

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

// publicRuns are known by the text before them and by how they start.
var publicRuns = []struct{ before, start string }{
	{"h1:", ""}, {"sha256:", ""}, // go.sum and SSH fingerprints
	{"", "/var/folders/"}, {"", "/private/var/folders/"}, // temporary files on macOS
	{"#", "diff-"}, {`w/"`, ""}, {"list=", "PL"}, // a place in a pull request, an ETag and a playlist
	{"", "/nix/store/"}, {"", "bc1q"}, // a package's digest, and an address for donations
	{"//vercel.", "com/"},                                                           // a deployment's page
	{"join.slack.", "com/t/"},                                                       // a project's open invitation
	{"docs.google.", "com/"}, {"drive.google.", "com/"}, {"groups.google.", "com/"}, // ids of documents
}

// contentIDs start the digests by which IPFS knows files and names.
var contentIDs = []string{"bafy", "bafk", "k51qzi"}

var (
	vowel   = setOf("aeiouy")
	svgPath = setOf(numerals + "MmLlHhVvCcSsQqTtAaZz-")
)

// randomTokens masks the random stretches of a run of token bytes. The run may be a path, so the words, digests and
// ids between its punctuation divide it.
func (sc *scanner) randomTokens(start, end int) {
	sc.dottedToken(start, end)
	if end-start < minRandom || svgPath.all(sc.text[start:end]) || isInPackedData(sc.text, start, end) {
		return
	}
	s := sc.text[:end]
	start += escapeTail(s, start)
	if hasAt(s, start-1, "://") {
		start += len("//")
	}
	for _, public := range publicRuns {
		if hasAt(s, start, public.start) && hasFoldAt(s, start-len(public.before), public.before) {
			return
		}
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
	isDigest := hex >= 12 && hex == len(piece) || hex >= 24 && hex+8 >= len(piece) ||
		skipAny(s, i, contentIDs...) > i || hasAt(s, i-len("ipfs/"), "ipfs/")
	isWord := len(piece) >= 4 && len(piece) < minRandom && lower.all(piece) && vowel.any(piece)
	return end, isDigest || isWord
}

// publicIDEnd returns the end of the id or checksum whose prefix, less its last byte, is s[start:end].
func publicIDEnd(s []byte, start, end int) (idEnd int, ok bool) {
	if at(s, end) != '_' && at(s, end) != '-' || len(s)-end < 16 || !mayBePrefix(s, start, end) {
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

// mayBePrefix turns away most words of a path or an identifier: what follows an id's prefix is not a short word.
func mayBePrefix(s []byte, start, end int) bool {
	return lower[s[start]] && alnum.skip(upTo(s, end+9), end+1) == end+9 || hasAt(s, start, "sha")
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
	if end-start < minRandom || !looksRandom(sc.text[start:end]) || isLopsided(sc.text[start:end]) {
		return
	}
	isPunycode := bytes.Contains(sc.text[start:end], []byte("xn--"))
	isPublic := isPunycode || isNamedAsPublic(sc.text, start) || hasAt(sc.text, end, ".apps.googleusercontent.com")
	if !isPublic {
		sc.add(start, paddingEnd(sc.text, end), RandomToken)
	}
}

// publicNames end the name of a value that is random but no secret.
const publicNames wordList = "id ids etag integrity checksum digest hash fingerprint thumbprint sha cursor marker " +
	"boundary kid cid pubkey challenge"

var beforeValue = setOf(" \t\r\n\"'\\=:>[")

// isNamedAsPublic reports whether the value at i is assigned to a name such as requestId.
func isNamedAsPublic(s []byte, i int) bool {
	near := before(s, i, maxName+maxJudged)
	near = near[:dotted.skipBack(near, len(near))] // an id may have several parts
	if kind := lower.skipBack(near, max(0, len(near)-1)); at(near, len(near)-1) == ':' && quote[at(near, kind-1)] {
		near = near[:kind] // "invoice:<id>"
	}
	end := beforeValue.skipBack(near, len(near))
	operator := near[end:]
	if lineBreak.any(operator) && !bytes.Contains(operator, []byte("[")) {
		return false
	}
	if skipAny(near, end-2, `"x"`, `"y"`, `"n"`) > end {
		return true // the public part of a JSON Web Key
	}
	return bytes.ContainsAny(operator, "=:>") && namesPublicValue(near[nameByte.skipBack(near, end):end])
}

func namesPublicValue(name []byte) bool {
	word, start := lastWord(name, len(name))
	if equalFold(word, "value") {
		word, start = lastWord(name, start)
	}
	previous, _ := lastWord(name, start)
	if equalFold(word, "token") || equalFold(word, "key") {
		return wordList("page continuation pagination version public publishable idempotency").has(previous) &&
			string(word) != "TOKEN"
	}
	isPublic := publicNames.has(word) || hasFoldAt(name, start, "md5")
	return isPublic && !credentialParts.hasPartOf(name[:start]) && !sessionParts.hasPartOf(name[:start])
}

// maxParts bounds how many parts of a token are looked for on each side of a run.
const maxParts = 3

// dottedToken masks a token whose random parts are joined by dots, of which the run text[start:end] is one.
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
	if (looksRandom(whole) || isIDAndSecret(whole)) && !isNamedAsPublic(s, first) {
		sc.add(first, last, RandomToken)
	}
}

func isTokenPart(part []byte) bool {
	part = upTo(part, maxJudged)
	return len(part) >= 6 && base64URL.all(part) && (evidence(part) > 0 || len(part) >= 16 && hexDigit.all(part))
}
