package redact

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

// This file finds where encoded data ends, and the secrets that it can be seen to hold.

const (
	// minDataLine is the least width of wrapped base64.
	minDataLine = 60
	// maxKeyLines is how many lines a 4096-bit RSA key has.
	maxKeyLines = 52
	// maxDecoded bounds the base64 that is decoded to look for secrets in it.
	maxDecoded = 16 << 10
)

// readEncodedData reads the encoded data that the run text[start:end] is, or is the first line of, and reports whether
// there is any. It masks the data if it is a private key, or text with a secret in it.
func (sc *scanner) readEncodedData(start, end int) (found bool) {
	s := sc.text
	start += escapeTail(s, start)
	if s[start] == '+' && lineBreak[at(s, start-1)] {
		start++ // a diff's sign
	}
	if end-start < minRandom {
		return false
	}
	blockEnd, lines := sc.blockAt(start, end)
	block := candidate{form: encodedRun, start: start, end: blockEnd, owner: sc.ownerOf(start)}
	switch {
	case isPrivateKeyData(s[start:end]):
		sc.add(start, blockEnd, PrivateKey)
	case sc.decodesToSecret(start, blockEnd):
		sc.add(start, blockEnd, RandomToken)
	case mayBeMiddleOfKey(s[start:end], lines):
		sc.add(start, blockEnd, RandomToken)
	case !sc.isExempt(block):
		return false
	case isLabelledData(&sc.judged):
		blockEnd = max(blockEnd, labelledDataEnd(s, start))
	}
	sc.readTo.public = blockEnd
	return true
}

// blockAt is wrappedBlock, except that it takes lines with no symbols in them for a list of tokens.
func (sc *scanner) blockAt(start, end int) (blockEnd, lines int) {
	s := sc.text
	if start < sc.readTo.tokenList {
		return paddingEnd(s, end), 1
	}
	blockEnd, lines = wrappedBlock(s, start, end)
	if lines > 1 && !bytes.ContainsAny(s[start:blockEnd], "+/=") && !isEncodedProse(s[start:end]) {
		sc.readTo.tokenList = blockEnd
		return end, 1
	}
	return blockEnd, lines
}

// mayBeMiddleOfKey judges a block by its first line. Private keys are wrapped at 64 or 70.
func mayBeMiddleOfKey(first []byte, lines int) bool {
	if lines < 3 || lines > maxKeyLines || len(first) != 64 && len(first) != 70 {
		return false
	}
	return !hasAt(first, 0, "MII") && skipAny(first, 0, dataStarts...) == 0 && !isEncodedProse(first)
}

// isPrivateKeyData knows a private key without its markers by how its DER or OpenSSH encoding starts.
func isPrivateKeyData(run []byte) bool {
	isLongDER := hasAt(run, 0, "MII") && skipAny(run, 6, "IBAAK", "IBADAN") > 6 // RSA, by itself or in PKCS #8
	return isLongDER || skipAny(run, 0, "MHcCAQEE", "MIGHAgEAMB", "MIGkAgEBBD", "MC4CAQAwBQ", "b3BlbnNzaC1rZXkt") > 0
}

// wrappedBlock returns the end of the base64 whose first line is s[start:end], and how many lines it has.
func wrappedBlock(s []byte, start, end int) (blockEnd, lines int) {
	width := end - start
	blockEnd = paddingEnd(s, end)
	if width < minDataLine || blockEnd > end || !base64Std.all(s[start:end]) {
		return blockEnd, 1
	}
	for lines = 1; ; lines++ {
		next := lineStartAfter(s, blockEnd)
		nextEnd := base64Std.skip(upTo(s, next+width+1), next)
		isFull := nextEnd-next == width
		isLast := nextEnd-next < width && (nextEnd-next)%4 == 0 && nextEnd > next && !blank[at(s, nextEnd)]
		if next == blockEnd || !isFull && !isLast {
			break
		}
		blockEnd = nextEnd
		if isLast || s[nextEnd-1] == '=' {
			lines++
			break
		}
	}
	return blockEnd, lines
}

func paddingEnd(s []byte, i int) int { return skipAny(s, i, "==", "=") }

var lineWrapping = setOf(" \t\"'`,+\\")

// lineStartAfter returns where the next line's text starts, if only quotes and the like lie between i and the end of
// its line. Otherwise it returns i.
func lineStartAfter(s []byte, i int) int {
	near := upTo(s, i+2*maxKeyGap)
	next := i
	for range 3 { // an escaped line break, a real one, and an empty line
		end := next
		for lineWrapping[at(near, end)] && skipLineBreak(near, end) == end {
			end++
		}
		if skipLineBreak(near, end) == end {
			break
		}
		next = skipLineBreak(near, end)
	}
	if next == i {
		return i
	}
	// A line of base64 may itself start with a plus sign, so only a diff's earlier line tells.
	if at(near, next) != '+' || isDiffLine(s, i) {
		next = skipGutter(near, skipAny(near, next, "-", "> "))
	}
	next = skipAny(near, blank.skip(near, next), "# ", "// ", "* ") // in a comment
	next = blank.skip(near, next)
	if mark, ok := quoteAt(near, skipAny(near, next, "b", "+ ")); ok {
		return mark + 1
	}
	return next
}

// isDiffLine reports whether the line that ends at i starts with a plus sign.
func isDiffLine(s []byte, i int) bool {
	near := before(s, i, maxJudged)
	return at(near, lineBreak.findBack(near, len(near))) == '+'
}

// decodeText returns what some base64 stands for, if that is text.
func decodeText(buffer, encoded []byte) (text []byte, ok bool) {
	text, err := base64.StdEncoding.AppendDecode(buffer, encoded[:len(encoded)/4*4])
	for _, c := range text {
		if c < ' ' && !whitespace[c] {
			return nil, false
		}
	}
	// The last character may be cut short.
	for cut := range min(utf8.UTFMax, len(text)) {
		if utf8.Valid(text[:len(text)-cut]) {
			return text, err == nil
		}
	}
	return nil, false
}

// textSample is how much base64 is decoded to see whether it is text.
const textSample = 60

// decodesToSecret reports whether text[start:end] is the base64 of a text in which the rules find something.
func (sc *scanner) decodesToSecret(start, end int) bool {
	var buffer [textSample]byte
	block := sc.text[start:end]
	if _, ok := decodeText(buffer[:0], upTo(block, minRandom)); !ok || len(block) > maxDecoded {
		return false
	}
	var encoded []byte
	for i := 0; i < len(block); {
		lineEnd := base64Std.skip(block, i)
		encoded = append(encoded, block[i:lineEnd]...)
		i = max(lineStartAfter(block, lineEnd), lineEnd+1)
	}
	text, ok := decodeText(nil, encoded)
	return ok && len(sc.secretsOf(text)) > 0
}

// labelledDataEnd returns the end of the base64 that goes on at i, over lines of any length.
func labelledDataEnd(s []byte, i int) int {
	for {
		i = percentText.skip(s, i) // a data: URL may have escapes
		next := lineStartAfter(s, i)
		end := base64Std.skip(s, next)
		isBroken := at(s, i-1) != '=' && end > next && (quote[at(s, end)] || lineStartAfter(s, end) > end)
		if next == i || !isBroken {
			return i
		}
		i = end
	}
}
