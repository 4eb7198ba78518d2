package redact

import (
	"bytes"
	"unicode/utf8"
)

// This file knows what is random but no secret: ids, checksums and encoded data.

const (
	// publicNames end the name of such a value.
	publicNames wordList = "id ids etag integrity checksum digest hash fingerprint thumbprint sha cursor marker " +
		"boundary kid cid pubkey challenge"
	// publicKinds do so before "key" or "token".
	publicKinds wordList = "page continuation pagination version public publishable idempotency"
)

var beforeValue = setOf(" \t\r\n\"'\\=:>[")

// isNamedAsPublic reports whether the candidate is assigned to a name such as requestId.
func isNamedAsPublic(c *candidate) bool {
	if c.name != nil {
		return namesPublicValue(c.name)
	}
	near := c.before()
	near = near[:dotted.skipBack(near, len(near))] // an id may have several parts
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
	if equalFold(word, "token") || equalFold(word, "key") {
		previous, _ := lastWord(name, start)
		return publicKinds.has(previous) && string(word) != "TOKEN" // FACEBOOK_PAGE_TOKEN is a secret
	}
	isPublic := publicNames.has(word) || hasFoldAt(name, start, "md5")
	return isPublic && !credentialParts.hasPartOf(name[:start]) && !sessionParts.hasPartOf(name[:start])
}

// idTags are the words that are put before a digest or an id.
const idTags wordList = "sha md blake hash digest checksum commit rev ref tree blob object obj id uid uuid guid tmp " +
	"temp diff name env cache build bundle chunk asset artifact dist release version snapshot backup img image layer " +
	"src pkg cmd lib file dir data db tbl idx col tx txn blk block cfg pvc pod svc node host vol ctx fn func var " +
	"self test mock user usr org team account acct project proj workspace session sess trace span request req " +
	"response job task run step event item msg message doc record row order agent tool call thread chat conv " +
	"cus sub pi ch pm in price prod plan client cl dpl prj ft cp"

// hasTagOfID knows commit_<hex> and cache_key_<hex>.
func hasTagOfID(c *candidate) bool {
	tag := c.text[:tagLength(c.text)]
	if len(tag) == 0 {
		return idTags.has(c.text[:max(0, len(c.text)-32)])
	}
	isID := providerIDPrefixes.hasExactly(tag[:alnum.skip(tag, 0)+1]) || harmlessKeyKinds.hasWordOf(tag)
	return isID || idTags.hasWordOf(tag) && !isKeyTag(tag, c.text[len(tag):])
}

// publicRuns are known by the text before them and by how they start.
var publicRuns = []struct{ before, start string }{
	{"h1:", ""}, {"sha256:", ""}, // go.sum and SSH fingerprints
	{"", "/var/folders/"}, {"", "/private/var/folders/"}, // temporary files on macOS
	{"", "/nix/store/"}, {"#", "diff-"}, // a package's digest, and a place in a pull request
	{"", "bc1q"}, {"join.slack.", "com/t/"}, // a project's address for donations, and its open invitation
	{"", "bafy"}, {"", "bafk"}, {"", "k51qzi"}, {"", "/ipfs/"}, {"", "/ipns/"}, // IPFS's ids and names
	{"", "xn--"}, {`w/"`, ""}, {"list=", "PL"}, // Punycode, an ETag, a playlist
	{"//vercel.", "com/"},                                                           // a deployment's page
	{"docs.google.", "com/"}, {"drive.google.", "com/"}, {"groups.google.", "com/"}, // ids of documents
}

func isPublicRun(c *candidate) bool {
	for _, public := range publicRuns {
		if hasAt(c.text, 0, public.start) && hasFoldAt(c.doc, c.start-len(public.before), public.before) {
			return true
		}
	}
	return false
}

var svgPath = setOf(numerals + "MmLlHhVvCcSsQqTtAaZz-")

