package sink_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/format/parquet"
	"hypkit/lib/format/rowfile"
)

func columnTypes(t *testing.T, name string, data []byte) map[string]catalog.Type {
	types := map[string]catalog.Type{}
	if strings.HasSuffix(name, ".parquet") {
		var file parquet.File
		must(t, file.Open(bytes.NewReader(data), int64(len(data))))
		for _, field := range file.Fields {
			types[field.Name] = field.Type
		}
	}
	return types
}

// lake is a directory that holds lake/, where the documented views look.
type lake struct {
	t   *testing.T
	dir string
}

func newLake(t *testing.T) *lake { return &lake{t, t.TempDir()} }

func (l *lake) addMachine(prefix, format string) *machine {
	m := newMachine(l.t)
	m.run("policy", "dest", "add", "lake", "file://"+filepath.Join(l.dir, "lake", prefix), "--format", format)
	return m
}

// documented returns the first block of SQL in docs/lake.md that has the given text.
func documented(t *testing.T, text string) string {
	page, err := os.ReadFile("../../../docs/lake.md")
	must(t, err)
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("no view has %s", text)
	return ""
}

// query checks the lines that DuckDB prints.
func (l *lake) query(sql string, want ...string) {
	l.t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil {
		l.t.Skip("skipped: reading a lake with DuckDB, since duckdb is not on PATH")
	}
	sql = "SET autoinstall_known_extensions = false;" + sql
	duckdb := exec.Command("duckdb", "-init", os.DevNull, "-list", "-noheader", "-c", sql)
	duckdb.Dir = l.dir
	var stderr bytes.Buffer
	duckdb.Stderr = &stderr
	got, err := duckdb.Output()
	if err != nil || strings.TrimSpace(string(got)) != strings.Join(want, "\n") {
		l.t.Errorf("%s\ngave %v\n%s%s", sql, err, got, &stderr)
	}
}

func TestDuckDBReadsThreeMachinesAsOneTable(t *testing.T) {
	const more = `,"part_index":%d,"is_error":true,"tool_args":{"n":%[1]d},"date":"not a date","only_on_%[1]d":1`
	for _, format := range []string{"parquet", "ndjson"} {
		l := newLake(t)
		for n, client := range []string{"claude", "codex", "claude"} {
			m := l.addMachine("", format)
			m.ingest(row(fmt.Sprint(n, "a"), client, 1, ""), row(fmt.Sprint(n, "b"), client, 2, fmt.Sprintf(more, n+1)))
			m.run("export")
		}
		l.query(documented(t, "read_"+format)+`
			SELECT date, client_name, count(*), sum(part_index), sum((tool_args->>'n')::INT),
				max(epoch(message_created_at))::BIGINT FROM messages GROUP BY ALL ORDER BY ALL;
			SELECT DISTINCT typeof(date), typeof(message_created_at), typeof(part_index), typeof(is_error),
				typeof(tool_args), typeof(client_name) FROM messages`,
			"2026-11-01|claude|2|NULL|NULL|1793523600", "2026-11-01|codex|1|NULL|NULL|1793523600",
			"2026-11-02|claude|2|4|4|1793610000", "2026-11-02|codex|1|2|2|1793610000",
			"DATE|TIMESTAMP WITH TIME ZONE|INTEGER|BOOLEAN|JSON|VARCHAR")
	}
}

func TestDuckDBTellsMachinesApartByPrefix(t *testing.T) {
	l := newLake(t)
	for _, name := range []string{"alice", "bob"} {
		m := l.addMachine("machine="+name, "parquet")
		m.ingest(row(name+"'s", "claude", 1, ""))
		m.run("export")
	}
	l.query(documented(t, "VIEW fleet")+"SELECT machine, part_id, date FROM fleet ORDER BY ALL",
		"alice|alice's|2026-11-01", "bob|bob's|2026-11-01")
}

// unlikeBatches give the fields n, v and flag in every way that a type inferred for each batch could clash.
var unlikeBatches = [][]string{
	{`{"part_id":"a","n":null,"v":null}`},
	{`{"part_id":"b","n":1,"v":"text","flag":true}`},
	{`{"part_id":"c","n":2.5,"v":{"k":[1]},"flag":7}`},
	{`{"part_id":"d","v":5,"":1}`},
	{`{"part_id":"e","v":"[1]","V":"other"}`, `{"part_id":"f","v":[1],"nul\u0000":1}`},
	{`{"part_id":"g","v":false,"message_created_at":"+056000-01-01T00:00:00.000Z"}`},
}

