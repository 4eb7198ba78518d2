package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	central "hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

// The manual's nightly script runs in a new home, whose only scheduler is a stand-in for crontab.
func TestTheManualsRollOutCollectsHistoryNightAfterNight(t *testing.T) {
	page, err := os.ReadFile("../docs/central.md")
	check(t, err)
	_, nightly, _ := strings.Cut(string(page), "```shell\n")
	nightly, _, _ = strings.Cut(nightly, "```")
	org := servertest.Start(t, servertest.SQLite(t), central.Options{})
	nightly = strings.ReplaceAll(nightly, "https://hyp.example.com", org.URL)
	home := t.TempDir()
	writeFile(t, home+"/acme.token", org.Mint("acme"))
	check(t, org.Store.SetConfig(t.Context(), "acme", `{"version":2,"first_sync_hold":false}`))
	writeFile(t, home+"/tab", "")
	writeFile(t, home+"/bin/crontab", "#!/bin/sh\nif [ $1 = -l ]; then /bin/cat ~/tab; else /bin/cat >~/tab; fi\n")
	check(t, os.Chmod(home+"/bin/crontab", 0o700))
	program, err := exec.LookPath("hyp-export")
	check(t, err)
	run := func(script string) (string, error) {
		shell := exec.Command("/bin/sh", "-ec", script)
		shell.Dir = home
		shell.Env = []string{"HOME=" + home, "PATH=" + home + "/bin:" + filepath.Dir(program)}
		said, err := shell.CombinedOutput()
		return string(said), err
	}
	const theJob = `while read -r line; do case $line in '*/5 '*) eval "${line#'*/5 * * * * '}" ;; esac; done <tab`
	night := func(wantRows string) {
		t.Helper()
		for _, script := range []string{nightly, theJob} {
			if said, err := run(script); err != nil {
				t.Fatalf("%s: %v: %s", script, err, said)
			}
		}
		got := servertest.Query(t, org.Store, `SELECT count(*) || ' from ' || (SELECT count(*) FROM gateways) FROM records`)
		if got[0] != wantRows+" from 1" {
			said, _ := run("hyp-status; /bin/cat tab")
			t.Fatalf("the org has %s machines, want %s from 1:\n%s", got[0], wantRows, said)
		}
	}

	writeFile(t, home+"/.claude/projects/work/s.jsonl", `{"type":"user","uuid":"u","sessionId":"s","cwd":"`+home+
		`","timestamp":"2026-01-05T09:00:00Z","message":{"role":"user","content":"Hello"}}`+"\n")
	night("1")
	night("1")

	said, err := run("hyp-policy join " + org.URL + " --token-file acme.token --json 2>/dev/null")
	check(t, err)
	if gjson.Get(said, "changed").Bool() {
		t.Fatal(said)
	}
	check(t, org.Store.RevokeGateway(t.Context(), servertest.Query(t, org.Store, `SELECT id FROM gateways`)[0]))
	if said, err := run(nightly); err == nil || !strings.Contains(said, "revoked this machine") {
		t.Fatalf("a revoked machine joined again: %v: %s", err, said)
	}
}