// dataStarts begin the base64 of well-known kinds of file: PNG, JPEG, GIF, WebP, PDF, zip, gzip, bzip2, WebAssembly,
// WOFF, and public keys for SSH and X.509.
var dataStarts = []string{
	"iVBORw0KGgo", "/9j/4", "/9j/2", "R0lGOD", "UklGR", "JVBERi0", "UEsDB", "H4sI", "QlpoOTFBWSZTW", "AGFzbQ", "d09G",
	"AAAAB3Nza", "AAAAC3Nza", "AAAAE2VjZHNh", "MIIBIjANBgkq", "MFkwEwYH", "MCowBQYDK2V",
}

// isLabelledData knows data by how it starts, a data URL, and the {"base64":"…"} that ingest makes of bytes.
func isLabelledData(c *candidate) bool {
	for _, label := range []string{"base64,", `"base64":"`, `"base64": "`} {
		if bytes.HasSuffix(c.before(), []byte(label)) {
			return true
		}
	}
	isCertificate := hasAt(c.text, 0, "MII") && skipAny(c.text, 6, "CCA", "CCB") > 6
	return isCertificate || string(c.name) == "base64" || skipAny(c.text, 0, dataStarts...) > 0
}

// A run of standard base64 is data from minData bytes on, and any other run from maxToken.
const (
	minData  = 200
	maxToken = 2048
)

// isLongData judges a run by its length. Long tokens are made to fit in URLs, so they lack the symbols that data has.
func isLongData(c *candidate) bool {
	run := c.doc[c.start:anyBase64.skip(c.doc[:c.end], c.start)]
	if len(run) < minData || longestPiece(run) < minRandom {
		return false
	}
	return len(run) >= maxToken || base64Std.all(run) && (!alnum.all(run) || bytes.Contains(run, []byte("AAAA")))
}

// isWrappedData reports whether base64 goes on over three lines or more.
func isWrappedData(c *candidate) bool {
	width := base64Std.skip(c.doc[:c.end], c.start) - c.start
	second := lineStartAfter(c.doc, c.start+width)
	return second > c.start+width && c.end > second+width
}

// isEncodedProse reports whether a run is the base64 of text that has spaces or is in another script, as no token is.
func isEncodedProse(run []byte) bool {
	var buffer [textSample]byte
	text, ok := decodeText(buffer[:0], upTo(run, textSample))
	return ok && (whitespace.any(text) || utf8.RuneCount(text) < len(text)*3/4)
}

func isPublicBlock(c *candidate) bool { return !isPrivateLabel(c.text) }

// dataMargin is how much is read on each side of a token to see whether it is part of something longer.
const dataMargin = 64

var (
	dataStop = setOf(" \t\r\n\"'")
	// listJoiner comes before a token in a list, a URL or an assignment.
	listJoiner = setOf(",.=|&?/")
)

// isPacked knows the tables and the WebAssembly in JavaScript, which have an encoding of their own. A stretch of one
// favours a few bytes, or has unbroken noise on both its sides.
func isPacked(c *candidate) bool {
	isNoise := func(text []byte) bool {
		return len(text) == dataMargin && !dataStop.any(text) && evidence(text) > -dataMargin/2
	}
	isInNoise := isNoise(before(c.doc, c.start, dataMargin)) && isNoise(upTo(c.after(), dataMargin))
	return isInNoise && !listJoiner[c.doc[c.start-1]] || isLopsided(c.text)
}

// isLopsided reports whether a text favours a few bytes far more than a random one would, as tables and text in
// disguise do. Of the pairs of places in a random text, at most 1 in 32 hold the same byte.
func isLopsided(s []byte) bool {
	var seen [256]int
	length, equalPairs := 0, 0
	for i, c := range s {
		if c == at(s, i-1) {
			continue // some keys have a stretch of padding
		}
		equalPairs += seen[c]
		seen[c]++
		length++
	}
	pairs := length * (length - 1) / 2
	return equalPairs > pairs/22+length/2
}
