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
	armourDashes = []byte("----")
	armourLabel  = setOf(uppercase + numerals + " ")
	dash         = setOf("-")
)

// privateKey masks the PEM, OpenSSH or PGP block whose BEGIN is at i.
func (sc *scanner) privateKey(i int) {
	s := sc.text
	if !hasAt(s, i, "BEGIN ") {
		return
	}
	body, isKey := keyArmourEnd(s, i)
	if !isKey {
		return
	}
	start := max(dash.skipBack(s, i-1), i-5)
	// Stopping at the next marker of any kind keeps a text full of BEGINs linear.
	limit := len(s)
	if n := bytes.Index(s[body:], armourDashes); n >= 0 {
		limit = body + n
	}
	if label := blank.skip(s, dash.skip(s, limit)); hasAt(s, label, "END ") {
		end, _ := keyArmourEnd(s, label)
		sc.add(start, end, PrivateKey)
	} else if end := truncatedKeyEnd(s[:limit], body); end > body {
		sc.add(start, end, PrivateKey)
	}
}

// keyArmourEnd reads a marker from its BEGIN or END to its closing dashes.
func keyArmourEnd(s []byte, label int) (end int, isKey bool) {
	end = armourLabel.skip(upTo(s, label+maxArmourLabel), label)
	return dash.skip(upTo(s, end+5), end), bytes.Contains(s[label:end], []byte("PRIVATE KEY"))
}

func truncatedKeyEnd(s []byte, body int) int {
	end := body
	for i := body; i < len(s) && i-end <= maxKeyGap; {
		lineEnd := base64Std.skip(s, i)
		if lineEnd-i >= minKeyLine || lineEnd == len(s) && end > body && i-end <= 2 {
			end = lineEnd
		}
		i = lineEnd + 1
	}
	return end
}
