package test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hypkit/lib/privacy/dirs"
	"hypkit/scripts/fakehome"
)

// machine is a state directory that has joined a fake server.
type machine struct {
	t      *testing.T
	home   string
	state  string
	server *fakeServer
	serial int
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, home: t.TempDir(), server: newFakeServer(httptest.NewServer)}
	t.Cleanup(func() {
		m.server.CloseClientConnections()
		m.server.Close()
	})
	m.state = m.home + "/.hyp/hypaware"
	succeed(t, m.state, "acme", "hyp-policy", "join", m.server.URL, "--no-review")
	return m
}

// rows returns NDJSON whose part ids start with the label, and those ids.
func (m *machine) rows(label, client, cwd string, count, size int) (text string, ids []string) {
	var rows []fakehome.Row
	for range count {
		m.serial++
		id := fmt.Sprint(label, "-", m.serial)
		ids = append(ids, id)
		text := strings.Repeat("text ", size/5)
		rows = append(rows, fakehome.Row{"part_id": id, "client_name": client, "cwd": cwd, "content_text": text})
	}
	return ndjson(rows), ids
}

func (m *machine) ingest(label, client string, count, size int) (ids []string) {
	text, ids := m.rows(label, client, "/work", count, size)
	succeed(m.t, m.state, text, "hyp-ingest")
	return ids
}

func (m *machine) command(stdin string, words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Env = []string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	command.Stdin = strings.NewReader(stdin)
	return command
}

// holdsOnce checks that the lines are of just those rows, each once.
func holdsOnce(t *testing.T, where string, lines, ids []string) {
	t.Helper()
	balance := map[string]int{}
	for _, line := range lines {
		balance[rowID(line)]++
	}
	for _, id := range ids {
		balance[id]--
	}
	for id, surplus := range balance {
		if surplus != 0 {
			t.Fatalf("%s has %+d of %s", where, surplus, id)
		}
	}
}

func writeFile(t failer, path, text string) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// hasBirthTime reports whether the directory is there, on a file system where hypkit can follow its rename.
func hasBirthTime(dir string) bool { return dirs.IdentityOf(dir) != "" }
