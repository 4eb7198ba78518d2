package redact

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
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

func TestTimeoutFailsClosedWithoutQuotingTheText(t *testing.T) {
	m := newMasker(t, Pattern{Pattern: `^(\w+\s?)*\1$`})
	m.redactor.custom[0].MatchTimeout = time.Millisecond
	text := strings.Repeat("private", 20) + "!"
	out, _, err := m.JSON([]byte(quoted(text)))
	if out != nil || !errors.Is(err, regexp2.ErrMatchTimeout) || strings.Contains(err.Error(), "private") {
		t.Errorf("got %q, %v", out, err)
	}
	expect(t, m.Text, "!", "!")
}
