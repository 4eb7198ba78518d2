package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"hypkit/lib/privacy/config"
	"hypkit/lib/server/store"
)

// MaxConfig is the size of the largest document that HypAware's client reads.
const MaxConfig = 1 << 20

// config answers with the org's document, or with 304.
func (s *Server) config(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	if err := s.renewReceipt(w, r, who); err != nil {
		return err
	}
	document, err := s.store.Config(r.Context(), who.Org)
	if err != nil {
		return ifAbsent(err, http.StatusNotFound, "no_config")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", document.ETag())
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(string(document)))
	return nil
}

// CheckConfig refuses a document that would stop an org's machines, whether they run hypkit or HypAware,
// or that has a slip. It returns what hypkit will ignore of it.
func CheckConfig(document store.Config) (ignored []string, err error) {
	if len(document) > MaxConfig {
		return nil, errors.New("it is over 1 MiB")
	}
	if !utf8.ValidString(string(document)) {
		return nil, errors.New("it is not UTF-8")
	}
	if err := config.Check([]byte(document)); err != nil {
		return nil, err
	}
	var layer config.Layer
	if err := json.Unmarshal([]byte(document), &layer); err != nil {
		return nil, errors.New("it is not plain JSON") // the decoder's message may quote a token
	}
	if slices.Contains(layer.Plugins, config.Plugin{}) { // hypkit ignores such a plugin, and HypAware stops
		return nil, errors.New(`each of its plugins needs a "name"`)
	}
	return config.Ignored([]byte(document))
}
