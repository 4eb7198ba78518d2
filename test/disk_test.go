package test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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

// handOver gives the machine's files to an ordinary user, as whom asUser runs commands. Root heeds no file mode.
func (m *machine) handOver() {
	check(m.t, filepath.WalkDir(filepath.Dir(m.home), func(path string, _ fs.DirEntry, _ error) error {
		_ = os.Lchown(path, 65534, -1) // only root can, and only root needs to
		return nil
	}))
}

func (m *machine) asUser(line string) (said string, err error) {
	command := m.command("", strings.Fields(line)...)
	command.Env = append(command.Env, "TEST_UID=65534")
	output, err := command.CombinedOutput()
	return string(output), err
}

func (m *machine) succeedAsUser(line string) {
	said, err := m.asUser(line)
	if err != nil {
		m.t.Fatalf("%s: %v: %s", line, err, said)
	}
}

func (m *machine) failAsUser(line, saying string) {
	said, err := m.asUser(line)
	if err == nil || !strings.Contains(said, saying) || strings.Contains(said, "damaged") {
		m.t.Fatalf("%s: %v: %s", line, err, said)
	}
}

func TestReadOnlyStateSendsNothing(t *testing.T) {
	m := newMachine(t)
	eligible := m.ingest("row", "claude", 3, 10)
	m.handOver()
	chmod := func(dirs, files fs.FileMode) {
		check(t, filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, _ error) error {
			return os.Chmod(path, map[bool]fs.FileMode{true: dirs, false: files}[entry.IsDir()])
		}))
	}
	chmod(0o555, 0o444)
	m.failAsUser("hyp-export", "permission denied")
	m.failAsUser("hyp-policy client codex local-only", "permission denied")
	m.succeedAsUser("hyp-status")
	m.succeedAsUser("hyp-export --dry-run")
	chmod(0o700, 0o600)
	holdsOnce(t, "the server", m.server.lines(""), nil)
	m.succeedAsUser("hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), eligible)
}

func TestDeniedPermissionIsNotDamage(t *testing.T) {
	m := newMachine(t)
	sent := m.ingest("sent", "claude", 3, 10)
	succeed(t, m.state, "", "hyp-export")
	pending := m.ingest("pending", "claude", 3, 10)
	m.handOver()
	cursors, _ := filepath.Glob(m.state + "/hypkit/cursors/*.json")
	for _, path := range append(cursors, m.state+"/hypkit/history.json", m.state+"/usage-policy/client-sync.json") {
		check(t, os.Chmod(path, 0))
		m.failAsUser("hyp-export", path+" can't be read")
		m.failAsUser("hyp-policy repair", path+" can't be read")
		check(t, os.Chmod(path, 0o600))
	}
	m.succeedAsUser("hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), append(sent, pending...))
}

func TestRootWritesNothingInAUsersState(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("skipped: it takes root to be another user")
	}
	m := newMachine(t)
	m.ingest("row", "claude", 3, 10)
	m.handOver()
	before := filesUnder(t, m.home)
	for _, state := range []string{m.state, m.home + "/not/made/yet"} {
		for _, line := range []string{"hyp-export", "hyp-ingest", "hyp-policy repair", "hyp-policy leave"} {
			code, _, said := inProcess(state, `{"part_id":"more"}`, strings.Fields(line)...)
			if code != fault.ExitFailed || !strings.Contains(said, "belongs to another user") {
				t.Errorf("%s: exit %d: %s", line, code, said)
			}
		}
	}
	if !maps.Equal(before, filesUnder(t, m.home)) || exists(m.home+"/not") {
		t.Error("files changed")
	}
}

// A directory that can't be opened might hold a .hypignore, so its rows neither leave nor are passed.
func TestUnsearchableDirectoryLeavesRowsPending(t *testing.T) {
	m := newMachine(t)
	text, ids := m.rows("row", "claude", m.home+"/shut/src", 2, 10)
	succeed(t, m.state, text, "hyp-ingest")
	check(t, os.Mkdir(m.home+"/shut", 0))
	m.handOver()
	m.failAsUser("hyp-export", "can't be opened")
	holdsOnce(t, "the server", m.server.lines(""), nil)
	check(t, os.Chmod(m.home+"/shut", 0o700))
	m.succeedAsUser("hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), ids)
}

var damages = map[string]func(string) string{
	"emptied": func(string) string { return "" },
	"cut":     func(s string) string { return s[:len(s)/2] },
	"null":    func(string) string { return "null" },
	"hollow":  func(string) string { return "{}" },
	"newer":   strings.NewReplacer(`"version": `, `"version": 9`, `"version":`, `"version":9`, `"jwt"`, `"x"`).Replace,
}

// Whichever file is damaged, and however, an export stops and names it or else does right, and after
// a repair no row has leaked, gone missing or been repeated.
func TestAnyDamagedFileIsRepaired(t *testing.T) {
	m := newMachine(t)
	pending := m.makeEveryKindOfState()
	whole := m.home + "/whole"
	check(t, os.CopyFS(whole, os.DirFS(m.state)))
	for path, content := range filesUnder(t, m.state) {
		if strings.Contains(path, "/cache/") {
			continue
		}
		for kind, damage := range damages {
			check(t, os.RemoveAll(m.state))
			check(t, os.CopyFS(m.state, os.DirFS(whole)))
			m.server.reset()
			writeFile(t, path, damage(content))
			code, _, said := inProcess(m.state, "", "hyp-export")
			isNamed := code == fault.ExitFailed && strings.Contains(said, path) && strings.Contains(said, "hyp-policy repair")
			if code != fault.ExitOK && (!isNamed || filesUnder(t, m.state)[path] != damage(content)) {
				t.Fatalf("%s %s: exit %d: %s", kind, path, code, said)
			}
			succeed(t, m.state, "", "hyp-status")
			succeed(t, m.state, "", "hyp-policy", "repair")
			succeed(t, m.state, "", "hyp-export")
			holdsOnce(t, kind+" "+path, m.server.lines(""), pending)
		}
	}
}

func (m *machine) makeEveryKindOfState() (pending []string) {
	run := func(line string) { succeed(m.t, m.state, "", strings.Fields(line)...) }
	run("hyp-policy dest add lake file://" + m.home + "/lake")
	run("hyp-policy dir /private local-only")
	run("hyp-policy client hermes local-only")
	m.ingest("sent", "claude", 2, 10)
	m.ingest("withheld", "hermes", 400, 10) // enough for the index to have a file of facts
	run("hyp-export")
	run("hyp-replay claude --yes")
	m.ingest("held", "codex", 2, 10)
	run("hyp-policy client codex local-only")
	run("hyp-policy client codex sync")
	succeed(m.t, m.state, `{"part_id":"marked","session_id":"marked"}
		{"part_id":"inside","session_id":"moved","cwd":"/private"}
		{"part_id":"outside","session_id":"moved","cwd":"/work"}`, "hyp-ingest")
	run("hyp-policy session marked local-only")
	return m.ingest("pending", "claude", 2, 10)
}
