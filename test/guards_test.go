package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestModelMissesNoGuard builds the code without each of these guards in turn, and expects TestModel to fail.
func TestModelMissesNoGuard(t *testing.T) {
	if !*soak {
		t.Skip("skipped: removing guards to test the model is part of `make soak`")
	}
	for name, guard := range map[string]struct{ file, text, without string }{
		"policy is checked before a retry": {"seam/batch.go", "if b.survey.view.Stale() {", "if false {"},
		"an opt-in holds cached rows":      {"holdback/period.go", "if len(list.Rows) > 0 {", "if false {"},
		"an opt-in holds late arrivals":    {"holdback/period.go", "return !c.RowsOnly && c.start <= time", "return false && c.start <= time"},
		"a directory's loosening is seen":  {"holdback/advance.go", "loosens(before, step.Marks) {", "false {"},
		"another org gets no history":      {"holdback/advance.go", "h.Last.Org.Differs(step.Org) {", "false {"},
		"adoption keeps what was withheld": {"seam/withheld.go", "err != nil || len(list.Rows) == 0 {", "true {"},
		"a batch is recorded first":        {"ledger/ledger.go", "return id, l.Sync()", "return id, nil"},
		"a rebuilt cache is noticed":       {"ledger/partition.go", "if p.Renumbered(survey) {", "if false {"},
	} {
		t.Run(name, func(t *testing.T) {
			path, err := filepath.Abs("../lib/" + guard.file)
			check(t, err)
			source, err := os.ReadFile(path)
			if check(t, err); strings.Count(string(source), guard.text) != 1 {
				t.Fatalf("%s no longer has %q once", guard.file, guard.text)
			}
			dir := t.TempDir()
			overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: dir + "/changed.go"}})
			check(t, os.WriteFile(dir+"/changed.go", []byte(strings.Replace(string(source), guard.text, guard.without, 1)), 0o600))
			check(t, os.WriteFile(dir+"/overlay.json", overlay, 0o600))
			said, _ := exec.Command("go", "test", "-overlay", dir+"/overlay.json", "-vet=off", "-run", "TestModel$", ".", "-rapid.checks=2000", "-rapid.shrinktime=1ms").CombinedOutput()
			_, failure, caught := strings.Cut(string(said), "[rapid] failed after ")
			if !caught {
				t.Fatalf("the model didn't notice: %.2000s", said)
			}
			t.Logf("caught after %.70s", failure)
		})
	}
}
