package test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// guards are lines that a promise rests on, each with a change that disables it.
var guards = []struct{ name, file, text, without string }{
	{"policy is checked before an attempt", "privacy/seam/batch.go", "Stale() {", "Stale() && false {"},
	{"a cutoff holds what is dated before it", "privacy/cutoff/cutoff.go", "return date <= c.At &&", "return false &&"},
	{
		"a row dated ahead goes by its arrival", "privacy/seam/judge.go",
		"r.cutoffs.Judge(row.Key, date)", "r.cutoffs.Judge(row.Key, max(date, row.Time()))",
	},
	{
		"another org gets no history", "privacy/cutoff/cutoff.go",
		"verdict = policy.Verdict{Reason: policy.EarlierOrg}", "verdict = policy.Verdict{}",
	},
	{"a new exception is a loosening", "privacy/policy/loosen.go", "if !r.includes(&part) {", "if false {"},
	{"a dotfile withholds", "privacy/policy/compile.go", "range disk.Dotfiles {", "range map[string]Class{} {"},
	{"a renamed directory stays marked", "privacy/policy/compile.go", "sorted.Keys(disk.Renamed)", "[]string{}"},
	{"a named path counts", "privacy/dirs/trail.go", "all = r.memory.appendDirs(all, named, elsewhere)", "_ = named"},
	{"a source withholds", "privacy/policy/session.go", "if len(s.Sources) == 0 {", "if true {"},
	{"young rows wait", "deliver/cursor/age.go", "part.Pending.AndNot(part.youngRows)", "_ = part"},
	{"a batch is recorded first", "deliver/internal/ledger/ledger.go", "return id, l.Sync()", "return id, nil"},
	{"a rebuilt cache is noticed", "deliver/internal/ledger/record.go", "r.keepOnly(unchanged.Bitmap)", "_ = unchanged"},
}

// modelFailure finds a fault in rapid's report, which calls a leak flaky if a rerun shows it at another destination.
var modelFailure = regexp.MustCompile(`\[rapid\] failed after .*|Original traceback \(leaked .*`)

// TestModelMissesNoGuard builds the code without each guard in turn, and expects TestModel to fail.
func TestModelMissesNoGuard(t *testing.T) {
	for _, guard := range guards {
		t.Run(guard.name, func(t *testing.T) {
			source, err := os.ReadFile("../lib/" + guard.file)
			check(t, err)
			if strings.Count(string(source), guard.text) != 1 {
				t.Fatalf("%s no longer has %q once", guard.file, guard.text)
			}
			if !*soak {
				return // the rest takes minutes, and is part of `make soak`
			}
			changed := map[string]string{"lib/" + guard.file: strings.Replace(string(source), guard.text, guard.without, 1)}
			said, _ := goCommand(t, changed, "test", "-vet=off", "-run", "TestModel$", ".",
				"-rapid.checks=2000", "-rapid.shrinktime=1ms", "-rapid.nofailfile")
			failure := modelFailure.FindString(said)
			if failure == "" {
				t.Fatalf("the model didn't notice: %.2000s", said)
			}
			t.Logf("caught: %.90s", failure)
		})
	}
}
