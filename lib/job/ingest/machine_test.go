package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/sessions"
)

// machine is a scratch state directory whose policy ignores /ignored.
type machine struct {
	*testing.T
	state   statefile.Dir
	dataset string
	refusal error           // of Commit
	notes   *sessions.Notes // of the last Commit
}

func newMachine(t *testing.T, dataset string) *machine {
	return &machine{T: t, state: statefile.Dir(t.TempDir()), dataset: dataset}
}

func (m *machine) Ignores(cwd string) bool { return cwd == "/ignored" }

func (m *machine) Commit(_ context.Context, notes *sessions.Notes, publish func() error) error {
	m.notes = notes
	if m.refusal != nil {
		return m.refusal
	}
	return publish()
}

func (m *machine) request(input string) Request {
	dataset, _ := catalog.Lookup(m.dataset)
	return Request{State: m.state, Dataset: dataset, Policy: m, Files: []string{"-"}, Stdin: strings.NewReader(input)}
}

func (m *machine) try(input string) (Result, error) { return Run(m.Context(), m.request(input)) }

func (m *machine) ingest(input string) Result {
	m.Helper()
	result, err := m.try(input)
	m.must(err)
	return result
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) equal(got, want any) {
	m.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		m.Errorf("got  %.500v\nwant %.500v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (m *machine) segments() []cache.Segment {
	live, _, err := cache.ListSegments(cache.SegmentDir(m.state, m.dataset))
	m.must(err)
	return live
}

// column returns one field of every cached row, as JSON text, read by parquet-go.
func (m *machine) column(name string) (values []string) {
	for _, segment := range m.segments() {
		data, err := os.ReadFile(segment.Path)
		m.must(err)
		m.must(rowfile.Lines(bytes.NewReader(data), segment.Size, func(line []byte) error {
			var row map[string]json.RawMessage
			err := json.Unmarshal(line, &row)
			values = append(values, string(row[name]))
			return err
		}))
	}
	return values
}

func (m *machine) stagingFiles() []string {
	paths, _ := filepath.Glob(m.state.Path("cache", "segments", ".staging-*"))
	return paths
}

// parts returns a row for each part id from first to last.
func parts(first, last int) string {
	var lines strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&lines, "{\"part_id\":\"%d\"}\n", i)
	}
	return lines.String()
}
