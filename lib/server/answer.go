package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"hypkit/lib/server/store"
)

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

var (
	errBadRequest = refuse(http.StatusBadRequest, "bad_request")
	errOverloaded = refuse(http.StatusTooManyRequests, "overloaded")
)

// ifAbsent turns the store's ErrNotFound into a refusal.
func ifAbsent(err error, status int, kind string) error {
	if errors.Is(err, store.ErrNotFound) {
		return refuse(status, kind)
	}
	return err
}

// answer writes a handler's error. Any that is not a refusal is the database's.
func (s *Server) answer(handle handler) http.HandlerFunc {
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
			s.logFailure(r, err)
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

// logFailure is silent if the client has gone, since that is then the cause.
func (s *Server) logFailure(r *http.Request, err error) {
	if r.Context().Err() == nil {
		s.options.Log.Error("the database failed", "route", r.Pattern, "error", err)
	}
}

func writeJSON(w http.ResponseWriter, status int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document) // fails only if the client has gone
}
