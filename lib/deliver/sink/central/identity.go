package central

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
)

// Bootstrap proves a token, and returns a client that uses the new identity without storing it.
func Bootstrap(ctx context.Context, url, token string, transport *sink.Transport) (*Client, enrol.Identity, error) {
	c := &Client{url: url, transport: transport}
	err := c.bootstrap(ctx, token)
	return c, c.identity, err
}

func (c *Client) bootstrap(ctx context.Context, token string) error {
	body, _ := json.Marshal(map[string]string{"bootstrap_token": token})
	return c.obtain(ctx, request{http.MethodPost, "/v1/identity/bootstrap", jsonHeader(), body}, "", token)
}

func (c *Client) refresh(ctx context.Context) error {
	return c.obtain(ctx, request{method: http.MethodPost, path: "/v1/identity/refresh"}, c.identity.JWT(), "")
}

func jsonHeader() http.Header { return http.Header{"Content-Type": {"application/json"}} }

var errExpired = errors.New("the credential is no longer valid")

func (c *Client) obtain(ctx context.Context, r request, bearer, token string) error {
	a, err := c.do(ctx, r, bearer)
	if err != nil {
		return err
	}
	if a.status == http.StatusUnauthorized && token == "" {
		return fmt.Errorf("%w: %w", errExpired, a.err())
	} else if a.status != http.StatusOK {
		return a.failure()
	}
	renewed, err := c.identity.Renewed(a.body, c.url, token)
	if err != nil {
		return err
	}
	if c.machine != nil {
		if c.machine.By == enrol.ByHypkit && c.machine.Differs(enrol.Org{URL: c.url, Claim: renewed.Org()}) {
			return errors.New("the server now places this machine in another org\nTo accept that, run `hyp-policy leave` and join again.")
		}
		if err := c.machine.SaveIdentity(ctx, renewed); err != nil {
			return err
		}
	}
	c.identity = renewed
	return nil
}

// bearer returns a token. refused is one that the server has just turned down, or "".
func (c *Client) bearer(ctx context.Context, refused string) (jwt string, err error) {
	c.identityMu.Lock()
	defer c.identityMu.Unlock()
	if c.identity == nil {
		if err := c.loadIdentity(ctx); err != nil {
			return "", err
		}
	}
	if c.identity.JWT() == refused {
		if err = c.refresh(ctx); errors.Is(err, errExpired) && c.machine != nil && c.machine.BootstrapToken != "" {
			err = c.bootstrap(ctx, c.machine.BootstrapToken)
		}
	}
	return c.identity.JWT(), err
}

func (c *Client) loadIdentity(ctx context.Context) (err error) {
	switch c.identity, err = c.machine.Identity(); {
	case err != nil:
		return err
	case c.identity != nil && c.identity.IsDue():
		if err := c.refresh(ctx); errors.Is(err, sink.ErrTimeout) { // otherwise the token may still work
			return err
		}
	case c.identity == nil && c.machine.BootstrapToken != "":
		return c.bootstrap(ctx, c.machine.BootstrapToken)
	case c.identity == nil:
		return errors.New("this machine has no credential for its server\nJoin again.")
	}
	return nil
}

// authorized makes a request with the machine's token, and renews that once if it is refused.
// Requests for a token don't carry rows, so they use ctx, and the request itself uses carrying.
func (c *Client) authorized(ctx, carrying context.Context, r request) (a *answer, err error) {
	var jwt string
	for range 2 {
		if jwt, err = c.bearer(ctx, jwt); err != nil {
			return nil, err
		}
		if a, err = c.do(carrying, r, jwt); err != nil || a.status != http.StatusUnauthorized {
			return a, err
		}
	}
	return nil, a.err()
}
