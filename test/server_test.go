package test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

// fakeServer remembers batch ids and deduplicates nothing else, so that a repeated row shows.
// It takes any bootstrap token but "wrong", and the token is the org's name.
type fakeServer struct {
	*httptest.Server

	mu       sync.Mutex
	requests []string // as "METHOD path"
	posts    []*post
	stored   map[string]*post // by batch id
	schemas  map[string]string
	config   string
	invite   string
	// receipts are those that it has given and still knows, if it gives any, as hyp-central does.
	receipts map[string]bool
	given    int
	// intercept may answer any request itself. Its post is nil unless the request is for ingest.
	intercept func(w http.ResponseWriter, r *http.Request, p *post) (answered bool)
}

type post struct {
	route, id, encoding string
	body                []byte
}

func (p *post) lines() []string { return strings.Split(strings.TrimSuffix(string(p.body), "\n"), "\n") }

// rowID returns a row's part_id, or the note that stands for it in an open dataset.
func rowID(line string) string {
	return cmp.Or(gjson.Get(line, "part_id").Str, gjson.Get(line, "note").Str)
}

func newFakeServer(start func(http.Handler) *httptest.Server) *fakeServer {
	s := &fakeServer{stored: map[string]*post{}, schemas: map[string]string{}}
	s.Server = start(s)
	return s
}

func (s *fakeServer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// has reports whether a batch is stored. The wire has a server acknowledge any repeat of one.
func (s *fakeServer) has(id string) (stored bool) {
	s.locked(func() { stored = s.stored[id] != nil })
	return stored
}

// idsInOrder returns the id of each batch that was posted. Their own order differs from run to run.
func (s *fakeServer) idsInOrder() (ids []string) {
	s.locked(func() {
		for _, p := range s.posts {
			ids = append(ids, p.id)
		}
	})
	return ids
}

func (s *fakeServer) store(p *post) {
	s.locked(func() {
		if s.stored[p.id] == nil {
			s.stored[p.id] = p
		}
	})
}

// lines returns the stored rows of a route, or of all for "".
func (s *fakeServer) lines(route string) (lines []string) {
	s.locked(func() {
		for _, p := range s.stored {
			if route == "" || p.route == route {
				lines = append(lines, p.lines()...)
			}
		}
	})
	return lines
}

func decode(encoding string, body []byte) ([]byte, error) {
	switch encoding {
	case "gzip":
		reader, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	case "zstd":
		return zstd.DecodeTo(nil, body)
	}
	return body, nil
}

func jwtFor(org string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"sub":"gateway","org":%q}`, org)) + ".c2ln"
}

// reset drops all rows and requests.
func (s *fakeServer) reset() {
	s.locked(func() {
		s.requests = nil
		s.posts = nil
		clear(s.stored)
	})
}

// onPosts lets answer deal with each batch, or pass it on by returning false. It may be nil.
func (s *fakeServer) onPosts(answer func(w http.ResponseWriter, r *http.Request, p *post) bool) {
	s.locked(func() {
		s.intercept = func(w http.ResponseWriter, r *http.Request, p *post) bool {
			return p != nil && answer != nil && answer(w, r, p)
		}
	})
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		body, err = decode(r.Header.Get("Content-Encoding"), body)
	}
	if err != nil {
		panic(http.ErrAbortHandler) // the client was killed, or thought better of it
	}
	var p *post
	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	if route, ok := strings.CutPrefix(r.URL.Path, "/v1/ingest/"); ok {
		p = &post{route, r.Header.Get("X-Hyp-Batch-Id"), r.Header.Get("Content-Encoding"), body}
		s.posts = append(s.posts, p)
	}
	intercept := s.intercept
	s.mu.Unlock()
	s.giveReceipt(w, r)
	if intercept == nil || !intercept(w, r, p) {
		s.route(w, r, body, p)
	}
}

// giveReceipt gives one with every answer, and says if the one shown is unknown.
func (s *fakeServer) giveReceipt(w http.ResponseWriter, r *http.Request) {
	s.locked(func() {
		if s.receipts == nil {
			return
		}
		if shown := r.Header.Get("X-Hyp-Receipt"); shown != "" && !s.receipts[shown] {
			w.Header().Set("X-Hyp-Restored", "true")
		}
		s.given++
		receipt := fmt.Sprintf("%012d", s.given)
		s.receipts[receipt] = true
		w.Header().Set("X-Hyp-Receipt", receipt)
	})
}

func (s *fakeServer) listMissing(w http.ResponseWriter, body []byte) {
	missing := []string{}
	for _, id := range gjson.GetBytes(body, "batch_ids").Array() {
		if !s.has(id.Str) {
			missing = append(missing, id.Str)
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"missing": missing})
}

func (s *fakeServer) route(w http.ResponseWriter, r *http.Request, body []byte, p *post) {
	var config, invite string
	s.locked(func() { config, invite = s.config, s.invite })
	identity := func(jwt string) {
		_, _ = fmt.Fprintf(w, `{"jwt":%q,"expires_at":%d}`, jwt, time.Now().AddDate(0, 1, 0).Unix())
	}
	jwt, authorized := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer e30.")
	token := gjson.GetBytes(body, "bootstrap_token").Str
	switch {
	case r.URL.Path == "/v1/identity/bootstrap" && token != "wrong":
		identity(jwtFor(token))
	case !authorized || token == "wrong":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/v1/identity/refresh":
		identity("e30." + jwt)
	case r.URL.Path == "/v1/config" && config != "":
		serveConfig(w, r, config)
	case r.URL.Path == "/v1/batches/missing":
		s.listMissing(w, body)
	case r.Method == http.MethodPut:
		s.locked(func() { s.schemas[strings.TrimPrefix(r.URL.Path, "/v1/datasets/")] = string(body) })
	case p != nil && len(p.id) == 32 && r.ContentLength > 0:
		s.store(p)
		w.Header().Set("Accept-Encoding", invite)
		w.WriteHeader(http.StatusAccepted)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func serveConfig(w http.ResponseWriter, r *http.Request, config string) {
	etag := `"` + base64.RawURLEncoding.EncodeToString([]byte(config)) + `"`
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = io.WriteString(w, config)
}

// configOf returns a config layer that names the sources' plugins, and has that sync_repos unless it is nil.
func configOf(sources, repos []string) string {
	plugins := []map[string]string{{"name": "@hypaware/central"}}
	for _, source := range sources {
		plugins = append(plugins, map[string]string{"name": "@hypaware/" + source})
	}
	layer := map[string]any{"version": 2, "plugins": plugins}
	if repos != nil {
		layer["sync_repos"] = repos
	}
	text, _ := json.Marshal(layer)
	return string(text)
}
