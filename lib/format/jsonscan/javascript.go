package jsonscan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"hypkit/lib/format/jsonwrite"
)

// KeyOrder says how AppendAsJavaScript orders keys. In either order, keys that are array indices come
// first, by number, as they do in any JavaScript object.
type KeyOrder int

// The orders.
const (
	AsGiven KeyOrder = iota
	Sorted           // by UTF-16 code unit
)

// AppendAsJavaScript appends a sound value as JSON.stringify writes it after JSON.parse, less the
// top-level keys to omit. HypAware's ids are hashes of such text, so every byte matters.
func AppendAsJavaScript(dst []byte, value Value, order KeyOrder, omit ...string) []byte {
	return appendNext(dst, New(value), order, omit)
}

func appendNext(dst []byte, s *Scanner, order KeyOrder, omit []string) []byte {
	switch s.Peek() {
	case '{':
		return appendObject(dst, s, order, omit)
	case '[':
		dst = append(dst, '[')
		for i := range s.Elements() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendNext(dst, s, order, nil)
		}
		return append(dst, ']')
	case '"':
		return AppendJavaScriptString(dst, s.Value().Text())
	case 't', 'f', 'n':
		return append(dst, s.Value()...)
	}
	return appendNumber(dst, s.Value())
}

type property struct {
	key   string
	value []byte
}

func appendObject(dst []byte, s *Scanner, order KeyOrder, omit []string) []byte {
	var properties []property
	positions := map[string]int{}
	for name := range s.Members() {
		key := string(name)
		if slices.Contains(omit, key) {
			continue
		}
		value := appendNext(nil, s, order, nil)
		if i, repeated := positions[key]; repeated {
			properties[i].value = value
		} else {
			positions[key] = len(properties)
			properties = append(properties, property{key, value})
		}
	}
	slices.SortStableFunc(properties, func(a, b property) int {
		byIndex := cmp.Compare(arrayIndex(a.key), arrayIndex(b.key))
		if byIndex != 0 || order == AsGiven {
			return byIndex
		}
		return compareCodeUnits(a.key, b.key)
	})
	dst = append(dst, '{')
	for i, p := range properties {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(AppendJavaScriptString(dst, p.key), ':')
		dst = append(dst, p.value...)
	}
	return append(dst, '}')
}

// arrayIndex returns the number that a key spells, or a higher one than any if it is no array index.
func arrayIndex(key string) uint64 {
	const none = math.MaxUint32
	if key == "" || key[0] > '9' || key[0] == '0' && len(key) > 1 {
		return none
	}
	index, err := strconv.ParseUint(key, 10, 32)
	if err != nil {
		return none
	}
	return index
}

func compareCodeUnits(a, b string) int {
	for a != "" && b != "" {
		runeA, sizeA := decodeRune(a)
		runeB, sizeB := decodeRune(b)
		if runeA != runeB {
			return cmp.Compare(codeUnits(runeA), codeUnits(runeB))
		}
		a = a[sizeA:]
		b = b[sizeB:]
	}
	return cmp.Compare(len(a), len(b))
}

// codeUnits returns a rune's one or two UTF-16 code units, the first in the high half.
func codeUnits(r rune) uint32 {
	if r <= 0xFFFF {
		return uint32(r) << 16
	}
	high, low := utf16.EncodeRune(r)
	return uint32(high)<<16 | uint32(low)
}

func appendNumber(dst []byte, text Value) []byte {
	number, _ := strconv.ParseFloat(string(text), 64) // out of range is an infinity
	size := math.Abs(number)
	switch {
	case size == 0:
		return append(dst, '0')
	case math.IsInf(size, 0):
		return append(dst, "null"...)
	case 1e-6 <= size && size < 1e21:
		return strconv.AppendFloat(dst, number, 'f', -1, 64)
	}
	return append(dst, strings.Replace(strconv.FormatFloat(number, 'e', -1, 64), "e-0", "e-", 1)...)
}

// AppendJavaScriptString appends text, as Value.Text returns it, in the way of JSON.stringify. That is
// jsonwrite's way, except that a lone surrogate is escaped.
func AppendJavaScriptString(dst []byte, text string) []byte {
	if utf8.ValidString(text) {
		return jsonwrite.AppendString(dst, unsafe.Slice(unsafe.StringData(text), len(text))) // it only reads
	}
	dst = append(dst, '"')
	var quoted []byte
	for text != "" {
		r, size := decodeRune(text)
		if utf16.IsSurrogate(r) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			quoted = jsonwrite.AppendString(quoted[:0], []byte(text[:size]))
			dst = append(dst, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return append(dst, '"')
}
