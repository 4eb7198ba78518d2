package jsonscan

import (
	"bytes"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Value is the text of one JSON value, within its document. A value that is absent is nil. Each method
// returns its zero for a value of another kind, so a field that changes shape reads as absent.
type Value []byte

// Parse returns the value of a document, or nil if that is not sound.
func Parse(document []byte) Value {
	s := New(document)
	value := s.Value()
	if !s.Done() {
		return nil
	}
	return value
}

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return len(v) >= 2 && v[0] == '"' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return len(v) > 0 && v[0] == '{' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return len(v) > 0 && v[0] == '[' }

// IsNull reports whether the value is null or absent.
func (v Value) IsNull() bool { return len(v) == 0 || v[0] == 'n' }

// IsTrue reports whether the value is true.
func (v Value) IsTrue() bool { return string(v) == "true" }

// Is reports whether the value is the given string, spelt with no escapes.
func (v Value) Is(text string) bool { return v.IsString() && string(v[1:len(v)-1]) == text }

// Int returns a number less its fraction.
func (v Value) Int() (n int64, ok bool) {
	if len(v) == 0 || v[0] > '9' || v[0] == '"' {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n, true
	}
	number, err := strconv.ParseFloat(string(v), 64)
	if err != nil || number < -1<<62 || number > 1<<62 {
		return 0, false
	}
	return int64(number), true
}

// Text returns a copy of a string's text. A lone surrogate is kept, in the three bytes that UTF-8
// would give it, because JavaScript's hash of the text depends on it. ValidText mends that.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	text := unescape(v[1 : len(v)-1])
	return unsafe.String(unsafe.SliceData(text), len(text)) // nothing else holds it
}

// AppendText appends a string's text, as Text gives it.
func (v Value) AppendText(dst []byte) []byte {
	if !v.IsString() {
		return dst
	}
	return appendUnescaped(dst, v[1:len(v)-1])
}

// TextLike is Text, but returns likely itself if that is the text, and so saves a copy.
func (v Value) TextLike(likely string) string {
	if v.Is(likely) && bytes.IndexByte(v, '\\') < 0 {
		return likely
	}
	return v.Text()
}

// Members yields the keys and values of an object.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if !v.IsObject() {
			return
		}
		s := Scanner{data: v}
		for key := range s.Members() {
			if !yield(key, s.Value()) {
				return
			}
		}
	}
}

// Elements yields the values of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.IsArray() {
			return
		}
		s := Scanner{data: v}
		for range s.Elements() {
			if !yield(s.Value()) {
				return
			}
		}
	}
}

// Get returns the value of an object's first member with the key.
func (v Value) Get(key string) Value {
	for name, value := range v.Members() {
		if string(name) == key {
			return value
		}
	}
	return nil
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f'}

// unescape returns a new slice with the text of a string's inside.
func unescape(raw []byte) []byte {
	return appendUnescaped(make([]byte, 0, len(raw)), raw) // the text is never longer
}

// appendUnescaped leaves a bad escape as it is.
func appendUnescaped(text, raw []byte) []byte {
	for {
		at := bytes.IndexByte(raw, '\\')
		if at < 0 {
			return append(text, raw...)
		}
		text = append(text, raw[:at]...)
		r, width := Escape(raw[at:])
		switch {
		case width == 0:
			text = append(text, '\\')
		case utf16.IsSurrogate(r):
			text = append(text, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		default:
			text = utf8.AppendRune(text, r)
		}
		raw = raw[at+max(width, 1):]
	}
}

// Escape reads the escape whose backslash begins raw. It may stand for a lone surrogate. The width is 0 if it is bad.
func Escape(raw []byte) (r rune, width int) {
	if len(raw) >= 2 && unescapes[raw[1]] != 0 {
		return rune(unescapes[raw[1]]), 2
	}
	unit, ok := codeUnit(raw)
	if !ok {
		return 0, 0
	}
	low, _ := codeUnit(raw[6:])
	if pair := utf16.DecodeRune(unit, low); pair != utf8.RuneError {
		return pair, 12
	}
	return unit, 6
}

func codeUnit(raw []byte) (rune, bool) {
	if len(raw) < 6 || raw[0] != '\\' || raw[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(raw[2:6]), 16, 16)
	return rune(unit), err == nil
}

// decodeRune is utf8.DecodeRuneInString, but also reads the lone surrogates that Text keeps.
func decodeRune(text string) (r rune, size int) {
	if len(text) >= 3 && text[0] == 0xED && text[1]&0xE0 == 0xA0 && text[2]&0xC0 == 0x80 {
		return 0xD000 | rune(text[1]&0x3F)<<6 | rune(text[2]&0x3F), 3
	}
	return utf8.DecodeRuneInString(text)
}

// ValidText returns the text with U+FFFD for each lone surrogate and each byte of invalid UTF-8.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	valid := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := decodeRune(text)
		valid = utf8.AppendRune(valid, r)
		text = text[size:]
	}
	return string(valid)
}
