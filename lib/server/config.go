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
	document, err := s.store.Config(r.Context(), who.Org)
	if err != nil {
		return ifAbsent(err, http.StatusNotFound, "no_config")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", document.ETag())
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(string(document)))
	return nil
}

// CheckConfig refuses a document that would stop an org's machines, whether they run hypkit or
// HypAware, or that this server would misread.
func CheckConfig(document store.Config) error {
	if len(document) > MaxConfig {
		return errors.New("it is over 1 MiB")
	}
	if !utf8.ValidString(string(document)) {
		return errors.New("it is not UTF-8")
	}
	if err := config.Check([]byte(document)); err != nil {
		return err
	}
	if _, err := allowsRecall(document); err != nil {
		return err
	}
	return checkForHypAware(document)
}

// checkForHypAware refuses what hypkit ignores and HypAware's client takes for damage. The decoder's
// own messages may quote the document, which may hold a token.
func checkForHypAware(document store.Config) error {
	type plugin struct{ Name string }
	var layer struct {
		Version int
		Plugins []plugin
		Sinks   map[string]struct{ Plugin string }
	}
	err := json.Unmarshal([]byte(document), &layer)
	switch {
	case err != nil:
		return errors.New(`its "version", "plugins" or "sinks" has the wrong type`)
	case layer.Version != 2:
		return errors.New(`it must be a JSON object with "version": 2`)
	case slices.Contains(layer.Plugins, plugin{}):
		return errors.New(`each of its plugins needs a "name"`)
	}
	return nil
}

// allowsRecall reads the one key of an org's config that the server itself obeys.
func allowsRecall(document store.Config) (bool, error) {
	layer := struct {
		OwnerRecall bool `json:"owner_recall"`
	}{OwnerRecall: true}
	if err := json.Unmarshal([]byte(document), &layer); err != nil {
		return false, errors.New(`"owner_recall" must be true or false`)
	}
	return layer.OwnerRecall, nil
}
