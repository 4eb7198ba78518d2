package redact

import "slices"

const (
	// minRandom is the shortest token that is masked for its looks alone.
	minRandom = 30
	// maxPublicID bounds what an id's prefix can shield.
	maxPublicID = 96
	uuidLength  = 36
)

// These start things that are random but no secret.
var (
	providerIDPrefixes = []string{
		"toolu_", "srvtoolu_", "mcptoolu_", "tooluse_", "msg_", "msgbatch_", "req_", "container_",
		"call_", "chatcmpl-", "cmpl-", "resp_", "fc_", "rs_", "ws_", "asst_", "thread_", "run_", "step_",
		"file_", "file-", "batch_", "ses_", "prt_", "gen-",
	}
	digestPrefixes = []string{"sha1-", "sha256-", "sha384-", "sha512-"}
	publicRuns     = []struct{ before, start string }{
		{"h1:", ""}, {"sha256:", ""}, // go.sum and SSH fingerprints
		{"", "iVBORw0KGgo"}, {"", "/9j/4"}, {"", "/9j/2"}, {"", "R0lGOD"}, {"", "UklGR"}, // PNG, JPEG, GIF and WebP
		{"docs.google.", "com/"}, {"drive.google.", "com/"}, {"groups.google.", "com/"}, // ids of documents
	}
)

var vowel = setOf("aeiouy")

// randomTokens masks the random stretches of a run of token bytes. The run may
// be a path, so the words, digests and ids between its punctuation divide it.
func (sc *scanner) randomTokens(start, end int) {
	if end-start < minRandom {
		return
	}
	s := sc.text[:end]
	start += escapeTail(s, start)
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
	piece := s[i:end]
	if c := at(s, end); c == '_' || c == '-' {
		near, prefix := upTo(s, end+maxPublicID), string(s[i:min(end+1, i+16)])
		next := end + maxPublicID
		if slices.Contains(providerIDPrefixes, prefix) {
			next = identifier.skip(near, end+1)
		} else if slices.Contains(digestPrefixes, prefix) {
			next = base64Std.skip(near, end+1)
		}
		if next < end+maxPublicID {
			return next, true
		}
	}
	// A digest may have a short tag, like the 0x of an address.
	hex := len(piece) - hexDigit.skipBack(piece, len(piece))
	isDigest := hex >= 12 && hex == len(piece) || hex >= 24 && hex+8 >= len(piece)
	isWord := len(piece) >= 4 && len(piece) < minRandom && lower.all(piece) && vowel.any(piece)
	return end, isDigest || isWord
}

func isUUIDAt(s []byte, i int) bool {
	if i+uuidLength > len(s) || alnum[at(s, i+uuidLength)] {
		return false
	}
	u := s[i : i+uuidLength]
	return u[8] == '-' && u[13] == '-' && u[18] == '-' && u[23] == '-' &&
		hexDigit.all(u[:8]) && hexDigit.all(u[9:13]) && hexDigit.all(u[14:18]) && hexDigit.all(u[19:23]) && hexDigit.all(u[24:])
}

func (sc *scanner) judgeStretch(start, end int) {
	if end-start < minRandom || !looksRandom(sc.text[start:end]) {
		return
	}
	for padded := upTo(sc.text, end+2); at(padded, end) == '='; {
		end++
	}
	sc.add(start, end, RandomToken)
}
