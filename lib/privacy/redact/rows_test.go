package redact

import (
	"bytes"
	"os"
	"testing"

	"github.com/tidwall/gjson"
)

// rows reads the lines of the NDJSON file $REDACT_ROWS.
func rows(t testing.TB) [][]byte {
	t.Helper()
	path := os.Getenv("REDACT_ROWS")
	if path == "" {
		t.Skip("skipped: set REDACT_ROWS to an NDJSON file of rows without secrets")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(text), []byte("\n"))
}

func TestRowsWithoutSecretsAreUntouched(t *testing.T) {
	m := newMasker(t)
	for i, row := range rows(t) {
		if _, hits, err := m.Fields(row); len(hits) > 0 || err != nil {
			t.Errorf("line %d: masked by %v (error %v)", i+1, hits, err)
		}
		if NamesSensitiveFile([]byte(gjson.GetBytes(row, "tool_args").Raw)) {
			t.Errorf("line %d names a sensitive file", i+1)
		}
	}
}

// BenchmarkRows reads each of the large columns as an export does.
func BenchmarkRows(b *testing.B) {
	m, rows := newMasker(b), rows(b)
	text := func(s []byte) { _, _, _ = m.Text(s) }
	withPattern := newMasker(b, Pattern{`(?<=ticket )acme-\d+`, "i"})
	doc := func(s []byte) { _, _, _ = m.JSON(s) }
	for _, c := range []struct {
		name, column string
		read         func([]byte)
	}{
		{"text", "content_text", text},
		{"json", "tool_args", doc},
		{"json", "attributes", doc},
		{"pattern", "content_text", func(s []byte) { _, _, _ = withPattern.Text(s) }},
		{"files", "tool_args", func(s []byte) { NamesSensitiveFile(s) }},
	} {
		b.Run(c.name+"/"+c.column, func(b *testing.B) {
			var values [][]byte
			size := 0
			for _, row := range rows {
				if value := gjson.GetBytes(row, c.column).String(); value != "" {
					values, size = append(values, []byte(value)), size+len(value)
				}
			}
			b.SetBytes(int64(size))
			for b.Loop() {
				for _, value := range values {
					c.read(value)
				}
			}
		})
	}
}
