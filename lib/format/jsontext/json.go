package jsontext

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
		doc = replaceInvalid(doc)
	}
	n := normaliser{in: doc, out: dst}
	err := n.value(0)
	if n.peek(); err == nil && n.at < len(doc) {
		err = errSyntax
	}
	if err != nil {
		return dst, err
	}
	return append(n.out, doc[n.copied:]...), nil
}

// normaliser copies its input in runs, breaking a run only where something changes.
type normaliser struct {
	in, out    []byte
	at, copied int
}

// replace puts text in place of the input from start to the current position.
func (n *normaliser) replace(start int, text string) {
	n.out = append(append(n.out, n.in[n.copied:start]...), text...)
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

func (n *normaliser) take(c byte) bool {
	found := n.peek() == c
	if found {
		n.at++
	}
	return found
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

func (n *normaliser) members(closer byte, depth int) error {
	if n.at++; depth > MaxDepth {
		return errDepth
	}
	for first := true; !n.take(closer); first = false {
		if !first && !n.take(',') {
			return errSyntax
		}
		if closer == '}' && (!n.take('"') || n.text() != nil || !n.take(':')) {
			return errSyntax
		}
		if err := n.value(depth); err != nil {
			return err
		}
	}
	return nil
}

// text reads a string from after its opening quote.
func (n *normaliser) text() error {
	for in, at := n.in, n.at; at < len(in); {
		if at+8 <= len(in) {
			found := specials(binary.LittleEndian.Uint64(in[at:]))
			if at += bits.TrailingZeros64(found) / 8; found == 0 {
				continue
			}
		}
		c := in[at]
		at++
		switch {
		case c == '"':
			n.at = at
			return nil
		case c < ' ' || c == '\\' && at == len(in):
			return errSyntax
		case c == '\\':
			switch in[at] {
			case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
				at++
			default:
				if n.at = at - 1; !n.unicodeEscape() {
					return errSyntax
				}
				at = n.at
			}
		}
	}
	return errSyntax
}

func (n *normaliser) unicodeEscape() bool {
	unit, ok := codeUnit(n.in[n.at:])
	if !ok {
		return false
	}
	if n.at += 6; utf16.IsSurrogate(unit) {
		if low, _ := codeUnit(n.in[n.at:]); utf16.DecodeRune(unit, low) == utf8.RuneError {
			n.replace(n.at-6, "\uFFFD")
		} else {
			n.at += 6
		}
	}
	return true
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

func (n *normaliser) number() error {
	start := n.at
	n.skipOne('-', '-')
	whole := n.digits()
	if len(whole) == 0 || len(whole) > 1 && whole[0] == '0' {
		return errSyntax
	}
	end := n.at
	if n.skipOne('.', '.') && len(n.digits()) == 0 {
		return errSyntax
	}
	if n.skipOne('e', 'E') {
		if n.skipOne('+', '-'); len(n.digits()) == 0 {
			return errSyntax
		}
	}
	const limit = "9007199254740991"
	if n.at == end && (len(whole) > len(limit) || len(whole) == len(limit) && string(whole) > limit) {
		n.replace(start, `"`+string(n.in[start:end])+`"`)
	}
	return nil
}

func (n *normaliser) skipOne(a, b byte) bool {
	found := n.at < len(n.in) && (n.in[n.at] == a || n.in[n.at] == b)
	if found {
		n.at++
	}
	return found
}

func (n *normaliser) digits() []byte {
	start := n.at
	for n.at < len(n.in) && n.in[n.at]-'0' < 10 {
		n.at++
	}
	return n.in[start:n.at]
}
