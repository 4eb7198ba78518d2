package server

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"hypkit/lib/server/store"
)

const (
	maxMachineName = 128 // bytes
	maxVersion     = 32  // characters
)

// markSeen records the request's time, and what the machine says of itself. A failure doesn't fail
// the request, since the next one says the same.
func (s *Server) markSeen(r *http.Request, gateway store.Gateway) {
	said := machineOf(r)
	if isRedundant(r, gateway, said) {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.options.Wait)
	defer cancel()
	err := s.store.MarkSeen(ctx, gateway.ID, said)
	if err != nil && ctx.Err() == nil {
		s.logFailure(r, err)
	}
}

// isRedundant reports whether the request is a batch that follows closely on another request and
// brings no news. A stored batch counts as a sighting anyway, so it is spared a second commit.
func isRedundant(r *http.Request, gateway store.Gateway, said store.Machine) bool {
	isBatch := strings.HasPrefix(r.URL.Path, "/v1/ingest/")
	isRecent := gateway.LastSeen > store.TimeOf(time.Now().Add(-time.Minute))
	isRenamed := said.Name != "" && said.Name != gateway.Name
	isUpgraded := said.Version != "" && said.Version != gateway.Version
	return isBatch && isRecent && !isRenamed && !isUpgraded
}

// machineOf reads the headers in which a machine describes itself. One that is too long or malformed
// counts as absent, so that it costs no rows.
func machineOf(r *http.Request) store.Machine {
	var machine store.Machine
	name, err := url.PathUnescape(r.Header.Get("X-Hyp-Machine-Name"))
	if err == nil && len(name) <= maxMachineName && store.ValidText(name) {
		machine.Name = name
	}
	version := r.Header.Get("X-Hyp-Client-Version")
	if utf8.RuneCountInString(version) <= maxVersion && store.ValidText(version) {
		machine.Version = version
	}
	return machine
}
