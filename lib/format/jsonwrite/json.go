package jsonwrite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxDepth is how deeply the JSON given to AppendJSON may nest.
const MaxDepth = 512

var (
	errSyntax = errors.New("not valid JSON")
	errDepth  = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
)

// AppendJSON checks one JSON value and appends it as the wire wants it: compact, with U+FFFD for
// invalid UTF-8 and lone surrogates, and with integers past 2^53 as strings.
func AppendJSON(dst, doc []byte) ([]byte, error) {
	if !utf8.Valid(doc) {
		doc = toValid(doc)
	}
	n := normaliser{in: doc, out: dst}
	if err := n.value(0); err != nil {
		return dst, err
	}
	n.peek() // drops white space at the end
	if n.at < len(doc) {
		return dst, errSyntax
	}
	return append(n.out, doc[n.copied:]...), nil
}

// normaliser copies its input in runs, breaking a run only where something changes.
type normaliser struct {
	in, out []byte
	at      int // how much of in has been checked
	copied  int // how much of in is accounted for in out
}

// replace puts text in place of the input from start to the current position.
func (n *normaliser) replace(start int, text string) {
	n.out = append(n.out, n.in[n.copied:start]...)
	n.out = append(n.out, text...)
	n.copied = n.at
}

// peek drops white space and returns the next byte, or 0 at the end.
func (n *normaliser) peek() byte {
	for n.at < len(n.in) {
		c := n.in[n.at]
		if c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
		n.at++
		n.replace(n.at-1, "")
	}
	return 0
}

// expect steps past c, which must come next.
func (n *normaliser) expect(c byte) error {
	if n.peek() != c {
		return errSyntax
	}
	n.at++
	return nil
}

func (n *normaliser) value(depth int) error {
	switch n.peek() {
	case '"':
		n.at++
		return n.text()
	case '{':
		return n.members('}', depth+1)
	case '[':
		return n.members(']', depth+1)
	case 't':
		return n.word("true")
	case 'f':
		return n.word("false")
	case 'n':
		return n.word("null")
	}
	return n.number()
}

func (n *normaliser) word(word string) error {
	if len(n.in)-n.at < len(word) || string(n.in[n.at:][:len(word)]) != word {
		return errSyntax
	}
	n.at += len(word)
	return nil
}

// members reads an object or an array, from its opening bracket.
func (n *normaliser) members(closer byte, depth int) error {
	if depth > MaxDepth {
		return errDepth
	}
	n.at++
	if n.peek() == closer {
		n.at++
		return nil
	}
	for {
		if closer == '}' {
			if err := n.key(); err != nil {
				return err
			}
		}
		if err := n.value(depth); err != nil {
			return err
		}
		switch n.peek() {
		case ',':
			n.at++
		case closer:
			n.at++
			return nil
		default:
			return errSyntax
		}
	}
}

// key reads a member's key and its colon.
func (n *normaliser) key() error {
	if err := n.expect('"'); err != nil {
		return err
	}
	if err := n.text(); err != nil {
		return err
	}
	return n.expect(':')
}

// text reads a string from after its opening quote.
func (n *normaliser) text() error {
	in := n.in
	for at := n.at; at < len(in); {
		if at+wordBytes <= len(in) {
			found := specials(binary.LittleEndian.Uint64(in[at:]))
			at += bits.TrailingZeros64(found) / 8
			if found == 0 {
				continue
			}
		}
		c := in[at]
		switch {
		case c == '"':
			n.at = at + 1
			return nil
		case c < ' ':
			return errSyntax
		case c != '\\':
			at++
		case at+1 < len(in) && unescapes[in[at+1]] != 0:
			at += 2
		default:
			n.at = at
			if err := n.unicodeEscape(); err != nil {
				return err
			}
			at = n.at
		}
	}
	return errSyntax
}

// unicodeEscape reads one \u escape or a surrogate pair, and replaces half of a pair.
func (n *normaliser) unicodeEscape() error {
	start := n.at
	unit, ok := codeUnit(n.in[start:])
	if !ok {
		return errSyntax
	}
	n.at += longestEscape
	if !utf16.IsSurrogate(unit) {
		return nil
	}
	second, _ := codeUnit(n.in[n.at:])
	if utf16.DecodeRune(unit, second) == utf8.RuneError {
		n.replace(start, "\uFFFD")
	} else {
		n.at += longestEscape
	}
	return nil
}

// codeUnit returns the value of the \u escape that begins text.
func codeUnit(text []byte) (unit rune, ok bool) {
	if len(text) < longestEscape || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	number, err := strconv.ParseUint(string(text[2:longestEscape]), 16, 16)
	return rune(number), err == nil
}

// number reads a number, and quotes an integer that JavaScript would round.
func (n *normaliser) number() error {
	start := n.at
	if n.current() == '-' {
		n.at++
	}
	whole := n.digits()
	if len(whole) == 0 || len(whole) > 1 && whole[0] == '0' {
		return errSyntax
	}
	wholeEnd := n.at
	if err := n.fractionAndExponent(); err != nil {
		return err
	}
	if n.at == wholeEnd && isPastSafeInteger(whole) {
		n.replace(start, `"`+string(n.in[start:wholeEnd])+`"`)
	}
	return nil
}

func isPastSafeInteger(digits []byte) bool {
	const limit = "9007199254740991" // MaxSafeInteger
	return len(digits) > len(limit) || len(digits) == len(limit) && string(digits) > limit
}

func (n *normaliser) fractionAndExponent() error {
	if n.current() == '.' {
		n.at++
		fraction := n.digits()
		if len(fraction) == 0 {
			return errSyntax
		}
	}
	if n.current() != 'e' && n.current() != 'E' {
		return nil
	}
	n.at++
	if n.current() == '+' || n.current() == '-' {
		n.at++
	}
	exponent := n.digits()
	if len(exponent) == 0 {
		return errSyntax
	}
	return nil
}

// current returns the next byte, even if it is white space, or 0 at the end.
func (n *normaliser) current() byte {
	if n.at < len(n.in) {
		return n.in[n.at]
	}
	return 0
}

// digits reads any digits that come next.
func (n *normaliser) digits() []byte {
	start := n.at
	for n.at < len(n.in) && n.in[n.at]-'0' < 10 {
		n.at++
	}
	return n.in[start:n.at]
}
