package jsonscan

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextIsWrittenAsJavaScriptWritesIt(t *testing.T) {
	for _, c := range []struct {
		order     KeyOrder
		in, wants string
	}{
		{Sorted, `{"b":1.0, "10":"<\/", "9":1e21, "09":-0.0}`, `{"9":1e+21,"10":"</","09":0,"b":1}`},
		{AsGiven, `{"b":1,"a":[1e-7,1e999],"2":null,"b":2}`, `{"2":null,"b":2,"a":[1e-7,null]}`},
		{Sorted, `{"\uff5e":12345678901234567890,"\ud83d\ude00":0.000001}`, `{"😀":0.000001,"～":12345678901234567000}`},
		{Sorted, `"x\uD83Dy\u2028\u007f\u001B\t"`, "\"x\\ud83dy\u2028\x7f\\u001b\\t\""},
	} {
		if got := AppendAsJavaScript(nil, Value(c.in), c.order); string(got) != c.wants {
			t.Errorf("%s: got %s, want %s", c.in, got, c.wants)
		}
	}
}

func TestRepeatedKeysAreDropped(t *testing.T) {
	for _, c := range []struct {
		in, want string
		conflict bool
	}{
		{`[{"a":1},{"a":{"a":2}}]`, `[{"a":1},{"a":{"a":2}}]`, false},
		{`{"a":1,"b":2,"a":1,"a":1}`, `{"b":2,"a":1}`, false},
		{`{"a":{"x":1,"x":1},"\u0061":[{"y":1,"y":2}]}`, `{"\u0061":[{"y":2}]}`, true},
	} {
		got, conflict := DropRepeatedKeys([]byte(c.in))
		if string(got) != c.want || conflict != c.conflict {
			t.Errorf("%s: got %s, %t", c.in, got, conflict)
		}
	}
}

func TestUnsoundDocumentsAreRefused(t *testing.T) {
	for _, document := range []string{
		``, `{`, `{"a"}`, `{"a":}`, `{"a":1,}`, `[1 2]`, `{"a":"b\"}`, `{}{}`, `01`, `1.`, `nul`, "\x00{}",
		strings.Repeat("[", 513) + "1" + strings.Repeat("]", 513),
	} {
		s := New([]byte(document))
		s.Value()
		if s.Done() {
			t.Errorf("took %.40q", document)
		}
	}
}

// FuzzAgreesWithEncodingJSON checks that nothing panics, and that valid JSON reads as it does there.
func FuzzAgreesWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"a":["x\\\"\ud800\u00e9\n",-1.5e3,{"b":null,"b":true}], "":{}}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		s := New(document)
		value := s.Value()
		written := AppendAsJavaScript(nil, document, Sorted)
		unique, _ := DropRepeatedKeys(document)
		var want any
		err := json.Unmarshal(document, &want)
		openers := bytes.Count(document, []byte("[")) + bytes.Count(document, []byte("{"))
		if err != nil || !utf8.Valid(document) || openers > maxDepth {
			return
		}
		if !s.Done() {
			t.Fatal("refused")
		}
		if text, ok := want.(string); ok && ValidText(value.Text()) != text {
			t.Fatalf("got %q, want %q", value.Text(), text)
		}
		if bytes.Contains(bytes.ToLower(document), []byte(`\ud`)) {
			return // encoding/json takes keys with different lone surrogates for one
		}
		for _, other := range [][]byte{written, unique} {
			var got any
			err := json.Unmarshal(other, &got)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s is another value", other)
			}
		}
	})
}
