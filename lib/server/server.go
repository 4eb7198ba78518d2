// Package server is the receiving end of the wire: an http.Handler over a store.
//
// A batch passes through these files in turn: stall.go drops a sender that stops, identity.go says
// who it is, turns.go limits its requests, body.go and backlog.go read the body into shared memory,
// rows.go parses it, and ingest.go commits it.
package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"hypkit/lib/server/store"
)

// The defaults of Options.
const (
	DefaultJWTLife = 365 * 24 * time.Hour
	DefaultBacklog = 256 << 20
	defaultWait    = 2 * time.Second
	defaultStall   = 20 * time.Second
	defaultFinish  = 30 * time.Second
)

// Options tunes a server. The zero value is ready for use.
type Options struct {
	JWTLife time.Duration
	Backlog int64         // bytes of batches held at once
	Wait    time.Duration // how long a request waits for its turn, or for room in the backlog
	Stall   time.Duration // how long a sender may go without sending a byte of its body
	Finish  time.Duration // how often it looks for unfinished deletions
	Log     *slog.Logger  // gets recalls and failures of the database, and never a token or a row
}

// Server answers the whole wire. It keeps no state that matters, so any number can share a database.
type Server struct {
	options Options
	store   *store.Store
	routes  *http.ServeMux
	turns   *turns
	backlog *backlog
	metrics *metrics

	stop      context.CancelFunc
	finishing sync.WaitGroup
}

// New returns a server, which must be closed before db is.
func New(db *store.Store, options Options) *Server {
	options.JWTLife = cmp.Or(options.JWTLife, DefaultJWTLife)
	options.Backlog = cmp.Or(options.Backlog, DefaultBacklog)
	options.Wait = cmp.Or(options.Wait, defaultWait)
	options.Stall = cmp.Or(options.Stall, defaultStall)
	options.Finish = cmp.Or(options.Finish, defaultFinish)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	s := &Server{
		options: options,
		store:   db,
		routes:  http.NewServeMux(),
		turns:   newTurns(options.Wait),
		backlog: newBacklog(options.Backlog, options.Wait),
	}
	s.metrics = newMetrics(db, s.backlog)
	s.route("POST /v1/identity/bootstrap", "bootstrap", s.bootstrap)
	s.route("POST /v1/identity/refresh", "refresh", s.authenticated(s.refresh))
	s.route("GET /v1/config", "config", s.authenticated(s.config))
	s.route("PUT /v1/datasets/{name}", "register", s.authenticated(s.register))
	s.route("POST /v1/ingest/{name}", "ingest", s.authenticated(s.ingest))
	s.route("POST /v1/sessions/purge", "recall", s.authenticated(s.recall))
	s.route("POST /v1/batches/missing", "missing", s.authenticated(s.missingBatches))
	s.route("GET /healthz", "health", s.health)
	s.route("/", "unknown", unknownPath)
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	started := time.Now()
	s.finishing.Go(func() { s.finishDeletions(ctx, started) })
	return s
}

// route serves a pattern. The name stands for it in metrics.
func (s *Server) route(pattern, name string, handle handler) {
	s.routes.Handle(pattern, s.metrics.instrument(name, dropStalled(s.options.Stall, s.answer(handle))))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// Close ends the server's own work. Call it once requests have ended.
func (s *Server) Close() {
	s.stop()
	s.finishing.Wait()
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) error {
	if err := s.store.SQL().PingContext(r.Context()); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]bool{"ok": true})
	return nil
}

func unknownPath(http.ResponseWriter, *http.Request) error {
	return refuse(http.StatusNotFound, "unknown_path")
}
