package servertest

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/store"
)

const sampleFields = `"part_id":"%s","session_id":"%s","client_name":"claude","model":"model-%d",` +
	`"message_index":%d,"message_created_at":"%s","content_text":%s,"attributes":%s`

// Sampler makes messages for measurements. Each has every column, a random part id, and Go source
// as its text. One in four has a count of tokens.
type Sampler struct {
	text, nulls string
	textSize    int
	made        int
}

// NewSampler returns a sampler whose rows have textSize bytes of text.
func NewSampler(t testing.TB, textSize int) *Sampler {
	sources, err := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/net/http/*.go"))
	Must(t, err)
	var text, nulls strings.Builder
	for _, source := range sources {
		content, err := os.ReadFile(source)
		Must(t, err)
		text.Write(content)
	}
	dataset, _ := catalog.Lookup(catalog.Messages)
	for _, column := range dataset.Columns {
		if !strings.Contains(sampleFields, `"`+column.Name+`"`) {
			fmt.Fprintf(&nulls, "%q:null,", column.Name)
		}
	}
	return &Sampler{text: text.String(), nulls: nulls.String(), textSize: textSize}
}

// Session returns the NDJSON of a session whose rows are a second apart.
func (s *Sampler) Session(id string, rows int, start time.Time) string {
	var lines strings.Builder
	for i := range rows {
		from := s.made * s.textSize % (len(s.text) - s.textSize)
		s.made++
		content := gjson.AppendJSONString(nil, strings.ToValidUTF8(s.text[from:from+s.textSize], ""))
		attributes := "null"
		if i%4 == 0 {
			attributes = `{"usage":{"input_tokens":100,"output_tokens":10}}`
		}
		at := store.TimeOf(start.Add(time.Duration(i) * time.Second))
		fmt.Fprintf(&lines, "{%s"+sampleFields+"}\n", s.nulls, BatchID(), id, i%3, i, at, content, attributes)
	}
	return lines.String()
}
