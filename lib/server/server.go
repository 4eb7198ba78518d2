// Package server is the receiving end of the wire: an http.Handler over a store.
package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"hypkit/lib/server/store"
)

// The defaults of Options.
const (
	DefaultJWTLife = 365 * 24 * time.Hour
	DefaultBacklog = 256 << 20
)

// Options tunes a handler. The zero value is ready for use.
type Options struct {
	JWTLife time.Duration
	Backlog int64         // bytes of request bodies held at once
	Wait    time.Duration // how long a batch waits for room in the backlog before a 429; 5 s
	Log     *slog.Logger  // gets failures of the database, and never a token or a row
}

type server struct {
	Options
	store   *store.Store
	backlog *semaphore.Weighted
}

// New returns the handler of the whole wire. Handlers keep no state that matters, so any number
// can share a database.
func New(db *store.Store, options Options) http.Handler {
	options.JWTLife = cmp.Or(options.JWTLife, DefaultJWTLife)
	options.Backlog = cmp.Or(options.Backlog, DefaultBacklog)
	options.Wait = cmp.Or(options.Wait, 5*time.Second)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	s := &server{Options: options, store: db, backlog: semaphore.NewWeighted(options.Backlog)}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"POST /v1/identity/bootstrap": s.bootstrap,
		"POST /v1/identity/refresh":   s.authenticated(s.issue),
		"GET /v1/config":              s.authenticated(s.config),
		"PUT /v1/datasets/{name}":     s.authenticated(s.register),
		"POST /v1/ingest/{name}":      s.authenticated(s.ingest),
		"GET /healthz":                s.health,
		"/":                           func(http.ResponseWriter, *http.Request) error { return refuse(http.StatusNotFound, "unknown_path") },
	} {
		mux.Handle(pattern, s.answer(handle))
	}
	return mux
}

// A handler answers a request, or returns an error and writes nothing.
type handler func(http.ResponseWriter, *http.Request) error

// refusal is an error that is the client's to mend or to wait out. It never quotes the request.
type refusal struct {
	status int
	Kind   string `json:"error"`
	Line   int    `json:"line,omitempty"`
}

func (r refusal) Error() string { return r.Kind }

func refuse(status int, kind string) error { return refusal{status: status, Kind: kind} }

// ifAbsent turns the store's ErrNotFound into a refusal.
func ifAbsent(err error, status int, kind string) error {
	if errors.Is(err, store.ErrNotFound) {
		return refuse(status, kind)
	}
	return err
}

func (s *server) answer(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Accept-Encoding", "zstd, gzip")
		w.Header().Set("Cache-Control", "no-store")
		err := handle(w, r)
		if err == nil {
			return
		}
		refused, ok := errors.AsType[refusal](err)
		if !ok {
			refused = refusal{status: http.StatusServiceUnavailable, Kind: "unavailable"}
			if r.Context().Err() == nil {
				s.Log.Error("the database failed", "route", r.Pattern, "error", err)
			}
		}
		switch refused.status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			w.Header().Set("Retry-After", "2")
		}
		// A client that is cut off while it writes may never see the answer.
		if r.ContentLength <= MaxBody {
			_, _ = io.CopyN(io.Discard, r.Body, MaxBody)
		}
		writeJSON(w, refused.status, refused)
	}
}

func writeJSON(w http.ResponseWriter, status int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document) // fails only if the client has gone
}

func (s *server) health(w http.ResponseWriter, r *http.Request) error {
	if err := s.store.SQL().PingContext(r.Context()); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]bool{"ok": true})
	return nil
}
