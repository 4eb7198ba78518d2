package test

import (
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/scripts/fakehome"
)

// raw answers with bytes that never end, a pause apart.
func raw(head, chunk string, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close() //nolint:errcheck // the client has gone
		_, err := io.WriteString(conn, head)
		for err == nil {
			time.Sleep(pause)
			_, err = io.WriteString(conn, chunk)
		}
	}
}

func TestIllServerLosesNothing(t *testing.T) {
	const accepted, slowly = "HTTP/1.1 202 Accepted\r\n", 10 * time.Millisecond
	megabyte := strings.Repeat("x", 1<<20)
	for name, ill := range map[string]struct {
		answer http.HandlerFunc
		exit   fault.Exit
	}{
		"hangs": {
			func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, fault.ExitFailed,
		},
		"resets": {
			func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, fault.ExitFailed,
		},
		"trickles its headers":         {raw(accepted+"X: ", "x", slowly), fault.ExitFailed},
		"trickles after acknowledging": {raw(accepted+"Content-Length: 99999\r\n\r\n", "x", slowly), fault.ExitOK},
		"answers without end":          {raw("HTTP/1.1 502 Bad Gateway\r\n\r\n", megabyte, 0), fault.ExitFailed},
		"sends endless headers":        {raw(accepted+"X: ", megabyte, 0), fault.ExitFailed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			ids := m.ingest("row", "claude", 3, 10)
			m.server.onPosts(func(w http.ResponseWriter, r *http.Request, p *post) bool {
				m.server.store(p)
				ill.answer(w, r)
				return true
			})
			code, _, said := inProcess(m.state, "", "hyp-export", "--max-time", "3s")
			if code != ill.exit || len(said) > 1000 {
				t.Fatalf("exit %d: %.1000s", code, said)
			}
			m.server.onPosts(nil)
			succeed(t, m.state, "", "hyp-export")
			holdsOnce(t, "the server", m.server.lines(""), ids)
		})
	}
}

// The server may acknowledge a batch that it knows before it has read the body.
func TestEarlyAcknowledgement(t *testing.T) {
	var fake *fakeServer
	fake = newFakeServer(func(next http.Handler) *httptest.Server {
		return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			known := false
			fake.locked(func() { known = fake.stored[r.Header.Get("X-Hyp-Batch-Id")] != nil })
			if known {
				w.WriteHeader(http.StatusAccepted)
			} else {
				next.ServeHTTP(w, r)
			}
		}))
	})
	defer fake.Close()
	m := &machine{t: t, state: t.TempDir(), server: fake}
	succeed(t, m.state, "acme", "hyp-policy", "join", fake.URL, "--no-review")
	ids := m.ingest("row", "claude", 200, 100_000)
	m.server.onPosts(func(_ http.ResponseWriter, _ *http.Request, p *post) bool {
		fake.store(p)
		panic(http.ErrAbortHandler)
	})
	succeed(t, m.state, "", "hyp-export")
	holdsOnce(t, "the server", fake.lines(""), ids)
}

// The server may also refuse a body unread, and hang up while it is still being written.
func TestEarlyRefusal(t *testing.T) {
	var refused sync.Map
	fake := newFakeServer(func(next http.Handler) *httptest.Server {
		return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength <= 1<<20 {
				next.ServeHTTP(w, r)
				return
			}
			_, again := refused.LoadOrStore(r.Header.Get("X-Hyp-Batch-Id"), true)
			if again {
				t.Error("a refusal was missed")
			}
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
			_ = conn.Close()
		}))
	})
	defer fake.Close()
	m := &machine{t: t, state: t.TempDir(), server: fake}
	succeed(t, m.state, "acme", "hyp-policy", "join", fake.URL, "--no-review")
	ids := m.ingest("row", "claude", 300, 50_000)
	succeed(t, m.state, "", "hyp-export")
	holdsOnce(t, "the server", fake.lines(""), ids)
}

