package redact

// minRandom is the shortest token that is masked for its looks alone.
const minRandom = 30

// maxPublicID bounds what an id's prefix can shield.
const maxPublicID = 96

// publicPrefixes start providers' ids and base64 digests, which are random but no secret.
var publicPrefixes = []string{
	"toolu_", "srvtoolu_", "mcptoolu_", "tooluse_", "msg_", "msgbatch_", "req_", "container_",
	"call_", "chatcmpl-", "cmpl-", "resp_", "fc_", "rs_", "ws_", "asst_", "thread_", "run_", "step_",
	"file_", "file-", "batch_", "ses_", "prt_", "session_", "gen-",
	"sha1-", "sha256-", "sha384-", "sha512-",
}

var vowel = setOf("aeiouy")

// randomTokens masks the random stretches of a run of token bytes. The run may
// be a path, so plain words and ids between its punctuation divide it.
func (sc *scanner) randomTokens(start, end int) {
	if end-start < minRandom {
		return
	}
	s := sc.text[:end]
	if hasAt(s, start-3, "h1:") || hasFoldAt(s, start-7, "sha256:") {
		return
	}
	start += escapeTail(s, start)
	for i := start; i < end; {
		pieceEnd := alnum.skip(s, i)
		if next, ok := skipHarmless(s, i, pieceEnd); ok {
			sc.judgeStretch(start, i-1)
			start, pieceEnd = next+1, next
		}
		i = pieceEnd + 1
	}
	sc.judgeStretch(start, end)
}

// skipHarmless returns the end of the word, digest or id whose first piece is s[i:end].
func skipHarmless(s []byte, i, end int) (next int, ok bool) {
	piece := s[i:end]
	if len(piece) >= 12 && hexDigit.all(piece) {
		return end, true
	}
	if len(piece) < 2 || !lower[piece[0]] {
		return 0, false
	}
	if c := at(s, end); c == '_' || c == '-' {
		for _, prefix := range publicPrefixes {
			if len(prefix) == len(piece)+1 && hasAt(s, i, prefix) {
				body := &identifier
				if prefix[:3] == "sha" {
					body = &base64Std
				}
				if next = body.skip(upTo(s, end+maxPublicID), end+1); next < end+maxPublicID {
					return next, true
				}
			}
		}
	}
	return end, len(piece) >= 4 && lower.all(piece) && vowel.any(piece)
}

func (sc *scanner) judgeStretch(start, end int) {
	if end-start >= minRandom && looksRandom(sc.text[start:end]) {
		padded := upTo(sc.text, end+2)
		for at(padded, end) == '=' {
			end++
		}
		sc.add(start, end, RandomToken)
	}
}

func looksRandom(s []byte) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		if lower[s[i-1]] != lower[s[i]] {
			changes++
		}
	}
	return changes*5 > len(s)*2 && upper.any(s)
}
