package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
}

// awkwardText puts escapes and broken UTF-8 at every place within a word.
var awkwardText = rapid.Map(rapid.SliceOfN(rapid.OneOf(
	rapid.SampledFrom([]string{
		"a", "plain text", `"`, `\`, "\n", "\x00", "\x1f", "\x7f", "é", "\u2028", "😀", "\xff", "\xed\xa0\x80",
		"\xf0\x9f", " !#[]", strings.Repeat("\x01", 70), strings.Repeat("\n", 90),
	}),
	rapid.String(),
), 0, 24), func(parts []string) string { return strings.Join(parts, "") })

// decode is the standard library's reading, with the wire's rule for large integers.
func decode(doc []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(doc))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return quoteLarge(value), err
}

func quoteLarge(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, whole := new(big.Int).SetString(string(v), 10); whole && n.BitLen() > 53 {
			return string(v)
		}
	case []any:
		for i := range v {
			v[i] = quoteLarge(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = quoteLarge(v[key])
		}
	}
	return value
}

func isOneValidLine(text []byte) bool {
	return json.Valid(text) && utf8.Valid(text) && !bytes.ContainsAny(text, "\r\n")
}

func checkJSON(t interface{ Fatalf(string, ...any) }, doc []byte) {
	got, err := AppendNormal(nil, doc)
	if errors.Is(err, errDepth) {
		return
	}
	if (err == nil) != json.Valid(doc) {
		t.Fatalf("%q: got %v", doc, err)
	}
	if err != nil {
		return
	}
	cut, ok := CutNormal(nil, append(bytes.Clone(got), ",1"...))
	if mayBeTooDeep := len(got) >= 2*maxDepth; !mayBeTooDeep && (!ok || !bytes.Equal(cut, got)) {
		t.Fatalf("%q was cut into %q", got, cut)
	}
	want, _ := decode(doc)
	var compact bytes.Buffer
	err = json.Compact(&compact, got)
	value, _ := decode(got)
	if err != nil || compact.Len() != len(got) || !isOneValidLine(got) || !reflect.DeepEqual(value, want) {
		t.Fatalf("%q became %q", doc, got)
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), awkwardText.AsAny(),
	}
	if depth > 0 {
		inner := anyValue(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestNormaliserAgreesWithTheStandardLibrary(t *testing.T) {
	tokens := rapid.SampledFrom([]string{
		"[", "]", "{", "}", `{"k":`, ",", ":", " ", "\n", `"`, `"text of some length"`, "\"\xff\"",
		`"\ud800"`, `"\ud83d\ude00"`, `\`, `\u00`,
		"0", "1", "-", ".", "e", "9007199254740992", "true", "null", "nul", "\x00", "[1, 2]",
	})
	rapid.Check(t, func(t *rapid.T) {
		checkJSON(t, []byte(strings.Join(rapid.SliceOfN(tokens, 0, 5).Draw(t, "tokens"), "")))
		doc, err := json.MarshalIndent(anyValue(3).Draw(t, "value"), " ", "\t")
		if err != nil {
			t.Fatal(err)
		}
		checkJSON(t, doc)
	})
}

func TestNormaliserRewrites(t *testing.T) {
	deepest := strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth)
	for _, c := range [][2]string{
		{` [ 9007199254740991 , -9007199254740992 ] `, `[9007199254740991,"-9007199254740992"]`},
		{`9007199254740992.0`, `9007199254740992.0`},
		{`"\ud83d\ude00 \ud83d \ude00"`, `"\ud83d\ude00 ` + "\uFFFD \uFFFD\""},
		{deepest, deepest},
		{"[" + deepest + "]", ""},
	} {
		doc, want := c[0], c[1]
		if got, err := AppendNormal(nil, []byte(doc)); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%.60s: got %.60s, %v", doc, got, err)
		}
	}
}

func FuzzAppendNormal(f *testing.F) {
	f.Add([]byte(`{"a": [1.5e3, -9007199254740993, true, null], "b\n": "\ud83d\ude00\ud800 é"}`))
	f.Fuzz(func(t *testing.T, doc []byte) { checkJSON(t, doc) })
}
