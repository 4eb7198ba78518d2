package jsonwrite

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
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

func isOneValidLine(text []byte) bool {
	return json.Valid(text) && utf8.Valid(text) && !bytes.ContainsAny(text, "\r\n")
}

func checkString(t interface{ Fatalf(string, ...any) }, text string) {
	got := AppendString([]byte("x"), []byte(text))
	want := string([]rune(text))
	var value string
	if err := json.Unmarshal(got[1:], &value); err != nil || got[0] != 'x' || !isOneValidLine(got[1:]) || value != want {
		t.Fatalf("%q became %s (%v)", text, got, err)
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
