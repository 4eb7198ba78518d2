// Package central speaks the wire of the org's server.
//
//	client := central.New(machine, transport, capabilities, receipts)
//	answer, err := client.FetchConfig(ctx, etag) // GET /v1/config
//	err = client.Send(ctx, id, batch)            // POST /v1/ingest/proxy; only 202 counts
//
// Besides rows, a machine tells the server its name and hypkit's version, and nothing about what it keeps local.
package central

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/build"
	"hypkit/lib/base/fault"
	"hypkit/lib/deliver/health"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
)

// Client is one run's connection to the server.
type Client struct {
	url       string
	name      string // of the machine, or ""
	transport *sink.Transport
	machine   *enrol.Machine // nil during a join, which stores nothing
	receipts  *Receipts      // likewise
	resent    sync.Map       // the ids of batches that a restore lost, each with the receipt that showed it

	identityMu sync.Mutex
	identity   enrol.Identity

	mu           sync.Mutex // guards the rest
	capabilities *health.Capabilities
	invited      bool // the server has invited the encoding in this run
	plainOnly    bool // it has refused the encoding in this run
	registered   map[string]bool
}

// New returns a client for an enrolled machine. It makes no request.
func New(
	machine *enrol.Machine, transport *sink.Transport, capabilities *health.Capabilities, receipts *Receipts,
) *Client {
	return &Client{
		url: machine.URL, name: machine.Name, transport: transport, machine: machine, receipts: receipts,
		capabilities: capabilities, registered: map[string]bool{},
	}
}

type request struct {
	method, path string
	header       http.Header
	body         []byte
}

// credentials say who makes a request. Either may be "".
type credentials struct{ jwt, receipt string }

func jsonRequest(method, path string, document any) request {
	body, _ := json.Marshal(document) // of strings, lists and maps alone
	return request{method, path, http.Header{"Content-Type": {"application/json"}}, body}
}

type answer struct {
	request request
	status  int
	header  http.Header
	body    []byte
	cut     error // the body didn't arrive whole
}

// do makes one request. It uses the transport itself, which follows no redirect.
func (c *Client) do(ctx context.Context, r request, shown credentials) (*answer, error) {
	const longestAnswer, longestVersion = 4 << 20, 32
	outgoing, err := http.NewRequestWithContext(ctx, r.method, c.url+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		outgoing.Header = r.header.Clone()
	}
	outgoing.Header.Set("User-Agent", "hypkit")
	outgoing.Header.Set("X-Hyp-Client-Version", build.Version[:min(len(build.Version), longestVersion)])
	if c.name != "" {
		outgoing.Header.Set("X-Hyp-Machine-Name", url.PathEscape(c.name))
	}
	if shown.jwt != "" {
		outgoing.Header.Set("Authorization", "Bearer "+shown.jwt)
	}
	if shown.receipt != "" {
		outgoing.Header.Set("X-Hyp-Receipt", shown.receipt)
	}
	response, err := c.transport.RoundTrip(outgoing)
	if err != nil {
		return nil, sink.Classify(ctx, fault.New(fault.SendFailed, "can't reach %s: %w", c.url, err))
	}
	defer response.Body.Close() //nolint:errcheck // only read
	a := &answer{request: r, status: response.StatusCode, header: response.Header}
	if a.status != http.StatusOK { // the status is the answer, and a slow body adds little
		giveUp := time.AfterFunc(time.Second, func() { _ = response.Body.Close() })
		defer giveUp.Stop()
	}
	a.body, a.cut = io.ReadAll(io.LimitReader(response.Body, longestAnswer+1))
	if len(a.body) > longestAnswer {
		a.cut = errors.New("it is over 4 MiB")
	}
	return a, nil
}

// errorKind returns the server's short name for what went wrong, or "". Nothing else of an answer's
// body is ever shown, since it could echo rows or a token.
func (a *answer) errorKind() string {
	kind := gjson.GetBytes(a.body, "error").Str
	isWord := len(kind) <= 32 && strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz_") == ""
	if !isWord || bytes.Contains(a.request.body, []byte(`"`+kind+`"`)) {
		return ""
	}
	return kind
}

// err describes an answer that was not the one hoped for.
func (a *answer) err() error {
	text := fmt.Sprintf("%s %s: the server answered %d %s",
		a.request.method, a.request.path, a.status, http.StatusText(a.status))
	if kind := a.errorKind(); kind != "" {
		text += " (" + kind + ")"
	}
	err := fault.New(fault.SendFailed, "%s", text)
	switch {
	case a.status/100 == 3:
		return fault.WithHint(err, "Redirects are not followed. If the server has moved, leave and join its new URL.")
	case a.status == http.StatusUnauthorized:
		return fault.WithHint(fault.New(fault.BadCredential, "%s", text), "Ask your org for a valid token, and join with it.")
	case a.status == http.StatusForbidden && a.errorKind() == "gateway_revoked":
		err := fault.New(fault.BadCredential, "the org's admin has revoked this machine")
		return fault.WithHint(err, "It can join again only with a token that was minted since.")
	case a.status == http.StatusForbidden:
		return fault.WithHint(err, "The server, or a firewall in front of it, forbids this. Ask your org's admin.")
	}
	return err
}

// failure is err with what it says about another attempt, for an answer that blames no rows.
func (a *answer) failure() error {
	switch a.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return &sink.Failure{Kind: sink.Throttled, Wait: retryAfter(a.header.Get("Retry-After"), time.Now()), Err: a.err()}
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout, http.StatusRequestTimeout:
		return &sink.Failure{Kind: sink.GatewayError, Err: a.err()}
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
