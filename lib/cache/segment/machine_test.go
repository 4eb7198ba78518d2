package segment

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/format/timetext"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line may choose another

// machine is a scratch state directory.
type machine struct {
	*testing.T
	state   statefile.Dir
	dataset string
	refusal error // of the guard
}

func newMachine(t *testing.T, dataset string) *machine {
	return &machine{T: t, state: statefile.Dir(t.TempDir()), dataset: dataset}
}

func (m *machine) guard(publish func() error) error {
	if m.refusal != nil {
		return m.refusal
	}
	return publish()
}

// commit adds NDJSON rows as one draft.
func (m *machine) commit(input string, dryRun bool, options CommitOptions) (Result, error) {
	dataset, _ := catalog.Lookup(m.dataset)
	draft, err := NewDraft(m.state, dataset, dryRun)
	if err != nil {
		return Result{}, err
	}
	defer draft.Close()
	group := draft.NewRows()
	row := rowfile.NewRow(Columns(dataset))
	for line := range strings.Lines(input) {
		if err := fillRow(row, line); err != nil {
			return Result{}, err
		}
		group.Add(row.Values)
	}
	if err := errors.Join(group.Encode(), draft.Append(group)); err != nil {
		return Result{}, err
	}
	options.Guard = m.guard
	return draft.Commit(m.Context(), options)
}

func fillRow(row *rowfile.Row, line string) error {
	err := row.Parse([]byte(line), func(key, value gjson.Result) error {
		if i := columnIndex(row.Columns, key.Str); i >= 0 {
			return row.Set(i, value)
		}
		row.AddExtra(key.Raw, value.Raw)
		return nil
	})
	micros, dated := timetext.Parse(gjson.Get(line, "message_created_at").Str)
	if !dated {
		micros = time.Now().UnixMicro()
	}
	row.SetTime(columnIndex(row.Columns, cache.TimeColumn), micros)
	return err
}

func (m *machine) try(input string) (Result, error) { return m.commit(input, false, CommitOptions{}) }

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

// numbers returns each row's number by part_id, as the exporter reads them.
func (m *machine) numbers() map[string]uint64 {
	listing, err := cache.List(m.state)
	m.must(err)
	numbers := map[string]uint64{}
	for _, partition := range listing.Partitions {
		m.must(partition.Visit(m.Context(), func(row *cache.Row) {
			if _, twice := numbers[string(row.PartID())]; twice {
				m.Errorf("%s is cached twice", row.PartID())
			}
			numbers[string(row.PartID())] = row.Key
		}))
	}
	return numbers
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