func (m *machine) exportEach(dataset string, batches [][]string) {
	for _, batch := range batches {
		m.want(fault.ExitOK, strings.Join(batch, "\n"), "ingest", "--dataset", dataset)
		m.run("export")
	}
}

func TestDuckDBReadsUnlikeBatchesAsOneTable(t *testing.T) {
	const everyValue = "SELECT count(to_json(messages)) FROM messages;"
	for _, dataset := range []string{catalog.Messages, "evals"} {
		l := newLake(t)
		l.addMachine("", "parquet").exportEach(dataset, unlikeBatches)
		view := strings.ReplaceAll(documented(t, "read_parquet"), catalog.Messages, dataset)
		l.query(view+everyValue+"SELECT sum(n) FROM messages; SELECT v, flag FROM messages ORDER BY part_id",
			"7", "3.5", "NULL|NULL", "text|true", `{"k":[1]}|7`, "5|NULL", "[1]|NULL", "[1]|NULL", "false|NULL")

		l = newLake(t)
		l.addMachine("", "ndjson").exportEach(dataset, unlikeBatches)
		view = strings.ReplaceAll(documented(t, "read_ndjson"), catalog.Messages, dataset)
		view = strings.Replace(view, "part_id:", "v: 'JSON', part_id:", 1)
		l.query(view+everyValue+"SELECT v FROM messages ORDER BY part_id",
			"7", "NULL", `"text"`, `{"k":[1]}`, "5", `"[1]"`, "[1]", "false")
	}
}

func TestAParquetLakeKeepsEveryValueExactly(t *testing.T) {
	p := inDirectory(t, "parquet")
	p.exportEach("evals", unlikeBatches)
	withoutNulls := func(lines []string) (kept []string) {
		for _, line := range lines {
			var fields map[string]any
			must(t, json.Unmarshal([]byte(line), &fields))
			maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
			text, err := json.Marshal(fields)
			must(t, err)
			kept = append(kept, string(text))
		}
		return canonical(t, kept)
	}
	got := withoutNulls(p.lines())
	if want := withoutNulls(slices.Concat(unlikeBatches...)); !slices.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// writeAsFirstRelease puts a line in an object of each format, with the types that it alone suggests.
func (l *lake) writeAsFirstRelease(name, line string) {
	dataset, _ := catalog.Lookup(catalog.Messages)
	path := filepath.Join(l.dir, "lake", catalog.Messages, "date=2026-11-01", name)
	var file bytes.Buffer
	writer := rowfile.NewWriter(&file, rowfile.Infer(slices.Values([][]byte{[]byte(line)}), dataset.Columns))
	must(l.t, writer.Append([]byte(line)))
	must(l.t, writer.Close())
	must(l.t, statefile.Write(path+".parquet", file.Bytes()))
	packed, release, err := sink.Compress(sink.Zstd, []byte(line+"\n"))
	must(l.t, err)
	defer release()
	must(l.t, statefile.Write(path+".ndjson.zst", packed))
}

func TestDuckDBReadsTheFirstReleasesObjectsBesideNewOnes(t *testing.T) {
	l := newLake(t)
	l.writeAsFirstRelease("1", `{"part_id":"1","v":"old text"}`)
	l.writeAsFirstRelease("2", `{"part_id":"2","v":{"old":1},"tool_args":{"k":1}}`)
	l.writeAsFirstRelease("3", `{"part_id":"3","v":true,"v":true}`)
	for _, format := range []string{"parquet", "ndjson"} {
		m := l.addMachine("", format)
		m.ingest(row("4", "claude", 2, `,"v":"new text"`))
		m.run("export")
	}
	l.query(documented(t, "read_parquet")+"SELECT count(part_id), count(tool_args) FROM messages", "4|1")
	l.query(documented(t, "lake_columns")+`SELECT count(to_json(messages)), any_value(typeof(tool_args)) FROM messages;
		SELECT date, v FROM messages ORDER BY part_id`,
		"4|JSON", "2026-11-01|old text", `2026-11-01|{"old":1}`, "2026-11-01|true", "2026-11-02|new text")
	view := strings.Replace(documented(t, "read_ndjson"), "part_id:", "v: 'JSON', part_id:", 1)
	l.query(view+"SELECT v FROM messages ORDER BY part_id", `"old text"`, `{"old":1}`, "true", `"new text"`)
}
