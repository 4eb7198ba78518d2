package rowfile

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/timetext"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line may choose another

type fataler interface{ Fatalf(string, ...any) }

func write(t fataler, columns []catalog.Column, lines ...string) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, columns)
	for _, line := range lines {
		if err := w.Append([]byte(line)); err != nil {
			t.Fatalf("%.200s: %v", line, err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatalf("%v", err)
	}
	return file.Bytes()
}

func infer(known []catalog.Column, lines ...string) []catalog.Column {
	var texts [][]byte
	for _, line := range lines {
		texts = append(texts, []byte(line))
	}
	return Infer(slices.Values(texts), known)
}

// presentFields drops top-level nulls, which a column can't tell from absence.
func presentFields(t fataler, line string) (fields map[string]any) {
	if err := json.Unmarshal([]byte(line), &fields); err != nil {
		t.Fatalf("%.200s: %v", line, err)
	}
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	return fields
}

func anyValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(),
		rapid.String().AsAny(), rapid.SampledFrom([]string{"", "same", "[1]"}).AsAny(),
		rapid.Int64Range(-jsonwrite.MaxSafeInteger, jsonwrite.MaxSafeInteger).AsAny(),
		rapid.Float64Range(-1e15, 1e15).AsAny(),
	}
	if depth > 0 {
		inner := anyValue(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestEveryValueComesBack(t *testing.T) {
	keys := rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "c", "", ExtraColumn}), rapid.String())
	rows := rapid.SliceOfN(rapid.MapOfN(keys, anyValue(2), 0, 5), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for _, row := range rows.Draw(t, "rows") {
			line, _ := json.Marshal(row)
			lines = append(lines, string(line))
		}
		kinds := []catalog.Type{
			catalog.String, catalog.Int32, catalog.Double, catalog.Boolean, catalog.Timestamp, catalog.JSON,
		}
		known := []catalog.Column{{Name: "a", Type: rapid.SampledFrom(kinds).Draw(t, "known")}}
		columns := infer(known, lines...)
		if rapid.Bool().Draw(t, "mergeable") {
			columns = InferMergeable(bytes.Lines([]byte(strings.Join(lines, "\n"))), known)
		}
		got, err := readLines(write(t, columns[:rapid.IntRange(0, len(columns)).Draw(t, "columns")], lines...))
		if err != nil || len(got) != len(lines) {
			t.Fatalf("%d rows of %d: %v", len(got), len(lines), err)
		}
		for i := range lines {
			if !reflect.DeepEqual(presentFields(t, got[i]), presentFields(t, lines[i])) {
				t.Fatalf("got %s, want %s", got[i], lines[i])
			}
		}
	})
}

func TestValuesFitTheirColumnOrAreRefused(t *testing.T) {
	for _, c := range []struct {
		to          catalog.Type
		given, want string // "" for a refusal
	}{
		{catalog.Int32, "1.0", "1"}, {catalog.Int32, "-2147483648", "-2147483648"},
		{catalog.Int32, "2147483648", ""},
		{catalog.Int32, "1.5", ""}, {catalog.Int32, `"17"`, ""},
		{catalog.Int64, "9223372036854775807", `"9223372036854775807"`}, {catalog.Int64, `"-17"`, "-17"},
		{catalog.Int64, "9223372036854775808", ""}, {catalog.Int64, "1e17", ""}, {catalog.Int64, "[]", ""},
		{catalog.Double, "100000000000000000000", "1e+20"}, {catalog.Double, "1e999", ""}, {catalog.Double, `"NaN"`, ""},
		{catalog.Boolean, "false", "false"}, {catalog.Boolean, "17", ""},
		{catalog.String, `""`, `""`}, {catalog.String, "17", ""}, {catalog.String, "null", "null"},
		{catalog.String, "\"\\ud800A\\u0000\xff\\ud83d\\ude00\"", "\"\uFFFDA\\u0000\uFFFD😀\""},
		{catalog.Timestamp, `"2026-11-02 10:00:00.5+01"`, `"2026-11-02T09:00:00.500Z"`},
		{catalog.Timestamp, `"2026-11-17T09:00:00"`, ""},
		{catalog.JSON, "[ 1.50,\r\"x\" ]", `[1.50,"x"]`},
	} {
		columns := []catalog.Column{{Name: "field", Type: c.to}}
		line := `{"field":` + c.given + `}`
		row := NewRow(columns)
		err := row.Parse([]byte(line), func(_, value gjson.Result) error { return row.Set(0, value) })
		if c.want == "" {
			if err == nil || !strings.Contains(err.Error(), "field") || strings.Contains(err.Error(), c.given) {
				t.Errorf("%s %s: got %v; want a refusal that names the column alone", c.to, c.given, err)
			}
			continue
		}
		must(t, err)
		lines, err := readLines(write(t, columns, line))
		if !slices.Equal(lines, []string{`{"field":` + c.want + `}`}) {
			t.Errorf("%s %s: got %s, %v", c.to, c.given, lines, err)
		}
	}
}

