package redact

import "bytes"

const (
	maxArmourLabel = 48
	// A key with no end marker goes on while lines of at least minKeyLine bytes
	// follow within maxKeyGap, which leaves room for line numbers and quotes.
	minKeyLine = 24
	maxKeyGap  = 24
)

var (
	armourDashes = []byte("---")
	armourLabel  = setOf(uppercase + numerals + " ")
	armourBody   = setOf(alphanumeric + "+/=\\ \t\r\n")
	dash         = setOf("-")
)

// armour reads the PEM, OpenSSH or PGP block whose BEGIN is at i. It masks a
// private key, and keeps a certificate's lines from being taken for tokens.
func (sc *scanner) armour(i int) {
	s := sc.text
	if !hasAt(s, i, "BEGIN ") {
		return
	}
	label, body := readMarker(s, i)
	isPublic := bytes.Contains(label, []byte("PUBLIC KEY")) || bytes.Contains(label, []byte("CERTIFICATE"))
	if !isPublic && !bytes.Contains(label, []byte(" KEY")) || !hasAt(s, i-4, "---") {
		return
	}
	// Stopping at the next marker of any kind keeps a text full of BEGINs linear.
	limit := len(s)
	if n := bytes.Index(s[body:], armourDashes); n >= 0 {
		limit = body + n
	}
	next := blank.skip(s, dash.skip(s, limit))
	start, isWhole := max(dash.skipBack(s, i-1), i-5), hasAt(s, next, "END ")
	switch {
	case isPublic:
		if isWhole && armourBody.all(s[body:limit]) {
			sc.publicEnd = limit
		}
	case isWhole:
		_, end := readMarker(s, next)
		sc.add(start, end, PrivateKey)
	default:
		if end := truncatedKeyEnd(s[:limit], body); end > body {
			sc.add(start, end, PrivateKey)
		}
	}
}

// readMarker reads from a BEGIN or END to the marker's closing dashes.
func readMarker(s []byte, i int) (label []byte, end int) {
	end = armourLabel.skip(upTo(s, i+maxArmourLabel), i)
	return s[i:end], dash.skip(upTo(s, end+5), end)
}

func truncatedKeyEnd(s []byte, body int) int {
	end := body
	if n := bytes.Index(upTo(s, body+maxArmourLabel+maxKeyGap)[body:], []byte("DEK-Info:")); n >= 0 {
		end = lineEnd(s, body+n) // the last header of an encrypted key
	}
	for i := end; i < len(s) && i-end <= maxKeyGap; {
		runEnd := base64Std.skip(s, i)
		if runEnd-i >= minKeyLine || runEnd == len(s) && end > body && i-end <= 2 {
			end = runEnd
		}
		i = runEnd + 1
	}
	return end
}
