// Package central speaks the wire of the org's server.
package central

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
)

// Client is one run's connection to the server.
type Client struct {
	url       string
	transport *sink.Transport
	machine   *enrol.Machine // nil during a join

	identityMu sync.Mutex
	identity   enrol.Identity

	mu         sync.Mutex
	memory     *sink.Memory
	confirmed  bool // the server has invited the encoding in this run
	plainOnly  bool
	registered map[string]bool
}

// New returns a client for an enrolled machine. It makes no request.
func New(machine *enrol.Machine, transport *sink.Transport, memory *sink.Memory) *Client {
	return &Client{url: machine.URL, transport: transport, machine: machine, memory: memory, registered: map[string]bool{}}
}

type request struct {
	method, path string
	header       http.Header
	body         []byte
}

type answer struct {
	request request
	status  int
	header  http.Header
	body    []byte
	cut     error // the body didn't arrive whole
}

// do makes one request. It uses the transport itself, which follows no redirect.
func (c *Client) do(ctx context.Context, r request, bearer string) (*answer, error) {
	const longestAnswer = 4 << 20
	wire, err := http.NewRequestWithContext(ctx, r.method, c.url+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		wire.Header = r.header.Clone()
	}
	wire.Header.Set("User-Agent", "hypkit")
	if bearer != "" {
		wire.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := c.transport.RoundTrip(wire)
	if err != nil {
		return nil, sink.Classify(ctx, fmt.Errorf("can't reach %s: %w", c.url, err))
	}
	defer response.Body.Close() //nolint:errcheck // only read
	a := &answer{request: r, status: response.StatusCode, header: response.Header}
	if a.status != http.StatusOK { // the status is the answer, and a slow body adds little
		defer time.AfterFunc(time.Second, func() { _ = response.Body.Close() }).Stop()
	}
	if a.body, a.cut = io.ReadAll(io.LimitReader(response.Body, longestAnswer+1)); len(a.body) > longestAnswer {
		a.cut = errors.New("it is over 4 MiB")
	}
	return a, nil
}

// err describes an answer that was not the one hoped for. Of its body, which could echo rows or a
// token, it takes only a short error kind.
func (a *answer) err() error {
	text := fmt.Sprintf("%s %s: the server answered %d %s", a.request.method, a.request.path, a.status, http.StatusText(a.status))
	if kind := gjson.GetBytes(a.body, "error").Str; kind != "" && len(kind) <= 32 && strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz_") == "" &&
		!bytes.Contains(a.request.body, []byte(`"`+kind+`"`)) {
		text += " (" + kind + ")"
	}
	switch {
	case a.status/100 == 3:
		text += "\nRedirects are not followed. If the server has moved, leave and join its new URL."
	case a.status == http.StatusUnauthorized, a.status == http.StatusForbidden:
		text += "\nAsk your org for a valid token, and join with it."
	}
	return errors.New(text)
}

// failure blames an answer on the server's state, or on the machine.
func (a *answer) failure() error {
	switch a.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return &sink.Failure{Blame: sink.Throttled, Wait: retryAfter(a.header.Get("Retry-After"), time.Now()), Err: a.err()}
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout, http.StatusRequestTimeout:
		return &sink.Failure{Blame: sink.Faltered, Err: a.err()}
	}
	return a.err()
}

// retryAfter returns 0 unless the header asks for a wait. It is capped so that a server's slip
// can't silence a machine for good.
func retryAfter(header string, now time.Time) time.Duration {
	const longest = 7 * 24 * time.Hour
	seconds, err := strconv.ParseFloat(strings.TrimSpace(header), 64)
	if date, dateErr := http.ParseTime(header); err != nil && dateErr == nil {
		seconds = date.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	return 0
}
