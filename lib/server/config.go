package server

import (
	"net/http"
	"strings"
	"time"

	"hypkit/lib/server/store"
)

func (s *server) config(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	config, err := s.store.Config(r.Context(), who.Org)
	if err != nil {
		return ifAbsent(err, http.StatusNotFound, "no_config")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", config.ETag())
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(string(config))) // or 304
	return nil
}
