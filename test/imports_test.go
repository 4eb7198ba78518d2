package test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportRules(t *testing.T) {
	for _, rule := range []struct{ why, packages, list, never string }{
		{"a sink gets rows only as batches", "hypkit/lib/deliver/sink/...", ".Imports", "hypkit/lib/cache hypkit/lib/iceberg hypkit/lib/parq hypkit/lib/wire"},
		{"a replay can't touch a cursor", "hypkit/cmd/hyp-replay", ".Deps", "hypkit/lib/deliver/cursor"},
		{"only the seam encodes rows", "hypkit/lib/export hypkit/lib/replay hypkit/lib/ship hypkit/lib/status hypkit/lib/command/...", ".Imports", "hypkit/lib/wire hypkit/lib/parq"},
		{"the four main commands have no server or ingest", "hypkit/cmd/hyp-policy hypkit/cmd/hyp-export hypkit/cmd/hyp-replay hypkit/cmd/hyp-status", ".Deps", "hypkit/lib/server hypkit/lib/ingest modernc.org/sqlite github.com/jackc/pgx/v5"},
	} {
		out, err := exec.Command("go", append([]string{"list", "-f", `{{.ImportPath}} {{join ` + rule.list + ` " "}} `}, strings.Fields(rule.packages)...)...).Output()
		check(t, err)
		for line := range strings.Lines(string(out)) {
			for never := range strings.FieldsSeq(rule.never) {
				if strings.Contains(line, " "+never+" ") {
					t.Errorf("%s imports %s, but %s", strings.Fields(line)[0], never, rule.why)
				}
			}
		}
	}
}
