// Package jsonscan picks values out of JSON text in one pass, and skips the rest without decoding it.
//
// It is our own because most of an agent's transcript is text that nobody keeps. General decoders look at
// each byte of a string, and a Scanner goes from quote to quote, 4 times as fast as gjson. So it checks a
// document's structure, but not the inside of its strings. AppendNormal checks those too.
//
//	s := jsonscan.New(line)
//	for key := range s.Members() {
//		if string(key) == "cwd" {
//			cwd = s.Value().Text()
//		}
//	}
//	ok := s.Done()
package jsonscan

import (
	"bytes"
	"iter"
)

// maxDepth is how deeply a document may nest.
const maxDepth = 512

// Scanner is a position in a document. After a fault it yields nothing more.
type Scanner struct {
	data   []byte
	at     int
	depth  int
	failed bool

	keyStart, keyEnd int // of the last key, with its quotes
}

// New returns a scanner at the start of the document.
func New(document []byte) *Scanner { return &Scanner{data: document} }

// Done reports whether the document was sound and has been read to its end.
func (s *Scanner) Done() bool {
	s.Peek()
	return !s.failed && s.at == len(s.data)
}

// Offset returns how many bytes have been looked at.
func (s *Scanner) Offset() int { return s.at }

// Peek returns the first byte of the next value, or 0 if there is none.
func (s *Scanner) Peek() byte {
	for ; s.at < len(s.data) && !s.failed; s.at++ {
		c := s.data[s.at]
		if c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// Value steps over the next value and returns it, or nil after a fault.
func (s *Scanner) Value() Value {
	s.Peek()
	start := s.at
	s.skip()
	return s.Since(start)
}

// Since returns the text from an earlier Offset to here, or nil after a fault.
func (s *Scanner) Since(offset int) Value {
	if s.failed {
		return nil
	}
	return s.data[offset:s.at]
}

// Members yields each key of the next value, if that is an object, with the scanner at the key's value.
// The loop's body may read that value or leave it. A value that is not an object is stepped over.
func (s *Scanner) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := s.enter('{', '}'); more; more = s.next('}') {
			key := s.key()
			start := s.at
			if s.failed || !yield(key) {
				return
			}
			if s.at == start {
				s.skip()
			}
		}
	}
}

// Key returns the key that Members has just yielded, as it is written, and its offset.
func (s *Scanner) Key() (key Value, offset int) { return s.data[s.keyStart:s.keyEnd], s.keyStart }

// Elements is Members for an array. It yields each element's index.
func (s *Scanner) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		i := 0
		for more := s.enter('[', ']'); more; more = s.next(']') {
			s.Peek()
			start := s.at
			if !yield(i) {
				return
			}
			if s.at == start {
				s.skip()
			}
			i++
		}
	}
}

// enter steps into an object or array, and reports whether it has a first member.
func (s *Scanner) enter(opener, closer byte) bool {
	if s.Peek() != opener {
		s.skip()
		return false
	}
	s.at++
	if s.Peek() == closer {
		s.at++
		return false
	}
	s.depth++
	if s.depth > maxDepth {
		s.failed = true
	}
	return !s.failed
}

// next steps over what follows a member, and reports whether there is another.
func (s *Scanner) next(closer byte) bool {
	switch s.Peek() {
	case ',':
		s.at++
		return true
	case closer:
		s.at++
		s.depth--
	default:
		s.failed = true
	}
	return false
}

// key steps to a member's value, and returns its key with no escapes.
func (s *Scanner) key() []byte {
	key := s.rawKey()
	if s.failed {
		return nil
	}
	s.Peek()
	if bytes.IndexByte(key, '\\') >= 0 {
		return unescape(key)
	}
	return key
}

func (s *Scanner) rawKey() []byte {
	if s.Peek() != '"' {
		s.failed = true
		return nil
	}
	s.keyStart = s.at
	s.skipString()
	s.keyEnd = s.at
	if s.Peek() != ':' {
		s.failed = true
		return nil
	}
	s.at++
	return s.data[s.keyStart+1 : s.keyEnd-1]
}

func (s *Scanner) skip() {
	switch s.Peek() {
	case '"':
		s.skipString()
	case '{':
		for more := s.enter('{', '}'); more; more = s.next('}') {
			s.rawKey()
			s.skip()
		}
	case '[':
		for more := s.enter('[', ']'); more; more = s.next(']') {
			s.skip()
		}
	case 't':
		s.skipWord("true")
	case 'f':
		s.skipWord("false")
	case 'n':
		s.skipWord("null")
	default:
		s.skipNumber()
	}
}

func (s *Scanner) skipString() {
	data := s.data
	for at := s.at + 1; ; at++ {
		found := bytes.IndexByte(data[at:], '"')
		if found < 0 {
			s.at = len(data)
			s.failed = true
			return
		}
		at += found
		backslashes := 0
		for data[at-1-backslashes] == '\\' { // the opening quote ends this
			backslashes++
		}
		if backslashes%2 == 0 {
			s.at = at + 1
			return
		}
	}
}

func (s *Scanner) skipWord(word string) {
	if len(s.data)-s.at < len(word) || string(s.data[s.at:s.at+len(word)]) != word {
		s.failed = true
		return
	}
	s.at += len(word)
}

func (s *Scanner) skipNumber() {
	if s.failed {
		return
	}
	s.skipEither('-', '-')
	isZero := s.skipEither('0', '0')
	if !isZero {
		s.skipDigits()
	}
	hasFraction := s.skipEither('.', '.')
	if hasFraction {
		s.skipDigits()
	}
	hasExponent := s.skipEither('e', 'E')
	if hasExponent {
		s.skipEither('+', '-')
		s.skipDigits()
	}
}

func (s *Scanner) skipEither(a, b byte) bool {
	found := s.at < len(s.data) && (s.data[s.at] == a || s.data[s.at] == b)
	if found {
		s.at++
	}
	return found
}

func (s *Scanner) skipDigits() {
	start := s.at
	for s.at < len(s.data) && s.data[s.at]-'0' < 10 {
		s.at++
	}
	if s.at == start {
		s.failed = true
	}
}
