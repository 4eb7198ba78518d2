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
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/errgroup"
)

// Gateway makes single requests of the wire, with no retries.
type Gateway struct {
	URL, JWT string
	Name     string       // sent with each request, unless empty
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

// JoinAs is Join for a machine that has a name.
func (s *Server) JoinAs(org, name string) Gateway {
	s.t.Helper()
	return Gateway{URL: s.URL, Name: name}.Join(s.t, s.Mint(org))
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
	if g.Name != "" {
		request.Header.Set("X-Hyp-Machine-Name", url.PathEscape(g.Name))
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := cmp.Or(g.Client, http.DefaultClient).Do(request)
	if err != nil {
		return Reply{Err: err}
	}
	answer, err := io.ReadAll(response.Body)
	closeErr := response.Body.Close()
	return Reply{response.StatusCode, response.Header, string(answer), errors.Join(err, closeErr)}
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

// SendAll posts batches of messages, four at a time. The nth comes from the gateway from(n).
func SendAll(t testing.TB, batches []string, from func(n int) Gateway) {
	t.Helper()
	var senders errgroup.Group
	senders.SetLimit(4)
	for n, batch := range batches {
		senders.Go(func() error {
			reply := from(n).Send("proxy", batch)
			if reply.Err == nil && reply.Status != http.StatusAccepted {
				return fmt.Errorf("got %d %s", reply.Status, reply.Body)
			}
			return reply.Err
		})
	}
	Must(t, senders.Wait())
}

// ID returns the gateway's id, as its JWT gives it.
func (g Gateway) ID(t testing.TB) string {
	t.Helper()
	var claims jwt.RegisteredClaims
	_, _, err := jwt.NewParser().ParseUnverified(g.JWT, &claims)
	Must(t, err)
	return claims.Subject
}

// Recall asks the server to delete a session.
func (g Gateway) Recall(session string) Reply {
	return g.Do("POST /v1/sessions/purge", fmt.Sprintf(`{"session_id":%q}`, session))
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

// Said returns a line of NDJSON for each part id, all of one session and one time. Its text is "said"
// and the part id.
func Said(session, at string, partIDs ...string) string {
	var lines strings.Builder
	for _, id := range partIDs {
		fmt.Fprintf(&lines, `{"part_id":%q,"session_id":%q,"message_created_at":%q,"content_text":%q}`+"\n",
			id, session, at, "said "+id)
	}
	return lines.String()
}
