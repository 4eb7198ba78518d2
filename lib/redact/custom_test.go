package redact

import (
	"errors"
	"strings"
	"testing"
	"time"

	"hypkit/lib/base/fault"
)

func TestCustomPatterns(t *testing.T) {
	for marked, patterns := range map[string][]Pattern{
		"é😀 ticket «ACME-12» ACME-3": {{`(?<=ticket )acme-\d+`, "i"}},
		"«a1» b «a2»":                {{`a\d`, "y"}},
		"x «abcd» y":                 {{`abc`, "g"}, {`bcd`, "d"}},
		"a\n«id»\nb":                 {{`^id$`, "m"}},
		"a «x\ny» b":                 {{`x.y`, "s"}},
		"a «Ωμ» b":                   {{`\p{Script=Greek}+`, "u"}, {`[\u{3a9}]`, "v"}},
		"a «77» b":                   {{`\d*`, ""}},
		"a «SECRETLY» b":             {{`[A-Z]{8}`, ""}},
		"«pin password=x y» z":       {{`pin password=x y`, ""}},
		`{"a":"my «id7» x","b":1}`:   {{`id\d`, ""}},
	} {
		expectMarked(t, newMasker(t, patterns...), marked)
	}
}

func TestCustomPatternsKeepByteOffsetsInInvalidUTF8(t *testing.T) {
	expect(t, newMasker(t, Pattern{Pattern: `id\d`}).Text, "\xff\xe2\x82 id7 é", "\xff\xe2\x82 "+Mask+" é")
}

func TestCustomMatchAcrossJSONTextKeepsItValid(t *testing.T) {
	m := newMasker(t, Pattern{Pattern: `(?<="pin":)\d\d`}, Pattern{Pattern: `b","c`})
	expect(t, m.Text, `{"pin":4711,"x":["ab","cd","e"]}`, strings.ReplaceAll(`{"pin":"#","x":["#","#","e"]}`, "#", Mask))
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, p := range []Pattern{{`(`, ""}, {`a`, "x"}, {``, ""}, {`[\w--\d]`, "v"}} {
		if _, err := New([]Pattern{p}); err == nil {
			t.Errorf("%v was accepted", p)
		}
	}
}

func TestAControlCharacterInAPatternIsNamed(t *testing.T) {
	_, err := New([]Pattern{{Pattern: `\bfine\b`}, {Pattern: "\bacme\b"}})
	if err == nil || !strings.Contains(err.Error(), "pattern 2: it holds the control character U+0008") {
		t.Fatalf("got %v", err)
	}
	if hints := fault.Hints(err); len(hints) != 1 || !strings.Contains(hints[0], `"\\bword\\b"`) {
		t.Errorf("the hints are %q", hints)
	}
}

func TestATimeoutFailsAloneAndIsPaidOnce(t *testing.T) {
	m := newMasker(t, Pattern{Pattern: `(\w+\s?)+@corp\.example`})
	text := strings.Repeat("private ", 20) + "@corp"
	for i, masker := range []*Masker{m, m, m.redactor.Masker(Key{})} {
		began := time.Now()
		out, _, err := masker.JSON([]byte(`["password=x",` + quoted(text) + `]`))
		took := time.Since(began)
		if out != nil || !errors.Is(err, ErrPatternTimeout) || strings.Contains(err.Error(), "private") {
			t.Fatalf("got %q, %v", out, err)
		}
		if i > 0 && took >= minSearchTime {
			t.Errorf("attempt %d took %v", i+1, took)
		}
		expectMarked(t, masker, "to: «me@corp.example»")
	}
}
