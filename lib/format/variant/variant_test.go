package variant

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	parquetvariant "github.com/parquet-go/parquet-go/variant"
	"pgregory.net/rapid"

	"hypkit/lib/format/jsonwrite"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
}

func decode(t *rapid.T, text []byte) (value any) {
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 4+3*min(depth, 1)).Draw(t, "shape") {
	case 0:
		return nil
	case 1:
		return rapid.Bool().Draw(t, "bool")
	case 2:
		return rapid.Int64Range(-jsonwrite.MaxSafeInteger, jsonwrite.MaxSafeInteger).Draw(t, "integer")
	case 3:
		return float64(rapid.Int32().Draw(t, "quarters")) / 4
	case 4:
		return strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(1, 9).Draw(t, "repeats"))
	case 5:
		list := []any{}
		for range rapid.IntRange(0, 4).Draw(t, "length") {
			list = append(list, drawValue(t, depth-1))
		}
		return list
	case 6: // needs wide counts, ids and offsets
		wide := map[string]any{}
		for i := range rapid.SampledFrom([]int{0, 255, 256, 300}).Draw(t, "width") {
			wide[string(rune('a'+i))] = []any{int64(i)}
		}
		return wide
	}
	object := map[string]any{}
	for range rapid.IntRange(0, 4).Draw(t, "members") {
		object[rapid.String().Draw(t, "key")] = drawValue(t, depth-1)
	}
	return object
}

func TestVariantReadsWhatParquetGoWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := drawValue(t, 2)
		metadata, encoded, err := parquetvariant.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		text, err := AppendJSON(nil, metadata, encoded)
		standard, _ := json.Marshal(value)
		if err != nil || !reflect.DeepEqual(decode(t, text), decode(t, standard)) {
			t.Fatalf("got %s (%v), want %s", text, err, standard)
		}
		cut := rapid.IntRange(0, len(encoded)-1).Draw(t, "cut")
		if text, err := AppendJSON(nil, metadata, encoded[:cut]); err == nil {
			t.Fatalf("the first %d bytes gave %s", cut, text)
		}
	})
}

// keysBA is metadata whose keys are "b" and "a".
const keysBA = "\x01\x02\x00\x01\x02ba"

// variants are values in hex and their JSON, or "" for damage.
var variants = map[string]string{
	"00": `null`, "04": `true`, "08": `false`, "0c ff": `-1`, "10 0080": `-32768`, "14 01000100": `65537`,
	"18 0000000000002000": `"9007199254740992"`, "1c 000000000000f87f": `null`, "38 0000c03f": `1.5`,
	"20 02 85ffffff": `-1.23`, "24 00 0700000000000000": `7`, "38 cdcccc3d": `0.1`, "2c ffffffff": `"1969-12-31"`,
	"3c 02000000 fffe": `{"base64":"//4="}`, "3c 02000000 6869": `"hi"`, "40 01000000 ff": "\"\uFFFD\"", "01": `""`,

	"28 00 00000000000000000100000000000000": `"18446744073709551616"`,
	"30 e803000000000000":                    `"1970-01-01T00:00:00.001Z"`,
	"34 ffffffffffffffff":                    `"1969-12-31T23:59:59.999999Z"`,
	"44 41420f0000000000":                    `"00:00:01.000001"`,
	"48 41420f0000000000":                    `"1970-01-01T00:00:00.001000001Z"`,
	"4c 0000000000000000":                    `"1970-01-01T00:00:00.000Z"`,
	"50 000102030405060708090a0b0c0d0e0f":    `"00010203-0405-0607-0809-0a0b0c0d0e0f"`,

	"02 02 0100 010002 0804":              `{"a":true,"b":false}`, // values out of order
	"02 03 010001 00010203 040800":        `{"b":false,"a":null}`, // a key twice
	"6a 01000000 010000 000000 010000 04": `{"a":true}`,           // wider than need be
	"1f 01000000 00000000 01000000 00":    `[null]`,
	"20 27 01000000":                      "", // a scale of 39
	"54":                                  "", // an unknown type
	"02 01 02 0001 00":                    "", // a key past the metadata
	"13 ffffffff 00":                      "",
	"40 ffffff7f 61":                      "",
	"03 08 0000000000000000 09 21 6161616161616161": "", // members that share their bytes
}

func fromHex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVariantTypesAndDamage(t *testing.T) {
	for value, want := range variants {
		got, err := AppendJSON(nil, []byte(keysBA), fromHex(t, value))
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v; want %s", value, got, err, want)
		}
	}
	for _, metadata := range []string{"", "\x02\x00\x00", keysBA[:3], keysBA[:6]} {
		if got, err := AppendJSON(nil, []byte(metadata), fromHex(t, "02 01 01 0001 00")); err == nil {
			t.Errorf("metadata %x gave %s", metadata, got)
		}
	}
}

func TestKeysThatComeOutAlikeComeOutOnce(t *testing.T) {
	for keys, want := range map[string]string{"aa": `{"a":false}`, "\xfe\xff": "{\"\uFFFD\":false}"} {
		got, err := AppendJSON(nil, []byte("\x01\x02\x00\x01\x02"+keys), fromHex(t, "02 02 0001 000102 0408"))
		if err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v", keys, got, err)
		}
	}
}

func FuzzAppendJSON(f *testing.F) {
	for value := range variants {
		f.Add([]byte(keysBA), fromHex(f, value))
	}
	f.Fuzz(func(t *testing.T, metadata, value []byte) {
		got, err := AppendJSON(nil, metadata, value)
		isJSON := json.Valid(got) && utf8.Valid(got)
		if err == nil && !isJSON || err != nil && len(got) > 0 {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