func TestMergeableColumnsAreKnownOnesNumbersOrText(t *testing.T) {
	lines := `{"at":"no time","n":1,"x":1,"empty":null,"flag":true,"object":{},"mixed":1,"N":1,"Date":1}
		{"x":1.5,"n":null,"mixed":"1"}`
	got := InferMergeable(bytes.Lines([]byte(lines)), []catalog.Column{{Name: "at", Type: catalog.Timestamp}}, "date")
	if fmt.Sprint(got) != "[{at TIMESTAMP} {n INT64} {x DOUBLE} {flag STRING} {object STRING} {mixed STRING}]" {
		t.Errorf("got %v", got)
	}
}

func TestInferTypesNewColumnsAndKeepsKnownOnes(t *testing.T) {
	got := infer([]catalog.Column{{Name: "at", Type: catalog.Timestamp}, {Name: "small", Type: catalog.Int32}},
		`{"at":"2026-11-02T09:00:00Z","small":3000000000,"n":1,"x":1,"empty":null,"late":null,"mixed":1}`,
		`{"at":null,"x":1.5,"late":true,"mixed":"1"}`)
	want := "[{at TIMESTAMP} {small INT64} {n INT64} {x DOUBLE} {empty STRING} {late BOOLEAN} {mixed JSON}]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	var wide []string
	for i := range maxColumns + 5 {
		wide = append(wide, fmt.Sprintf(`{"key%d":1}`, i))
	}
	if got := len(infer(nil, wide...)); got != maxColumns {
		t.Errorf("got %d columns", got)
	}
}

func TestGroupsAreBoundedAndRepeatsUseADictionary(t *testing.T) {
	prompt := strings.Repeat("p", GroupBytes/10)
	var lines []string
	for i := range 25 {
		lines = append(lines, fmt.Sprintf(`{"prompt":%q,"part_id":"%d"}`, prompt, i))
	}
	data := write(t, infer(nil, lines...), lines...)
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	groups := file.Metadata().RowGroups
	for i, want := range []bool{true, false} {
		if got := slices.Contains(groups[0].Columns[i].MetaData.Encoding, format.RLEDictionary); got != want {
			t.Errorf("column %d: dictionary is %t", i, got)
		}
	}
	if got, err := readLines(data); len(groups) != 3 || !slices.Equal(got, lines) {
		t.Errorf("%d rows in %d groups, %v", len(got), len(groups), err)
	}
}

func TestTimeSpellings(t *testing.T) {
	want := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	for _, text := range []string{
		"2026-07-01T00:00:00Z", "2026-07-01t00:00:00.0000009z", "2026-07-01 00:00:00+00",
		"2026-07-01 05:30:00 +0530", "2026-06-30T16:00:00-08:00", "2026-07-01 00:00:00 UTC", "2026-06-30T23:59:60Z",
	} {
		if got, ok := timetext.Parse(text); !ok || got != want {
			t.Errorf("%s: got %d, %t", text, got, ok)
		}
	}
	for _, text := range []string{
		"", "2026-07-01", "2026-07-01T00:00:00", "2026-07-01 00:00:00.123", "2026-02-30T00:00:00Z",
		"2026-07-01 00:00:00 EST", "01/07/2026 00:00:00Z",
	} {
		if _, ok := timetext.Parse(text); ok {
			t.Errorf("%q was taken for a time", text)
		}
	}
}

func TestEveryTimeOnTheWireReadsBack(t *testing.T) {
	for year := -289_999; year < 290_000; year += 997 {
		want := time.Date(year, 2, 29, 23, 0, 0, 5e6, time.UTC).UnixMicro()
		text := strings.Trim(string(jsonwrite.AppendTime(nil, want)), `"`)
		if got, ok := timetext.Parse(text); !ok || got != want {
			t.Fatalf("%s: got %d, %t", text, got, ok)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("2026-07-01T00:00:00.123456+05:30")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := timetext.Parse(text)
		want, err := time.Parse(time.RFC3339Nano, text)
		if err == nil && want.Format(time.RFC3339Nano) == text && (!ok || got != want.UnixMicro()) {
			t.Fatalf("got %d, %t; want %v", got, ok, want)
		}
	})
}

func must(t fataler, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}
