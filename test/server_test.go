package test

import (
	"bytes"
	"encoding/base64"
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
	// intercept may answer any request itself. Its post is nil unless the request is for ingest.
	intercept func(w http.ResponseWriter, r *http.Request, p *post) (answered bool)
}

type post struct {
	route, id, encoding string
	body                []byte
}

func (p *post) lines() []string { return strings.Split(strings.TrimSuffix(string(p.body), "\n"), "\n") }

func partID(line string) string { return gjson.Get(line, "part_id").Str }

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
	intercept, config, invite := s.intercept, s.config, s.invite
	s.mu.Unlock()
	if intercept != nil && intercept(w, r, p) {
		return
	}
	identity := func(jwt string) {
		_, _ = fmt.Fprintf(w, `{"jwt":%q,"expires_at":%d}`, jwt, time.Now().AddDate(0, 1, 0).Unix())
	}
	jwt, authorized := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer e30.")
	switch token := gjson.GetBytes(body, "bootstrap_token").Str; {
	case r.URL.Path == "/v1/identity/bootstrap" && token != "wrong":
		identity(jwtFor(token))
	case !authorized:
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/v1/identity/refresh":
		identity("e30." + jwt)
	case r.URL.Path == "/v1/config" && config != "":
		etag := `"` + base64.RawURLEncoding.EncodeToString([]byte(config)) + `"`
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
		} else {
			_, _ = io.WriteString(w, config)
		}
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

// configManaging returns an org's config that names the sources' plugins.
func configManaging(sources ...string) string {
	plugins := []string{`{"name":"@hypaware/central"}`}
	for _, source := range sources {
		plugins = append(plugins, `{"name":"@hypaware/`+source+`"}`)
	}
	return `{"version":2,"plugins":[` + strings.Join(plugins, ",") + `]}`
}
