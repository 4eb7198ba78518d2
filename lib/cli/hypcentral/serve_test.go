package hypcentral_test

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hypkit/lib/cli"
	"hypkit/lib/cli/hypcentral"
	"hypkit/lib/server/servertest"
)

// asCommand, in the environment, makes the test binary stand in for hyp-central.
const asCommand = "HYPKIT_TEST_AS_COMMAND=1"

func TestMain(m *testing.M) {
	if slices.Contains(os.Environ(), asCommand) {
		cli.Main(hypcentral.Command())
	}
	os.Exit(m.Run())
}

// serve starts a server process on the database that HYP_DB names, and returns its URL.
func serve(t *testing.T, flags ...string) (*exec.Cmd, string) {
	return serveWith(t, os.Args[0], flags...)
}

func serveWith(t *testing.T, program string, flags ...string) (*exec.Cmd, string) {
	args := append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)
	process := exec.CommandContext(t.Context(), program, args...)
	process.Env = append(os.Environ(), asCommand)
	process.Stderr = t.Output()
	stdout, err := process.StdoutPipe()
	must(t, err)
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	url, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return process, strings.TrimSpace(url)
}

func mint(t *testing.T) string { return strings.TrimSpace(output(t, "token", "mint", "acme")) }

func TestSIGTERMLetsABatchFinish(t *testing.T) {
	t.Setenv("HYP_DB", servertest.SQLite(t))
	process, url := serve(t)
	g := servertest.Gateway{URL: url}.Join(t, mint(t))
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	must(t, err)
	defer conn.Close() //nolint:errcheck // the server closes it first
	replies := bufio.NewReader(conn)
	exchange := func(text string, want int) {
		_, err := io.WriteString(conn, text)
		must(t, err)
		reply, err := http.ReadResponse(replies, nil)
		must(t, err)
		wantEqual(t, reply.StatusCode, want)
	}
	exchange(fmt.Sprintf("POST /v1/ingest/logs HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n"+
		"X-Hyp-Batch-Id: %s\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n", g.JWT, servertest.BatchID()), 100)
	must(t, process.Process.Signal(syscall.SIGTERM))
	deadline := time.Now().Add(10 * time.Second)
	for g.Do("GET /healthz", "").Err == nil {
		time.Sleep(5 * time.Millisecond)
		if time.Now().After(deadline) {
			t.Fatal("it still takes requests")
		}
	}
	exchange("{}", 202)
	must(t, process.Wait())
	wantJSON(t, "rows", "1", "rows")
}

func TestServesTLS(t *testing.T) {
	t.Setenv("HYP_DB", servertest.SQLite(t))
	donor := httptest.NewTLSServer(nil) // of a certificate for loopback, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	save := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	_, url := serve(t, "--tls-cert", save("CERTIFICATE", donor.Certificate().Raw), "--tls-key", save("PRIVATE KEY", key))
	if !strings.HasPrefix(url, "https://127.0.0.1:") {
		t.Fatal(url)
	}
	servertest.Gateway{URL: url, Client: donor.Client()}.Join(t, mint(t)).Send("logs", "{}").Want(t, 202)
}

// failover is two servers, the first of which is killed once it has acknowledged enough batches.
type failover struct {
	victim                 *exec.Cmd
	victimURL, survivorURL string
	enough                 int64
	byVictim, resent       atomic.Int64
}

// send resends to the survivor what the victim did not acknowledge.
func (f *failover) send(t *testing.T, g servertest.Gateway, route, body string) {
	id := servertest.BatchID()
	reply := g.Send(route, body, "X-Hyp-Batch-Id", id)
	if g.URL == f.victimURL && reply.Err != nil {
		f.resent.Add(1)
		g.URL = f.survivorURL
		reply = g.Send(route, body, "X-Hyp-Batch-Id", id)
	}
	if reply.Status != 202 {
		t.Errorf("got %d %s (error: %v)", reply.Status, reply.Body, reply.Err)
	}
	if g.URL != f.victimURL {
		return
	}
	acknowledged := f.byVictim.Add(1)
	if acknowledged == f.enough {
		_ = f.victim.Process.Kill()
	}
}

// Each gateway sends messages that overlap its neighbours', in an order of its own, and logs,
// which only the batch id protects.
func TestFleetStoresEveryRowOnceThoughAServerIsKilled(t *testing.T) {
	const gateways, rounds, perBatch, stride = 50, 4, 60, 20
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		pair := &failover{enough: gateways * rounds / 2}
		pair.victim, pair.victimURL = serve(t)
		_, pair.survivorURL = serve(t)
		token := mint(t)
		var joined []servertest.Gateway
		for range gateways {
			joined = append(joined, servertest.Gateway{URL: pair.victimURL}.Join(t, token))
		}
		var running sync.WaitGroup
		for n, g := range joined {
			running.Go(func() {
				for round := range rounds {
					var shared, own []string
					for _, i := range rand.Perm(perBatch) {
						shared = append(shared, fmt.Sprint(round, "-", (n*stride+i)%(gateways*stride)))
						own = append(own, fmt.Sprint(round, "-", n, "-", i))
					}
					g.URL = []string{pair.victimURL, pair.survivorURL}[(n+round)%2]
					pair.send(t, g, "proxy", servertest.Messages(shared...))
					pair.send(t, g, "logs", servertest.Messages(own...))
				}
			})
		}
		running.Wait()

		got := servertest.Query(t, servertest.Open(t, location), `
			SELECT dataset || ' ' || count(*) || ' ' || count(DISTINCT doc ->> 'part_id')
			FROM records GROUP BY dataset ORDER BY 1`)
		want := fmt.Sprintf("[ai_gateway_messages %[1]d %[1]d logs %[2]d %[2]d]",
			gateways*rounds*stride, gateways*rounds*perBatch)
		if fmt.Sprint(got) != want || pair.resent.Load() == 0 {
			t.Fatalf("got %v, want %s, after %d resends", got, want, pair.resent.Load())
		}
	})
}

func TestMetricsHaveAListenerOfTheirOwn(t *testing.T) {
	process := exec.CommandContext(t.Context(), os.Args[0], "serve", "--listen", "127.0.0.1:0")
	process.Env = append(os.Environ(), asCommand, "HYP_DB="+servertest.SQLite(t), "HYP_METRICS_LISTEN=127.0.0.1:0")
	stdout, err := process.StdoutPipe()
	must(t, err)
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	var wire, metrics servertest.Gateway
	_, err = fmt.Fscan(stdout, &wire.URL, &metrics.URL)
	must(t, err)
	wire.Do("GET /metrics", "").Want(t, 404)
	wantIn(t, metrics.Do("GET ", "").Want(t, 200).Body, "hyp_central_database_up 1")
	metrics.URL = strings.TrimSuffix(metrics.URL, "/metrics")
	metrics.Bootstrap("token").Want(t, 404)
}
