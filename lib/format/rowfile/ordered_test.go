package rowfile

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
)

var orderedColumns = []catalog.Column{
	{Name: "s", Type: catalog.String}, {Name: "n", Type: catalog.Int64},
	{Name: "t", Type: catalog.Timestamp}, {Name: "j", Type: catalog.JSON},
}

const orderedLine = `{"s":"a \"long\" line\n\u0000é","n":12,"t":"2026-11-02T09:00:00.000Z","j":{"k":[1,"x"]}}`

// FuzzOrderedRow holds the quick way of reading a line to the general one, whatever came before it.
func FuzzOrderedRow(f *testing.F) {
	for _, change := range [][2]string{
		{"", ""}, {"12", "123"}, {"12", "1"}, {"12", `"9007199254740993"`}, {"12", "9007199254740993"},
		{"12", "1.5"}, {"12", "null"}, {"12", " 12"},
		{`"a \"long\" line\n\u0000é"`, `""`}, {`"a \"long\" line\n\u0000é"`, `null`},
		{`\u0000`, `\ud83d\ude00`}, {`\u0000`, `\ud83d`}, {"é", "\xff"},
		{"}}", `},"more":1}`}, {"}}", "}} x"}, {`"x"`, strings.Repeat("[", 510) + strings.Repeat("]", 510)},
	} {
		f.Add(orderedLine, strings.Replace(orderedLine, change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		quick := newOrderedRow(orderedColumns)
		for _, line := range []string{orderedLine, first, second, first} {
			if !quick.parse([]byte(line)) {
				if line == orderedLine {
					t.Fatal("a line in order was not taken")
				}
				continue
			}
			general := NewWriter(io.Discard, orderedColumns)
			err := general.Append([]byte(" " + line))
			if err != nil || !slices.EqualFunc(quick.values, general.row.Values, sameValue) {
				t.Fatalf("%s: got %q, want %q (%v)", line, quick.values, general.row.Values, err)
			}
		}
	})
}

func sameValue(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func TestResetLeavesNothingOfTheFileBefore(t *testing.T) {
	var out bytes.Buffer
	writer := NewWriter(io.Discard, orderedColumns)
	for _, closed := range []bool{true, false} {
		writer.Reset(io.Discard)
		must(t, writer.Append([]byte(`{"s":"earlier"}`)))
		if closed {
			must(t, writer.Close())
		}
		out.Reset()
		writer.Reset(&out)
		must(t, writer.Append([]byte(`{"s":"later"}`)))
		must(t, writer.Close())
		if got, err := readLines(out.Bytes()); err != nil || len(got) != 1 || !strings.Contains(got[0], "later") {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
