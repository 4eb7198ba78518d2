package sink_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/klauspost/compress/zstd"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypexport"
	"hypkit/lib/cli/hypingest"
	"hypkit/lib/cli/hyppolicy"
	"hypkit/lib/cli/hypreplay"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

var must = servertest.Must

// TestMain keeps every request on this machine. One for any host but loopback reaches a proxy here,
// and fails the run.
func TestMain(m *testing.M) {
	var stray atomic.Pointer[string]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stray.Store(&r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	for name, value := range map[string]string{
		"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": "",
		"AWS_EC2_METADATA_DISABLED": "true",
	} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	code := m.Run()
	if host := stray.Load(); host != nil {
		log.Fatalf("a request was meant for %s", *host)
	}
	os.Exit(code)
}

// machine is a state directory, worked through the real commands.
type machine struct {
	t     *testing.T
	state string
}

func newMachine(t *testing.T) *machine { return &machine{t, filepath.Join(t.TempDir(), "hypaware")} }

func (m *machine) try(stdin string, args ...string) (code fault.Exit, said string) {
	command := map[string]func() *cli.Command{
		"export": hypexport.Command, "ingest": hypingest.Command,
		"policy": hyppolicy.Command, "replay": hypreplay.Command,
	}[args[0]]
	var out bytes.Buffer
	args = slices.Concat(args[1:], []string{"--state", m.state})
	code = cli.Run(m.t.Context(), command(), args, strings.NewReader(stdin), &out, &out)
	return code, out.String()
}

func (m *machine) want(code fault.Exit, stdin string, args ...string) string {
	m.t.Helper()
	got, said := m.try(stdin, args...)
	if got != code {
		m.t.Fatalf("%v exited %d, not %d: %s", args, got, code, said)
	}
	return said
}

func (m *machine) run(args ...string) string {
	m.t.Helper()
	return m.want(fault.ExitOK, "", args...)
}

func (m *machine) ingest(lines ...string) {
	m.t.Helper()
	m.want(fault.ExitOK, strings.Join(lines, "\n"), "ingest")
}

// place is a destination that one machine sends to.
type place struct {
	*machine
	format  string
	secret  string                   // that the machine was given, and must not store
	dir     string                   // of a directory
	gate    *gate                    // of a server
	objects func() map[string][]byte // of a store
	central *servertest.Server
}

// gate stands before a server, so that a test can step in on uploads.
type gate struct {
	url       string
	intercept atomic.Pointer[interceptor] // for the next upload
	uploads   atomic.Int32
}

type interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

func (g *gate) next(intercept interceptor) { g.intercept.Store(&intercept) }

// answerAll answers every upload with the status, until intercept is cleared.
func (g *gate) answerAll(status int) {
	g.next(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		g.answerAll(status)
		w.WriteHeader(status)
	})
}

func newGate(t *testing.T, server http.Handler) *gate {
	g := new(gate)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/date=") || strings.HasPrefix(r.URL.Path, "/v1/ingest/") {
			g.uploads.Add(1)
			intercept := g.intercept.Swap(nil)
			if intercept != nil {
				(*intercept)(w, r, server)
				return
			}
		}
		server.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	g.url = web.URL
	return g
}

// proxyTo keeps the Host header, which an S3 signature covers.
func proxyTo(t *testing.T, location string) http.Handler {
	target, err := url.Parse(location)
	must(t, err)
	return httputil.NewSingleHostReverseProxy(target)
}

func (p *place) join(flags ...string) {
	p.central = servertest.Start(p.t, servertest.SQLite(p.t), server.Options{})
	gate := newGate(p.t, proxyTo(p.t, p.central.URL))
	token := p.central.Mint("acme")
	if p.format == "" {
		p.gate = gate
		p.secret = token
	}
	p.want(fault.ExitOK, token, append([]string{"policy", "join", gate.url}, flags...)...)
}

func atCentral(t *testing.T, _ string) *place {
	p := &place{machine: newMachine(t)}
	p.join("--no-review")
	return p
}

func inDirectory(t *testing.T, format string) *place {
	p := &place{machine: newMachine(t), format: format, dir: filepath.Join(t.TempDir(), "a lake")}
	p.objects = func() map[string][]byte { return filesUnder(t, p.dir) }
	p.run("policy", "dest", "add", "lake", "file://"+p.dir, "--format", format)
	return p
}

