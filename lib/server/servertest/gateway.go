package servertest

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Gateway makes single requests of the wire, with no retries.
type Gateway struct {
	URL, JWT string
	Client   *http.Client // nil for the default
}

// Reply is a server's whole answer, or the reason that none came.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	Err    error
}

// Join bootstraps a gateway of a new token of org.
func (s *Server) Join(org string) Gateway {
	s.t.Helper()
	return Gateway{URL: s.URL}.Join(s.t, s.Mint(org))
}

// Join returns the gateway with the JWT that the token gets it.
func (g Gateway) Join(t testing.TB, token string) Gateway {
	t.Helper()
	g.JWT = g.Bootstrap(token).JWT(t)
	return g
}

// Bootstrap offers a bootstrap token.
func (g Gateway) Bootstrap(token string) Reply {
	return g.Do("POST /v1/identity/bootstrap", fmt.Sprintf(`{"bootstrap_token":%q}`, token))
}

// Send posts a batch under a new id, unless the headers give one.
func (g Gateway) Send(route, body string, headers ...string) Reply {
	return g.Do("POST /v1/ingest/"+route, body, append([]string{"X-Hyp-Batch-Id", BatchID()}, headers...)...)
}

// Do makes a request such as "GET /v1/config". Headers are names and values in turn.
func (g Gateway) Do(line, body string, headers ...string) Reply {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return Reply{Err: err}
	}
	if g.JWT != "" {
		request.Header.Set("Authorization", "Bearer "+g.JWT)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := cmp.Or(g.Client, http.DefaultClient).Do(request)
	if err != nil {
		return Reply{Err: err}
	}
	answer, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, string(answer), errors.Join(err, response.Body.Close())}
}

// Want ends the test unless the reply has this status.
func (r Reply) Want(t testing.TB, status int) Reply {
	t.Helper()
	if r.Err != nil || r.Status != status {
		t.Fatalf("got %d %.200s (error: %v), want %d", r.Status, r.Body, r.Err, status)
	}
	return r
}

// JWT returns the credential in the answer to a bootstrap or a refresh.
func (r Reply) JWT(t testing.TB) string {
	t.Helper()
	var identity struct{ JWT string }
	Must(t, json.Unmarshal([]byte(r.Want(t, http.StatusOK).Body), &identity))
	return identity.JWT
}

// BatchID returns a new batch id.
func BatchID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

// Messages returns a line of NDJSON for each part id.
func Messages(partIDs ...string) string {
	var lines strings.Builder
	for _, id := range partIDs {
		fmt.Fprintf(&lines, `{"part_id":%q,"client_name":"claude"}`+"\n", id)
	}
	return lines.String()
}
