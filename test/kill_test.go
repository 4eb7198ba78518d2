package test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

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
	t.Cleanup(func() { m.server.CloseClientConnections(); m.server.Close() })
	m.state = m.home + "/.hyp/hypaware"
	succeed(t, m.state, "acme", "hyp-policy", "join", m.server.URL, "--no-review")
	return m
}

// rows returns NDJSON whose part ids start with the label, and those ids.
func (m *machine) rows(label, client, cwd string, count, size int) (text string, ids []string) {
	var rows []fakehome.Row
	for range count {
		m.serial++
		ids = append(ids, fmt.Sprint(label, "-", m.serial))
		rows = append(rows, fakehome.Row{"part_id": ids[len(ids)-1], "client_name": client, "cwd": cwd, "content_text": strings.Repeat("text ", size/5)})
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
		balance[partID(line)]++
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

// TestKill kills each writing command at random instants, and runs it again until it gets through.
// A stale lock or a torn file would fail a rerun.
func TestKill(t *testing.T) {
	goal, seed := 60, uint64(1)
	if *soak {
		goal, seed = 1000, rand.Uint64()
	}
	k := &killer{dice: rand.New(rand.NewPCG(seed, 0)), takes: map[string]time.Duration{}, kills: map[string]int{}}
	for k.total < goal {
		k.machine = newMachine(t)
		k.live()
	}
	t.Logf("seed %d, %d kills: %v", seed, k.total, k.kills)
}

type killer struct {
	*machine
	dice  *rand.Rand
	takes map[string]time.Duration // the last whole run of each command
	kills map[string]int
	total int
}

// run makes attempts that may be killed, most of them for an export, and then one that isn't.
func (k *killer) run(stdin string, words ...string) {
	for attempt := 0; ; attempt++ {
		var said strings.Builder
		command, start := k.command(stdin, words...), time.Now()
		command.Stderr = &said
		check(k.t, command.Start())
		if limit := k.takes[words[0]]; limit > 0 && (attempt < 1 || attempt < 10 && words[0] == "hyp-export") {
			defer time.AfterFunc(time.Duration(k.dice.Int64N(int64(limit))), func() { _ = command.Process.Kill() }).Stop()
		}
		var exit *exec.ExitError
		if err := command.Wait(); err == nil {
			k.takes[words[0]] = max(time.Since(start), k.takes[words[0]]*9/10)
			return
		} else if !errors.As(err, &exit) || exit.ExitCode() != -1 {
			k.t.Fatalf("%s after %d kills: %v: %s", words, attempt, err, &said)
		}
		k.kills[words[0]]++
		k.total++
	}
}

func (k *killer) live() {
	lake := k.home + "/lake"
	k.run("", "hyp-policy", "dest", "add", "lake", "file://"+lake)
	k.run("", "hyp-policy", "client", "codex", "local-only")
	var eligible []string
	for range 3 {
		public, ids := k.rows("public", "claude", "/work", 1+k.dice.IntN(150), 1+k.dice.IntN(100_000))
		local, _ := k.rows("local", "codex", "/work", 3, 10)
		private, _ := k.rows("private", "claude", "/private", 3, 10)
		eligible = append(eligible, ids...)
		k.run("", "hyp-policy", "dir", "/private", "local-only")
		k.run(local+public+private, "hyp-ingest")
		k.run("", "hyp-policy", "dir", "/private", "unset")
		k.run("", "hyp-export")
	}
	holdsOnce(k.t, "the server", k.server.lines(""), eligible)
	holdsOnce(k.t, "the lake", newLakeLines(k.t, lake, map[string]bool{}), eligible)
	k.run("", "hyp-status", "--check")
	k.server.locked(func() { k.server.posts, k.server.stored = nil, nil })
	check(k.t, os.RemoveAll(k.home))
}
