package test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/fault"
)

// A limit on the size of files fails writes part-way, as a full disk does, and needs no root.
func TestFullDiskLosesNothing(t *testing.T) {
	for _, blocks := range []int{0, 1, 2} {
		m := newMachine(t)
		succeed(t, m.state, "", "hyp-policy", "client", "codex", "local-only")
		m.ingest("local", "codex", 2, 10)
		eligible := m.ingest("first", "claude", 50, 10)
		before := filesUnder(t, m.state)
		more, ids := m.rows("more", "claude", "/work", 2, 10)
		for _, line := range []string{"hyp-export", "hyp-policy client codex sync", "hyp-ingest"} {
			said, err := m.command(more, "sh", "-c", fmt.Sprintf("ulimit -f %d; exec %s", blocks, line)).CombinedOutput()
			if blocks == 0 && (err == nil || !strings.Contains(string(said), "file too large")) {
				t.Fatalf("%s: %v: %s", line, err, said)
			}
		}
		if blocks == 0 && (len(m.server.lines("")) > 0 || !maps.Equal(before, filesUnder(t, m.state))) {
			t.Fatal("with no room for a record, a row was sent or a file was changed")
		}
		succeed(t, m.state, more, "hyp-ingest")
		succeed(t, m.state, "", "hyp-export")
		holdsOnce(t, "the server", m.server.lines(""), append(eligible, ids...))
	}
}

func TestReadOnlyStateSendsNothing(t *testing.T) {
	m := newMachine(t)
	eligible := m.ingest("row", "claude", 3, 10)
	chmod := func(dirs, files fs.FileMode) {
		check(t, filepath.WalkDir(filepath.Dir(m.home), func(path string, entry fs.DirEntry, _ error) error {
			return os.Chmod(path, map[bool]fs.FileMode{true: dirs, false: files}[entry.IsDir()])
		}))
	}
	chmod(0o555, 0o444)
	for line, works := range map[string]bool{"hyp-export": false, "hyp-policy client codex local-only": false, "hyp-status": true, "hyp-export --dry-run": true} {
		command := m.command("", strings.Fields(line)...)
		command.Env = append(command.Env, "TEST_UID=65534")
		if said, err := command.CombinedOutput(); works != (err == nil) || !works && !strings.Contains(string(said), "permission denied") {
			t.Errorf("%s: %v: %s", line, err, said)
		}
	}
	chmod(0o700, 0o600)
	holdsOnce(t, "the server", m.server.lines(""), nil)
	succeed(t, m.state, "", "hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), eligible)
}

// A directory that can't be searched might hold a .hypignore, so its rows neither leave nor are passed.
func TestUnsearchableDirectoryLeavesRowsPending(t *testing.T) {
	m := newMachine(t)
	text, ids := m.rows("row", "claude", m.home+"/shut/src", 2, 10)
	succeed(t, m.state, text, "hyp-ingest")
	check(t, os.Mkdir(m.home+"/shut", 0))
	check(t, filepath.WalkDir(filepath.Dir(m.home), func(path string, _ fs.DirEntry, _ error) error {
		_ = os.Chown(path, 65534, -1) // only root can, and only root needs to
		return nil
	}))
	command := m.command("", "hyp-export")
	command.Env = append(command.Env, "TEST_UID=65534")
	if said, err := command.CombinedOutput(); err == nil || !strings.Contains(string(said), "can't be searched") {
		t.Errorf("%v: %s", err, said)
	}
	holdsOnce(t, "the server", m.server.lines(""), nil)
	check(t, os.Chmod(m.home+"/shut", 0o700))
	succeed(t, m.state, "", "hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), ids)
}

// Whichever file is damaged, and however, an export stops and names it or else does right, and after
// a repair no row has leaked, gone missing or been repeated.
func TestAnyDamagedFileIsRepaired(t *testing.T) {
	m := newMachine(t)
	succeed(t, m.state, "", "hyp-policy", "dest", "add", "lake", "file://"+m.home+"/lake")
	succeed(t, m.state, "", "hyp-policy", "dir", "/private", "local-only")
	succeed(t, m.state, "", "hyp-policy", "client", "hermes", "local-only")
	m.ingest("sent", "claude", 2, 10)
	m.ingest("withheld", "hermes", 2, 10)
	succeed(t, m.state, "", "hyp-export")
	succeed(t, m.state, "", "hyp-replay", "claude", "--yes")
	m.ingest("held", "codex", 2, 10)
	succeed(t, m.state, "", "hyp-policy", "client", "codex", "local-only")
	succeed(t, m.state, "", "hyp-policy", "client", "codex", "sync")
	m.ingest("local", "hermes", 2, 10)
	pending, whole := m.ingest("pending", "claude", 2, 10), m.home+"/whole"
	check(t, os.CopyFS(whole, os.DirFS(m.state)))
	for _, path := range slices.Sorted(maps.Keys(filesUnder(t, m.state))) {
		if strings.Contains(path, "/cache/") {
			continue
		}
		for kind, damage := range map[string]func(string) string{
			"emptied": func(string) string { return "" }, "cut": func(s string) string { return s[:len(s)/2] },
			"null": func(string) string { return "null" }, "hollow": func(string) string { return "{}" },
			"newer": func(s string) string {
				return strings.NewReplacer(`"version": `, `"version": 9`, `"version":`, `"version":9`, `"jwt"`, `"x"`).Replace(s)
			},
		} {
			check(t, os.RemoveAll(m.state))
			check(t, os.CopyFS(m.state, os.DirFS(whole)))
			m.server.locked(func() { clear(m.server.stored) })
			data, _ := os.ReadFile(path)
			check(t, os.WriteFile(path, []byte(damage(string(data))), 0o600))
			if code, _, said := inProcess(m.state, "", "hyp-export"); code != fault.ExitOK {
				now, _ := os.ReadFile(path)
				if code != fault.ExitFailed || !strings.Contains(said, path) || !strings.Contains(said, "hyp-policy repair") || string(now) != damage(string(data)) {
					t.Fatalf("%s %s: exit %d: %s", kind, path, code, said)
				}
			}
			succeed(t, m.state, "", "hyp-status")
			succeed(t, m.state, "", "hyp-policy", "repair")
			succeed(t, m.state, "", "hyp-export")
			holdsOnce(t, kind+" "+path, m.server.lines(""), pending)
		}
	}
}