func filesUnder(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if os.IsNotExist(err) {
			return nil
		}
		if err == nil && entry.Type().IsRegular() {
			files[strings.TrimPrefix(path, dir+"/")], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

const bucket = "hypkit-test"

func onFakeS3(t *testing.T, format string) *place {
	backend := s3mem.New()
	must(t, backend.CreateBucket(bucket))
	return onS3(t, format, gofakes3.New(backend).Server(), "test-key", "test-secret-"+rand.Text())
}

func onRealS3(t *testing.T, format string) *place {
	endpoint := os.Getenv("HYPKIT_TEST_S3_ENDPOINT")
	key := os.Getenv("HYPKIT_TEST_S3_ACCESS_KEY")
	secret := os.Getenv("HYPKIT_TEST_S3_SECRET_KEY")
	if endpoint == "" || key == "" || secret == "" {
		t.Skip("skipped: a real S3 server, since HYPKIT_TEST_S3_* name none; see scripts/with-seaweedfs.sh")
	}
	return onS3(t, format, proxyTo(t, endpoint), key, secret)
}

func onS3(t *testing.T, format string, server http.Handler, key, secret string) *place {
	p := &place{machine: newMachine(t), format: format, secret: secret, gate: newGate(t, server)}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_ENDPOINT_URL": p.gate.url,
		"AWS_EC2_METADATA_DISABLED": "true", "HOME": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	prefix := "fleet/" + rand.Text() + "/"
	p.run("policy", "dest", "add", "lake", "s3://"+bucket+"/"+prefix, "--format", format)
	client := s3.New(s3.Options{
		BaseEndpoint: &newGate(t, server).url,
		UsePathStyle: true,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider(key, secret, ""),
	})
	p.objects = func() map[string][]byte { return objectsUnder(t, client, prefix) }
	return p
}

func objectsUnder(t *testing.T, client *s3.Client, prefix string) map[string][]byte {
	list, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: aws.String(bucket), Prefix: &prefix})
	must(t, err)
	objects := map[string][]byte{}
	for _, entry := range list.Contents {
		object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: aws.String(bucket), Key: entry.Key})
		must(t, err)
		objects[strings.TrimPrefix(*entry.Key, prefix)], err = io.ReadAll(object.Body)
		must(t, err)
		must(t, object.Body.Close())
	}
	return objects
}

// inEveryPlace runs a test on each kind of destination, in each format.
func inEveryPlace(t *testing.T, test func(*testing.T, *place)) {
	t.Run("central", func(t *testing.T) { test(t, atCentral(t, "")) })
	inEveryStore(t, test)
}

func inEveryStore(t *testing.T, test func(*testing.T, *place)) {
	for _, format := range []string{"ndjson", "parquet"} {
		t.Run("file "+format, func(t *testing.T) { test(t, inDirectory(t, format)) })
		t.Run("fake S3 "+format, func(t *testing.T) { test(t, onFakeS3(t, format)) })
		t.Run("real S3 "+format, func(t *testing.T) { test(t, onRealS3(t, format)) })
	}
}

// lines returns the rows that have arrived.
func (p *place) lines() (lines []string) {
	if p.objects == nil {
		return servertest.Query(p.t, p.central.Store, "SELECT coalesce(original, doc) FROM records")
	}
	for name, data := range p.objects() {
		if strings.HasSuffix(name, ".parquet") {
			must(p.t, rowfile.Lines(bytes.NewReader(data), int64(len(data)), func(line []byte) error {
				lines = append(lines, string(line))
				return nil
			}))
			continue
		}
		decoder, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1))
		must(p.t, err)
		text, err := io.ReadAll(decoder)
		must(p.t, err)
		lines = slices.AppendSeq(lines, strings.Lines(string(text)))
	}
	return lines
}

func (p *place) wantParts(want ...string) {
	p.t.Helper()
	var got []string
	for _, line := range p.lines() {
		var row struct {
			PartID string `json:"part_id"`
		}
		must(p.t, json.Unmarshal([]byte(line), &row))
		got = append(got, row.PartID)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		p.t.Fatalf("got rows %q, want %q", got, want)
	}
}