func TestSignalSavesProgress(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		m := newMachine(t)
		ids := m.ingest("row", "claude", 100, 100_000)
		stalled := make(chan bool, 10)
		var posts atomic.Int32
		m.server.onPosts(func(_ http.ResponseWriter, r *http.Request, _ *post) bool {
			if posts.Add(1) == 1 {
				return false
			}
			stalled <- true
			<-r.Context().Done()
			return true
		})
		export := m.command("", "hyp-export")
		check(t, export.Start())
		<-stalled
		check(t, export.Process.Signal(signal))
		_ = export.Wait() // its exit code is what counts
		if export.ProcessState.ExitCode() != int(fault.ExitFailed) {
			t.Fatalf("after %v: %v", signal, export.ProcessState)
		}
		acknowledged := m.server.lines("")[0]
		m.server.onPosts(func(_ http.ResponseWriter, _ *http.Request, p *post) bool {
			if slices.Contains(p.lines(), acknowledged) {
				t.Error("an acknowledged batch was sent again")
			}
			return false
		})
		succeed(t, m.state, "", "hyp-export")
		holdsOnce(t, "the server", m.server.lines(""), ids)
	}
}

func TestBatchesOverlap(t *testing.T) {
	m := newMachine(t)
	ids := m.ingest("row", "claude", 200, 100_000)
	var posts atomic.Int32
	var three sync.WaitGroup
	three.Add(3)
	m.server.onPosts(func(http.ResponseWriter, *http.Request, *post) bool {
		n := posts.Add(1)
		if n >= 2 && n <= 4 { // none is answered until all three have come
			three.Done()
			three.Wait()
		}
		return false
	})
	succeed(t, m.state, "", "hyp-export", "--max-time", "20s")
	holdsOnce(t, "the server", m.server.lines(""), ids)
}

func TestCompactionDuringAnExport(t *testing.T) {
	m := newMachine(t)
	table, err := fakehome.Open(m.state, catalog.Messages, "source=claude")
	check(t, err)
	var all []fakehome.Row
	var ids []string
	for seq := range 14 { // more batches than are made ahead
		ids = append(ids, "row-"+strings.Repeat("i", seq))
		text := strings.Repeat("text ", 900_000)
		all = append(all, fakehome.Row{fakehome.Seq: seq, "part_id": ids[seq], "content_text": text})
		check(t, table.Append(all[seq:]))
	}
	var once sync.Once
	m.server.onPosts(func(http.ResponseWriter, *http.Request, *post) bool {
		once.Do(func() {
			expire := table.Clear()
			if err := errors.Join(table.Append(all), expire()); err != nil {
				t.Error(err)
			}
		})
		return false
	})
	succeed(t, m.state, "", "hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), ids)
}

func TestOwnCA(t *testing.T) {
	m := &machine{t: t, state: t.TempDir(), server: newFakeServer(httptest.NewTLSServer)}
	defer m.server.Close()
	code, _, said := inProcess(m.state, "acme", "hyp-policy", "join", m.server.URL)
	if code != fault.ExitFailed || !strings.Contains(said, "--ca-file") {
		t.Fatalf("an unknown CA gave exit %d: %s", code, said)
	}
	ca := t.TempDir() + "/ca.pem"
	writeFile(t, ca, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.server.Certificate().Raw})))
	succeed(t, m.state, "acme", "hyp-policy", "join", m.server.URL, "--no-review", "--ca-file", ca)
	ids := m.ingest("row", "claude", 2, 10)
	succeed(t, m.state, "", "hyp-export")
	holdsOnce(t, "the server", m.server.lines(""), ids)
}

// The fake server stands in for the proxy, and the name that it is asked for can't resolve.
func TestProxyVariable(t *testing.T) {
	m := newMachine(t)
	succeed(t, m.state, "", "hyp-policy", "leave")
	for _, step := range []struct{ line, stdin string }{
		{"hyp-policy join http://hyp.example.invalid --allow-http --no-review", "acme"},
		{"hyp-ingest", `{"part_id":"row"}`},
		{"hyp-export", ""},
	} {
		command := m.command(step.stdin, strings.Fields(step.line)...)
		command.Env = append(command.Env, "HTTP_PROXY="+m.server.URL)
		said, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", step.line, err, said)
		}
	}
	holdsOnce(t, "the proxy", m.server.lines(""), []string{"row"})
}
