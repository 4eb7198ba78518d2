package redact

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

// This file tells encoded data, which stays, from a random token.

const (
	// A run of standard base64 is data from minData bytes on, and any other run from maxToken.
	minData  = 200
	maxToken = 2048
	// Wrapped base64 has at least minDataLines lines of minDataLine bytes.
	minDataLine  = 60
	minDataLines = 3
	// maxKeyLines is how many lines a 4096-bit RSA key has.
	maxKeyLines = 52
	// maxDecoded bounds the base64 that is decoded to look for secrets in it.
	maxDecoded = 16 << 10
)

// dataStarts begin the base64 of well-known kinds of file: PNG, JPEG, GIF, WebP, PDF, zip, gzip, bzip2, xz,
// WebAssembly, WOFF, Parquet, and public keys for SSH and X.509.
var dataStarts = []string{
	"iVBORw0KGgo", "/9j/4", "/9j/2", "R0lGOD", "UklGR", "JVBERi0", "UEsDB", "H4sI", "QlpoOTFBWSZTW", "/Td6WFoA",
	"AGFzbQ", "d09GR", "d09GMg", "UEFSM",
	"AAAAB3Nza", "AAAAC3Nza", "AAAAE2VjZHNh", "MIIBIjANBgkq", "MFkwEwYH", "MCowBQYDK2V",
}

// dataLabels come just before data.
var dataLabels = []string{"base64,", `"base64":"`, `"base64": "`}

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
	switch {
	case isPrivateKeyData(s[start:end]):
		sc.add(start, blockEnd, PrivateKey)
	case sc.decodesToSecret(start, blockEnd):
		sc.add(start, blockEnd, RandomToken)
	case isLabelledData(s, start):
		blockEnd = max(blockEnd, labelledDataEnd(s, start))
	default:
		isData := isLongData(s[start:paddingEnd(s, end)]) || isEncodedProse(s[start:end])
		if !isData && lines < minDataLines {
			return false
		}
		if !isData && mayBeMiddleOfKey(s[start:end], lines) {
			sc.add(start, blockEnd, RandomToken)
		}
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
	return lines <= maxKeyLines && (len(first) == 64 || len(first) == 70) && !hasAt(first, 0, "MII")
}

// isLongData judges a run by its length. Long tokens are made to fit in URLs, so they lack the symbols that data has.
func isLongData(run []byte) bool {
	if len(run) < minData || longestPiece(run) < minRandom {
		return false
	}
	return len(run) >= maxToken || base64Std.all(run) && (!alnum.all(run) || bytes.Contains(run, []byte("AAAA")))
}

// dataMargin is how much is read on each side of a run to see whether it is part of something longer.
const dataMargin = 64

var (
	dataStop = setOf(" \t\r\n\"'")
	// listJoiner comes before a token in a list, a URL or an assignment.
	listJoiner = setOf(",.=|&?")
	// packedJoiner is punctuation that only packed data has between letters.
	packedJoiner = setOf("`#{]^")
)

// isInPackedData reports whether the run s[start:end] is a stretch of data that has an encoding of its own, as the
// tables and the WebAssembly in JavaScript have. It is if both its sides are unbroken and no text, or if one is, and is
// glued to it by odd punctuation.
func isInPackedData(s []byte, start, end int) bool {
	left, right := isPacked(before(s, start, dataMargin)), isPacked(upTo(s, end+dataMargin)[end:])
	return left && right && !listJoiner[s[start-1]] || left && packedJoiner[s[start-1]] && alnum[s[start-2]] ||
		right && packedJoiner[s[end]] && alnum[s[end+1]]
}

func isPacked(text []byte) bool {
	return len(text) == dataMargin && !dataStop.any(text) && evidence(text) > -dataMargin/2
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

func isLabelledData(s []byte, start int) bool {
	for _, label := range dataLabels {
		if hasAt(s, start-len(label), label) {
			return true
		}
	}
	isCertificate := hasAt(s, start, "MII") && skipAny(s, start+6, "CCA", "CCB") > start+6
	isPlayground := hasAt(s, start-1, "#code/") // TypeScript's
	return isCertificate || isPlayground || skipAny(s, start, dataStarts...) > start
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

// isEncodedProse reports whether a run is the base64 of text that has spaces, is in another script or is a
// source map, as no token is.
func isEncodedProse(run []byte) bool {
	var buffer [textSample]byte
	text, ok := decodeText(buffer[:0], upTo(run, textSample))
	return ok && (whitespace.any(text) || utf8.RuneCount(text) < len(text)*3/4 || hasAt(text, 0, `{"version"`))
}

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
