package redact

import "bytes"

const (
	maxArmourLabel = 48
	// A key with a marker missing goes on while lines of at least minKeyLine bytes follow within maxKeyGap, which
	// leaves room for line numbers and quotes.
	minKeyLine = 24
	maxKeyGap  = 24
)

var (
	armourDashes = []byte("---")
	armourLabel  = setOf(uppercase + numerals + " ")
)

// armouredBlock reads the PEM, OpenSSH or PGP block that has a marker's BEGIN or -END at i. It masks a private key,
// and keeps the lines of an exempt block from being taken for tokens.
func (sc *scanner) armouredBlock(i int) {
	s := sc.text
	if hasAt(s, i-2, "---END ") {
		sc.keyWithoutBeginning(i + 1)
		return
	}
	if !hasAt(s, i, "BEGIN ") || !hasAt(s, i-4, "---") {
		return
	}
	label, body := readMarker(s, i)
	// Stopping at the next marker of any kind keeps a text full of BEGINs linear.
	limit := len(s)
	if n := bytes.Index(s[body:], armourDashes); n >= 0 {
		limit = body + n
	}
	next := blank.skip(s, dash.skip(s, limit))
	start := max(dash.skipBack(s, i-1), i-5)
	switch {
	case sc.isExempt(candidate{form: armour, start: i, end: i + len(label)}):
		sc.readTo.public = max(sc.readTo.public, publicLinesEnd(s[:limit], body))
	case hasAt(s, next, "END "):
		_, end := readMarker(s, next)
		if hasKeyMaterial(s[body:limit]) {
			sc.add(start, end, PrivateKey)
		}
	default:
		if end := keyLinesEnd(s[:limit], body); end > body {
			sc.add(start, end, PrivateKey)
		}
	}
}

func isPrivateLabel(label []byte) bool {
	return bytes.Contains(label, []byte(" KEY")) && !bytes.Contains(label, []byte("PUBLIC KEY"))
}

// hasKeyMaterial tells a key from the code or the dots that stand between two markers.
func hasKeyMaterial(body []byte) bool {
	isCode := bytes.ContainsAny(body, ";<[(")
	for i := base64Std.find(body, 0); i < len(body); {
		end := base64Std.skip(body, i)
		isOdd := end-i >= 4 && !readsAsWords(body[i:end]) || digitBoundaries(body[i:end]) > 0
		if end-i >= minKeyLine || isOdd && !isCode {
			return true
		}
		i = base64Std.find(body, end)
	}
	// A body that has lines of its own is a key, whatever they hold.
	lines := bytes.TrimSpace(bytes.ReplaceAll(body, []byte(`\n`), []byte("\n")))
	return len(lines) >= 4 && armourLines.all(lines)
}

var armourLines = setOf(alphanumeric + "+/=-_\r\n")

// readMarker reads from a BEGIN or END to the marker's closing dashes.
func readMarker(s []byte, i int) (label []byte, end int) {
	end = armourLabel.skip(upTo(s, i+maxArmourLabel), i)
	return s[i:end], dash.skip(upTo(s, end+5), end)
}

// publicLinesEnd returns the end of the lines of base64 that follow the marker that ends at body.
func publicLinesEnd(s []byte, body int) int {
	first := lineStartAfter(s, body)
	if first == body {
		return body
	}
	if hasAt(s, first, "Version: ") { // PGP's header
		first = lineStartAfter(s, lineEnd(upTo(s, first+maxLine), first))
	}
	end := base64Std.skip(s, first)
	for width := end - first; width >= minDataLine; {
		next := lineStartAfter(s, end)
		if next == end {
			break
		}
		end = base64Std.skip(s, next)
		width = end - next
	}
	return end
}

// keyLinesEnd returns the end of the lines of a key that has no END marker. The last may be cut short.
func keyLinesEnd(s []byte, body int) int {
	end := body
	if n := bytes.Index(upTo(s, body+maxArmourLabel+maxKeyGap)[body:], []byte("DEK-Info:")); n >= 0 {
		end = lineEnd(s, body+n) // the last header of an encrypted key
	}
	for i := end; i < len(s) && i-end <= maxKeyGap; i++ {
		runEnd := base64Std.skip(s, i)
		if runEnd-i >= minKeyLine {
			end = runEnd
		}
		i = runEnd
	}
	last := lineStartAfter(s, end)
	lastEnd := base64Std.skip(s, last)
	isWholeLine := endsLine(s, lastEnd) || !blank[at(s, lastEnd)] && at(s, lastEnd) != ':'
	isKeyText := !readsAsWords(s[last:lastEnd]) || digit.any(s[last:lastEnd])
	if last > end && lastEnd > last && (isKeyText || isWholeLine && end > body) {
		return lastEnd
	}
	return end
}

// keyWithoutBeginning proposes the lines before the END marker at i, if it is a private key's.
func (sc *scanner) keyWithoutBeginning(i int) {
	s := sc.text
	label, end := readMarker(s, i)
	if !isPrivateLabel(label) {
		return
	}
	marker := dash.skipBack(s, i)
	start := marker
	// The last line may be short, so the first step back is longer.
	for k, gap := marker, 2*maxKeyGap+minKeyLine; k > 0 && start-k <= gap && !hasAt(s, k-3, "---"); k-- {
		runStart := base64Std.skipBack(s, k)
		if k-runStart >= minKeyLine {
			start = runStart + escapeTail(s, runStart)
			gap = maxKeyGap
		}
		k = runStart
	}
	if start < marker {
		sc.add(start, end, PrivateKey)
	}
}
