package jsonwrite

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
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

func checkString(t interface{ Fatalf(string, ...any) }, text string) {
	got := AppendString([]byte("x"), []byte(text))
	want := string([]rune(text))
	if value, err := decode(got[1:]); err != nil || got[0] != 'x' || !isOneValidLine(got[1:]) || value != want {
		t.Fatalf("%q became %s (%v)", text, got, err)
	}
	back, rest, ok := CutString(nil, append(got[1:], ",1"...))
	if !ok || string(back) != want || string(rest) != ",1" {
		t.Fatalf("%s was cut into %q and %q", got, back, rest)
	}
}

func TestStringsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkString(t, awkwardText.Draw(t, "text")) })
}

func FuzzAppendString(f *testing.F) {
	f.Add("a \"line\"\n\x00 of é\xff text")
	f.Fuzz(func(t *testing.T, text string) { checkString(t, text) })
}

func TestScalarsAreSpelledForJavaScript(t *testing.T) {
	at := func(year int) []byte {
		return AppendTime(nil, time.Date(year, 11, 2, 9, 0, 0, 7_999_000, time.UTC).UnixMicro())
	}
	for _, c := range []struct {
		got  []byte
		want string
	}{
		{AppendInt(nil, 1<<53-1), `9007199254740991`}, {AppendInt(nil, 1<<53), `"9007199254740992"`},
		{AppendInt(nil, 1-1<<53), `-9007199254740991`}, {AppendInt(nil, math.MinInt64), `"-9223372036854775808"`},
		{AppendFloat(nil, math.NaN()), `null`}, {AppendFloat(nil, math.Inf(-1)), `null`}, {AppendFloat(nil, 3), `3`},
		{at(2026), `"2026-11-02T09:00:00.007Z"`}, {at(1969), `"1969-11-02T09:00:00.007Z"`},
		{at(0), `"0000-11-02T09:00:00.007Z"`},
		{AppendFloat32(nil, 0.1), `0.1`}, {AppendExactTime(nil, time.Unix(1, 0)), `"1970-01-01T00:00:01.000Z"`},
		{AppendExactTime(nil, time.Unix(1, 1000)), `"1970-01-01T00:00:01.000001Z"`},
		{at(56000), `"+056000-11-02T09:00:00.007Z"`}, {at(-1), `"-000001-11-02T09:00:00.007Z"`},
	} {
		if string(c.got) != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

func TestFloatsReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "number")
		var got float64
		if err := json.Unmarshal(AppendFloat(nil, want), &got); err != nil || got != want {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func checkJSON(t interface{ Fatalf(string, ...any) }, doc []byte) {
	got, err := AppendJSON(nil, doc)
	if errors.Is(err, errDepth) {
		return
	}
	if (err == nil) != json.Valid(doc) {
		t.Fatalf("%q: got %v", doc, err)
	}
	if err != nil {
		return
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
	deepest := strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)
	for _, c := range [][2]string{
		{` [ 9007199254740991 , -9007199254740992 ] `, `[9007199254740991,"-9007199254740992"]`},
		{`9007199254740992.0`, `9007199254740992.0`},
		{`"\ud83d\ude00 \ud83d \ude00"`, `"\ud83d\ude00 ` + "\uFFFD \uFFFD\""},
		{deepest, deepest},
		{"[" + deepest + "]", ""},
	} {
		doc, want := c[0], c[1]
		if got, err := AppendJSON(nil, []byte(doc)); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%.60s: got %.60s, %v", doc, got, err)
		}
	}
}

func FuzzAppendJSON(f *testing.F) {
	f.Add([]byte(`{"a": [1.5e3, -9007199254740993, true, null], "b\n": "\ud83d\ude00\ud800 é"}`))
	f.Fuzz(func(t *testing.T, doc []byte) { checkJSON(t, doc) })
}
