package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const share = "../../share"

func TestShareIsUpToDate(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range want {
		if got, _ := os.ReadFile(share + "/" + name); !bytes.Equal(got, text) {
			t.Errorf("share/%s is out of date; run `make manual`", name)
		}
	}
	err = fs.WalkDir(os.DirFS(share), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && want[name] == nil {
			t.Errorf("share/%s is not generated; delete it", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryProgramIsCovered(t *testing.T) {
	entries, err := os.ReadDir("../../cmd")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if _, err := os.Stat(share + "/man/man1/" + entry.Name() + ".1"); err != nil {
			t.Errorf("%s has no man page; add it to programs", entry.Name())
		}
	}
}

func TestBashCompletes(t *testing.T) {
	const script = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
		"_${1/-/_}" "$1" "${!#}"; echo "${COMPREPLY[@]}"`
	for line, want := range map[string]string{
		"hyp-policy d":                            "dir dest",
		"hyp-policy client cl":                    "claude claude-desktop",
		"hyp-policy --state client client codex ": "local-only sync",
		"hyp-policy client --json codex sync ":    "",
		"hyp-policy dest add --format = p":        "parquet",
		"hyp-import add codex cl":                 "claude claude-desktop",
		"hyp-policy join --no":                    "--no-review",
		"hyp-status --pr":                         "--prometheus",
		"hyp-status sessions --pr":                "",
		"hyp-policy client --no":                  "",
		"hyp-replay --to central --dry-run cu":    "cursor",
		"hyp-central --db postgres : //db to":     "token",
	} {
		words := strings.Split(line, " ")
		completions := share + "/bash-completion/completions/" + words[0]
		got, err := exec.Command("bash", slices.Concat([]string{"-c", script, completions}, words)...).CombinedOutput()
		if err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q completes to %q (%v), want %q", line, got, err, want)
		}
	}
}
