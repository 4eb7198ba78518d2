package redact

import "bytes"

// This file knows the keys of vendors that the table lacks, by the tag before their random part.

const (
	// keyTags are the words that vendors put in a key's prefix.
	keyTags         wordList = "key apikey api pat sk ak rk pk token tok tkn secret sec sdk pri priv private access auth"
	environmentTags wordList = "live test prod production sandbox development"

	// maxTag bounds the words before a key's body.
	maxTag = 20
	// maxDigest is the length of SHA-512 in hex.
	maxDigest = 128
)

// taggedKeys tries each part of a run that may be a path, or follow a diff's sign.
func (sc *scanner) taggedKeys(start, end int) {
	s := sc.text[:end]
	for start += escapeTail(s, start); start < end; {
		start = alnum.find(s, start)
		partEnd := base64URL.skip(s, start)
		isFile := at(sc.text, partEnd) == '.' && letter[at(sc.text, partEnd+1)]
		if partEnd-start >= minRun && !isFile && isKey(sc.text, start, partEnd) {
			sc.proposeToken(taggedKey, OtherVendorKey, start, partEnd)
		}
		start = partEnd + 1
	}
}

// isKey reports whether s[start:end] has one of the shapes that keys have, and ids don't.
func isKey(s []byte, start, end int) bool {
	run := s[start:end]
	if isTwoLetterKey(s, start, end) || isIDAndSecret(run) || followsID(s, start, end) {
		return true
	}
	if packageJoiner[at(s, start-1)] && token[at(s, start-2)] {
		return false // pnpm ends a long directory's name with a digest
	}
	return isGluedKey(run) || isTaggedKey(s[start-dottedTagLength(s, start):end])
}

var packageJoiner = setOf("@+")

// dottedTagLength returns the length of the short word and the dot that come before i, or 0.
func dottedTagLength(s []byte, i int) int {
	if at(s, i-1) != '.' || !letter[at(s, i-2)] || tagLength(upTo(s, i+maxTag)[i:]) > 0 {
		return 0
	}
	if tag := wordBefore(s, i-1); len(tag) <= 4 {
		return len(tag) + 1
	}
	return 0
}

// isTaggedKey reports whether a run is a short tag, and then hex, a UUID or random text.
func isTaggedKey(run []byte) bool {
	tag := run[:tagLength(run)]
	body := run[len(tag):]
	isPodName := len(body) < 18 && dash.any(body)
	isSlugged := bytes.Count(body, []byte("-")) >= 3 && !hexOrDash.all(body) && !hasAt(tag, 0, "sk") && !upper.any(body)
	if len(tag) < 3 || len(tag) > maxTag || len(body) < 14 || isPodName || isSlugged {
		return false
	}
	isRandom := !hexOrDash.all(body) && lower.any(body) && digitBoundaries(body) >= 2 && evidence(body) > 0
	if !isRandom && !looksGenerated(run) {
		return false
	}
	return isKeyTag(tag, body) || isKeyBody(tag, body)
}

// isKeyTag reports whether a tag says that its body is a key.
func isKeyTag(tag, body []byte) bool {
	first := tag[:alnum.skip(tag, 0)]
	last, _ := lastWord(tag, len(tag))
	if tag[len(tag)-1] == '.' {
		return false // a member of an object
	}
	if hexOrDash.all(body) {
		isCommit := len(body) == 40 && environmentTags.has(last)
		saysKey := keyTags.has(last) || wordList("pat sk").has(first) || endsLikeKeyTag(first) || len(body) > maxDigest
		return len(body) >= 24 && (saysKey || environmentTags.has(last) && !isCommit)
	}
	// Stripe's prod_… is a product, so the name of an environment counts only after another word.
	return keyTags.has(first) || keyTags.has(last) || environmentTags.has(last) && len(first)+1 < len(tag) ||
		wordList("secret token").hasPartOf(first) || endsLikeKeyTag(first)
}

// endsLikeKeyTag reports whether a word is a vendor's initials and then what the key is: RGAPI, ctx7sk.
func endsLikeKeyTag(word []byte) bool {
	end := len(word)
	isSecretKey := hasFoldAt(word, end-2, "sk") && !readsAsWords(word) // and no task or disk
	return isSecretKey || hasFoldAt(word, end-3, "api") || hasFoldAt(word, end-3, "key")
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

// followsID reports whether s[start:end] is the secret of <id>:<secret> or <id>|<secret>. The id is a UUID or a long
// number.
func followsID(s []byte, start, end int) bool {
	joiner := start - 1
	if at(s, joiner) != ':' && at(s, joiner) != '|' {
		return false
	}
	isNumber := joiner >= minLongID && digit.all(s[joiner-minLongID:joiner])
	isID := isNumber || joiner >= uuidLength && isUUIDAt(s, joiner-uuidLength)
	secret := s[start:end]
	return isID && (len(secret) == 32 && hexDigit.all(secret) || isNumber && looksRandom(secret))
}

// minLongID is more digits than a time in milliseconds has.
const minLongID = 14

// isGluedKey reports whether a run is a few letters and then 32 hex digits, with no joiner: dapi<hex>.
func isGluedKey(run []byte) bool {
	tag := run[:max(0, len(run)-32)]
	return len(tag) >= 3 && len(tag) <= 5 && letter.all(tag) && !hexDigit.all(tag) && hexDigit.all(run[len(tag):])
}

// isKeyBody reports whether a body is long enough to be a key's, after a tag that says nothing.
func isKeyBody(tag, body []byte) bool {
	if len(tag) > 12 {
		return false
	}
	if hex := hexDigit.skip(body, 0); hex >= 28 {
		// Builds and images are named with a dash or a dot, and a commit or a digest.
		return tag[len(tag)-1] == '_' || tag[len(tag)-1] == '-' && hex >= 32 && hex != 40 && hex != 64
	}
	if last := body[alnum.skipBack(body, len(body)):]; len(last) >= 40 && hexDigit.all(last) {
		return tag[len(tag)-1] == '_' && identifier.all(body) // an id, and then its secret
	}
	// A longer one is masked as a random token. An id that sorts by time starts with 01.
	if len(body) < minRun || len(tag)+len(body) >= minRandom || hasAt(body, 0, "01") || upper.any(tag) {
		return false
	}
	return alnum.all(body) && upper.any(body) && evidence(body) > len(body)/2
}
