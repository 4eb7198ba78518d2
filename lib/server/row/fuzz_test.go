package row

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"hypkit/lib/base/catalog"
)

// tokens returns the values in JSON text, with NUL as U+FFFD, and how deep they nest.
func tokens(text string) (all []json.Token, deepest int) {
	depth := 0
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return all, deepest
		}
		switch value := token.(type) {
		case string:
			token = strings.ReplaceAll(value, "\x00", "\ufffd")
		case json.Delim:
			if value == '{' || value == '[' {
				depth++
			} else {
				depth--
			}
		}
		all = append(all, token)
		deepest = max(deepest, depth)
	}
}

// FuzzRows compares the parser with encoding/json.
func FuzzRows(f *testing.F) {
	for _, seed := range []string{
		`{"part_id":"a\u0000","client_name":"\\\u0000\\u0000","session_id":"\ud83d\ude00\ud83d"}`,
		`{"a":["\udc00\ud800\udc00",-1.5e3,null],"message_created_at":"2026-11-02T09:00:00Z"}`,
		`{"role":"user","content_text":"a\u0000","git_remote":"git@a:b/c","attributes":{"redacted":{"\ud800":1}}}`,
		`{"a":"\"` + strings.Repeat("[", maxDepth) + `"}`, `{"a":"\u00`, " {}\r",
		"{\"a\":\t\"b\"}", "{\"a\":\"a long one\twith a tab\"}", "{\"a\":\"\x1f\"}", "{\"a\":\"\xff\"}",
		`{"a":"\x"}`, `{"\u12g4":1}`, `{"a":"\u1"}`, `{"a":"\\x\/\b\f\n\r\t\u00Ae"}`, `{"a":"\ud83d\udexx"}`,
	} {
		f.Add(seed)
	}
	dataset, _ := catalog.Lookup(catalog.Messages)
	f.Fuzz(func(t *testing.T, body string) {
		Queryable(body) // a dataset's definition goes through it unchecked
		line, _, _ := strings.Cut(body, "\n")
		want, depth := tokens(line)
		isJSON := json.Valid([]byte(line)) && utf8.ValidString(line)
		valid := isJSON && depth <= maxDepth && len(want) > 0 && want[0] == json.Delim('{')
		row, ok := NewParser(dataset).Parse(line)
		if ok != valid && depth != maxDepth { // where it depends on whether the innermost is empty
			t.Fatalf("valid is %v, but got %v", valid, ok)
		}
		if got, _ := tokens(row.Doc); ok && !reflect.DeepEqual(got, want) {
			t.Fatalf("the value changed to %s", row.Doc)
		}
		if escapes := strings.ReplaceAll(row.Doc, `\\`, "//"); strings.Contains(escapes, `\u0000`) {
			t.Fatalf("PostgreSQL can't query %s", row.Doc)
		}
		columns := []string{row.PartID, row.Client, row.Session, row.Doc, row.Original, row.Model, row.Repo, row.Title.Text}
		for _, column := range slices.AppendSeq(columns, maps.Keys(row.Masks)) {
			if !utf8.ValidString(column) || strings.Contains(column, "\x00") {
				t.Fatalf("PostgreSQL can't store %q", column)
			}
		}
	})
}
