package variant

import (
	"encoding/json"
	"strings"
	"testing"

	theirs "github.com/parquet-go/parquet-go/variant"
)

func TestADocumentDescribesItsLongStrings(t *testing.T) {
	long := strings.Repeat("a \"line\" →\x00\n", 20)
	var doc Document
	for _, c := range []struct {
		value     any
		described int
	}{
		{map[string]any{"a": long, "b": []any{"short", long + "more", 1.5}}, 2},
		{long, 1},
		{"short", 0},
	} {
		metadata, value, err := theirs.Marshal(c.value)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := AppendJSON(nil, metadata, value)
		err = doc.Decode(metadata, value)
		if err != nil || string(doc.JSON) != string(want) || len(doc.Strings) != c.described {
			t.Fatalf("got %s with %d strings: %v", doc.JSON, len(doc.Strings), err)
		}
		for _, quoted := range doc.Strings {
			var text string
			if err := json.Unmarshal(doc.JSON[quoted.Start-1:quoted.End+1], &text); err != nil {
				t.Fatal(err)
			}
			if text != string(quoted.Value) {
				t.Errorf("the JSON has %q where the value is %q", text, quoted.Value)
			}
		}
	}
}
