package sink_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/parquet"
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

// TestDuckDBReadsThreeMachinesAsOneTable runs the views that docs/lake.md gives.
func TestDuckDBReadsThreeMachinesAsOneTable(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("skipped: reading a lake with DuckDB, since duckdb is not on PATH")
	}
	page, err := os.ReadFile("../../docs/lake.md")
	must(t, err)
	for format, reader := range map[string]string{"parquet": "read_parquet", "ndjson": "read_ndjson"} {
		view := regexp.MustCompile(`CREATE VIEW messages AS FROM ` + reader + `[^;]*;`).Find(page)
		lake := t.TempDir()
		for n, client := range []string{"claude", "codex", "claude"} {
			m := newMachine(t)
			m.run("policy", "dest", "add", "lake", "file://"+lake+"/lake", "--format", format)
			more := fmt.Sprintf(`,"part_index":%d,"is_error":true,"tool_args":{"n":%[1]d},"date":"not a date","only_on_%[1]d":1`, n+1)
			m.ingest(row(fmt.Sprint(n, "a"), client, 1, ""), row(fmt.Sprint(n, "b"), client, 2, more))
			m.run("export")
		}
		duckdb := exec.Command("duckdb", "-init", os.DevNull, "-list", "-noheader", "-c", `SET autoinstall_known_extensions = false;`+string(view)+`
			SELECT date, client_name, count(*), sum(part_index), sum((tool_args->>'n')::INT), max(epoch(message_created_at))::BIGINT FROM messages GROUP BY ALL ORDER BY ALL;
			SELECT DISTINCT typeof(date), typeof(message_created_at), typeof(part_index), typeof(is_error), typeof(tool_args), typeof(client_name) FROM messages`)
		duckdb.Dir = lake
		got, err := duckdb.CombinedOutput()
		const want = `2026-11-01|claude|2|NULL|NULL|1793523600
2026-11-01|codex|1|NULL|NULL|1793523600
2026-11-02|claude|2|4|4|1793610000
2026-11-02|codex|1|2|2|1793610000
DATE|TIMESTAMP WITH TIME ZONE|INTEGER|BOOLEAN|JSON|VARCHAR
`
		if err != nil || !strings.HasSuffix(string(got), want) {
			t.Errorf("%s: %v\n%s", format, err, got)
		}
	}
}
