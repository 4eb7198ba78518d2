package redact_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/redact"
)

func TestKnownStringsChangeNoMask(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"password", "name", "value", "export API_KEY=abc123def456", "mysql", "-pHunter2", "https://a:Hunter2@host/",
		`{"password":"a\nb"}`, `["mysql","-pHunter2"]`, "\x1b[0m", "\x00", "\xff", "→", "\n", `"`, `\`, " ", "=", "words",
	})
	redactor, err := redact.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	plain, helped := redactor.Masker(), redactor.Masker()
	masks := 0
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SampledFrom([]string{`{S:S,S:[S,S,S],S:{S:S}}`, `[S,S]`, `S`}).Draw(t, "shape")
		var doc []byte
		var known []redact.KnownString
		for _, c := range []byte(shape) {
			if c != 'S' {
				doc = append(doc, c)
				continue
			}
			text := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "text"), "")
			var quoted jsonwrite.Quoted
			doc, quoted = jsonwrite.AppendQuoted(doc, []byte(text))
			if rapid.Bool().Draw(t, "known") {
				known = append(known, redact.KnownString(quoted))
			}
		}
		want, wantHits, wantErr := plain.JSON(doc)
		got, hits, err := helped.JSONWithStrings(doc, known)
		if err != nil || wantErr != nil || !bytes.Equal(got, want) || !slices.Equal(hits, wantHits) {
			t.Fatalf("%s gave %s, %v, %v; want %s, %v, %v", doc, got, hits, err, want, wantHits, wantErr)
		}
		masks += len(hits)
	})
	if masks == 0 {
		t.Error("nothing was masked")
	}
}
