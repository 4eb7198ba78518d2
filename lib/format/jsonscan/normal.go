package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"hypkit/lib/format/jsonwrite"
)

// The faults of a document that is given to AppendNormal.
var (
	ErrSyntax = errors.New("not valid JSON")
	errDepth  = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
)

// AppendNormal checks one JSON value, strings and all, and appends it as the wire wants it: compact, with
// U+FFFD for invalid UTF-8 and lone surrogates, and with integers past 2^53 as strings.
func AppendNormal(dst, document []byte) ([]byte, error) {
	n := normaliser{Scanner: Scanner{data: jsonwrite.ToValid(document)}, out: dst}
	n.value()
	switch {
	case n.isTooDeep:
		return dst, errDepth
	case !n.Done():
		return dst, ErrSyntax
	}
	return n.out, nil
}

// CutNormal appends the member's value that begins text, if AppendNormal would leave it as it is.
func CutNormal(dst, text []byte) (longer []byte, ok bool) {
	n := normaliser{Scanner: Scanner{data: text, depth: 1}, out: dst}
	n.value()
	value := text[:n.at]
	return n.out, !n.failed && bytes.Equal(value, n.out[len(dst):]) && utf8.Valid(value)
}

// normaliser writes each token that its Scanner steps over.
type normaliser struct {
	Scanner
	out       []byte
	isTooDeep bool
}

func (n *normaliser) value() {
	switch n.Peek() {
	case '"':
		n.text()
	case '{':
		n.container('{', '}')
	case '[':
		n.container('[', ']')
	default:
		n.scalar()
	}
}

func (n *normaliser) container(opener, closer byte) {
	if n.depth == maxDepth {
		n.isTooDeep = true
		n.failed = true
		return
	}
	n.out = append(n.out, opener)
	for more := n.enter(opener, closer); more; {
		if opener == '{' {
			n.memberKey()
		}
		n.value()
		more = n.next(closer)
		if more {
			n.out = append(n.out, ',')
		}
	}
	n.out = append(n.out, closer)
}

func (n *normaliser) memberKey() {
	if n.Peek() != '"' {
		n.failed = true
		return
	}
	n.text()
	if n.Peek() != ':' {
		n.failed = true
		return
	}
	n.at++
	n.out = append(n.out, ':')
}

// text reads a string, and looks inside it where the Scanner would not.
func (n *normaliser) text() {
	data, copied := n.data, n.at
	for at := copied + 1; ; {
		at = jsonwrite.NextSpecial(data, at)
		if at == len(data) || data[at] < ' ' {
			n.failed = true
			return
		}
		if data[at] == '"' {
			n.at = at + 1
			n.out = append(n.out, data[copied:n.at]...)
			return
		}
		r, width := Escape(data[at:])
		if width == 0 {
			n.failed = true
			return
		}
		if utf16.IsSurrogate(r) {
			n.out = append(n.out, data[copied:at]...)
			n.out = utf8.AppendRune(n.out, utf8.RuneError)
			copied = at + width
		}
		at += width
	}
}

// scalar reads a word or a number, and quotes an integer that JavaScript would round.
func (n *normaliser) scalar() {
	start := n.at
	n.skip()
	token := n.Since(start)
	if !isPastSafeInteger(token) {
		n.out = append(n.out, token...)
		return
	}
	n.out = append(n.out, '"')
	n.out = append(n.out, token...)
	n.out = append(n.out, '"')
}

func isPastSafeInteger(token []byte) bool {
	const limit = "9007199254740991" // jsonwrite.MaxSafeInteger
	if len(token) < len(limit) || bytes.ContainsAny(token, ".eE") {
		return false
	}
	digits := bytes.TrimPrefix(token, []byte("-"))
	return len(digits) > len(limit) || len(digits) == len(limit) && string(digits) > limit
}
