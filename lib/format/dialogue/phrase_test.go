package dialogue

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// few are characters that differ by the case bit alone, or that JSON escapes, so that near misses are common.
var few = []rune("aAbB@`[{ \x00\"\\/n\n<éÉ")

func TestPhraseIsFoundInAnyCaseAndNowhereElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wanted := rapid.StringOfN(rapid.SampledFrom(few), 1, 12, -1).Draw(t, "phrase")
		around := rapid.StringOfN(rapid.SampledFrom(few), 0, 40, -1)
		middle := rapid.SampledFrom([]string{"", strings.ToUpper(wanted), strings.ToLower(wanted)}).Draw(t, "middle")
		text := around.Draw(t, "before") + middle + around.Draw(t, "after")
		want := strings.Contains(strings.ToLower(text), strings.ToLower(wanted))
		if got := NewPhrase(wanted).IsIn([]byte(text)); got != want {
			t.Fatalf("in text: got %v", got)
		}
		document, _ := json.Marshal(text)
		if rapid.Bool().Draw(t, "slashes are escaped") {
			document = bytes.ReplaceAll(document, []byte("/"), []byte(`\/`))
		}
		want = strings.Contains(strings.ToLower(`"`+text+`"`), strings.ToLower(wanted))
		if got := NewPhrase(wanted).IsInJSON(document); got != want {
			t.Fatalf("in %s: got %v", document, got)
		}
	})
}

func FuzzTextFromRowsIsTakenAsItComes(f *testing.F) {
	f.Add(`{"a":"b\"`, `b"`)
	f.Add("<system-reminder>x</system-reminder> hello", "HELLO")
	f.Fuzz(func(t *testing.T, text, wanted string) {
		NewPhrase(wanted).IsInJSON([]byte(text))
		for _, part := range []Part{{Role: "user", Text: text}, {Type: "tool_call", Text: text}} {
			if hit := part.Hit(NewPhrase(wanted)).Text; len([]rune(hit)) > longestQuote || strings.Contains(hit, "\n") {
				t.Errorf("the hit is %q", hit)
			}
		}
		if title := titleOf(text); len([]rune(title)) > longestQuote || strings.Contains(title, "\n") {
			t.Errorf("the title is %q", title)
		}
	})
}
