package central

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
)

// ErrBadConfig means that the org's config may restrict more than the last one, in a way that can't be read.
var ErrBadConfig = errors.New("the org's config can't be used")

// FetchConfig asks briefly for the org's config. It returns nil if the one with that ETag still holds.
func (c *Client) FetchConfig(ctx context.Context, etag string) (*enrol.OrgConfig, error) {
	const wait = 6 * time.Second
	brief, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("can't reach %s: %w", c.url, sink.ErrTimeout))
	defer cancel()
	r := request{method: http.MethodGet, path: "/v1/config"}
	if etag != "" {
		r.header = http.Header{"If-None-Match": {etag}}
	}
	a, err := c.authorized(brief, brief, r)
	switch {
	case errors.Is(err, sink.ErrTimeout):
		c.transport.SetStallTimeout(wait) // so that a server that hangs still fails the tick in 15 s
		return nil, err
	case err != nil:
		return nil, err
	case a.status == http.StatusNotModified && etag != "":
		return nil, nil
	case a.status == http.StatusNotFound:
		return &enrol.OrgConfig{Version: statefile.V1}, nil
	case a.status != http.StatusOK:
		return nil, a.failure()
	case a.cut != nil:
		return nil, fmt.Errorf("the org's config didn't arrive whole: %w", a.cut)
	case !json.Valid(statefile.Text(a.body)) || !gjson.GetBytes(a.body, "version").Exists():
		return nil, errors.New("the answer to GET /v1/config is not a config") // a captive portal, say
	}
	answer, err := enrol.NewOrgConfig(a.header.Get("ETag"), a.body)
	if err != nil {
		err = fault.New(fault.Damaged, "%w: %w", ErrBadConfig, err)
		return nil, fault.WithHint(err, "Nothing is sent until your org mends it.")
	}
	return answer, nil
}
