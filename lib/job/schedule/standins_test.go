package schedule_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hyppolicy"
)

// The stand-ins use only the shell's own commands, since nothing but they are on PATH. Each keeps
// what it knows in $STANDINS, and fails if a file there says so.
var standIns = map[string]string{
	"systemctl": `
		test -e "$STANDINS/fail-$2" && { echo "Failed to connect to bus" >&2; exit 1; }
		test "$2" = show-environment || test "$2" = is-active || echo "systemctl $*" >>"$STANDINS/calls"`,
	"launchctl": `
		test -e "$STANDINS/fail-$1" && { echo "Input/output error" >&2; exit 5; }
		case $1 in
		print) test -s "$STANDINS/loaded"; exit ;;
		bootstrap) test -s "$STANDINS/loaded" && exit 5; echo yes >"$STANDINS/loaded" ;;
		bootout) test -s "$STANDINS/loaded" || exit 3; : >"$STANDINS/loaded" ;;
		esac
		echo "launchctl $1" >>"$STANDINS/calls"`,
	"crontab": `
		copy() { while IFS= read -r line; do printf '%s\n' "$line"; done; }
		test -e "$STANDINS/fail-list" && { echo "crontab: Permission denied" >&2; exit 1; }
		if test "$1" = -l; then
			test -e "$STANDINS/table" || { echo "no crontab for dev" >&2; exit 1; }
			copy <"$STANDINS/table"
		else
			copy >"$STANDINS/table"
			echo "crontab $*" >>"$STANDINS/calls"
		fi`,
	"hyp-import": `printf '%s\n' import "$@"; exit 1`,
	"hyp-export": `printf '%s\n' export "$@" "$HYP_CA_FILE"`,
}

// machine is a scratch home with stand-ins for the schedulers.
type machine struct {
	t                     *testing.T
	home, bin, standIns   string
	state, service, plist string
}

// newMachine empties the environment, and gives it a PATH with hypkit's commands and these programs.
func newMachine(t *testing.T, homeName string, programs ...string) *machine {
	root := t.TempDir()
	m := &machine{t: t, home: filepath.Join(root, homeName), standIns: filepath.Join(root, "stand-ins")}
	m.bin = filepath.Join(m.home, "bin")
	m.state = filepath.Join(m.home, ".hyp", "hypaware")
	m.service = filepath.Join(m.home, ".config", "systemd", "user", "hyp-export.service")
	m.plist = filepath.Join(m.home, "Library", "LaunchAgents", "hypkit.export.plist")
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", m.home)
	t.Setenv("PATH", m.bin)
	t.Setenv("STANDINS", m.standIns)
	m.write(filepath.Join(m.standIns, "calls"), "")
	m.install(append(programs, "hyp-import", "hyp-export", "hyp-policy")...)
	return m
}

func (m *machine) install(programs ...string) {
	for _, name := range programs {
		m.write(filepath.Join(m.bin, name), "#!/bin/sh\n"+standIns[name]+"\n")
	}
}

func (m *machine) write(path, text string) {
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m.t, os.WriteFile(path, []byte(text), 0o700))
}

func (m *machine) read(path string) string {
	m.t.Helper()
	data, err := os.ReadFile(path)
	must(m.t, err)
	return string(data)
}

func (m *machine) crontab() string    { return filepath.Join(m.standIns, "table") }
func (m *machine) fail(action string) { m.write(filepath.Join(m.standIns, "fail-"+action), "") }

// calls returns the calls that changed something since it was last asked.
func (m *machine) calls() string {
	path := filepath.Join(m.standIns, "calls")
	calls := m.read(path)
	m.write(path, "")
	return strings.ReplaceAll(strings.TrimSpace(calls), "\n", "; ")
}

// files lists the files and links in the home, but for the programs.
func (m *machine) files() []string {
	var names []string
	must(m.t, filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Dir(path) != m.bin {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

// schedule runs hyp-policy schedule, wants this exit code, and returns stdout and then stderr.
func (m *machine) schedule(want fault.Exit, args ...string) string {
	m.t.Helper()
	var stdout, stderr bytes.Buffer
	args = append([]string{"schedule"}, args...)
	code := cli.Run(m.t.Context(), hyppolicy.Command(), args, strings.NewReader(""), &stdout, &stderr)
	if code != want {
		m.t.Fatalf("%q: exit %d, want %d\n%s%s", args, code, want, &stdout, &stderr)
	}
	return stdout.String() + stderr.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}
