package central

import (
	"context"
	"errors"
	"net/http"

	"hypkit/lib/base/fault"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
)

// Join proves a token, and returns a client whose identity is stored nowhere yet.
//
// current is the machine's identity at this server, or nil. It goes as bearer, and hyp-central answers
// with the same gateway. Another server makes a new one, which is discarded as long as the old one works.
func Join(
	ctx context.Context, record enrol.Record, token string, current enrol.Identity, transport *sink.Transport,
) (*Client, enrol.Identity, error) {
	c := &Client{url: record.URL, name: record.Name, transport: transport}
	err := c.bootstrap(ctx, token, current.JWT())
	if err != nil || current == nil {
		return c, c.identity, err
	}
	offered := c.identity
	isSameOrg := !enrol.Org{Claim: current.Org()}.Differs(enrol.Org{Claim: offered.Org()})
	if !isSameOrg || offered.Gateway() != "" && offered.Gateway() == current.Gateway() {
		return c, offered, nil
	}
	c.identity = current
	_, err = c.FetchConfig(ctx, "")
	if isRefused(err) {
		c.identity = offered
	}
	return c, c.identity, nil
}

func isRefused(err error) bool { return fault.KindOf(err) == fault.BadCredential }

// bootstrap trades a token for an identity. bearer is the machine's present one, or "". It lets
// hyp-central keep the gateway, or refuse one that was revoked.
func (c *Client) bootstrap(ctx context.Context, token, bearer string) error {
	r := jsonRequest(http.MethodPost, "/v1/identity/bootstrap", map[string]string{"bootstrap_token": token})
	a, err := c.do(ctx, r, credentials{jwt: bearer})
	// Another server may turn down the old credential before it looks at the token.
	if err == nil && bearer != "" && a.status == http.StatusUnauthorized {
		a, err = c.do(ctx, r, credentials{})
	}
	if err != nil {
		return err
	}
	return c.adopt(ctx, a, token)
}

func (c *Client) refresh(ctx context.Context) error {
	r := request{method: http.MethodPost, path: "/v1/identity/refresh"}
	a, err := c.do(ctx, r, credentials{jwt: c.identity.JWT()})
	if err != nil {
		return err
	}
	if a.status == http.StatusUnauthorized || a.status == http.StatusForbidden {
		return fault.New(fault.BadCredential, "the credential is no longer valid: %w", a.err())
	}
	return c.adopt(ctx, a, "")
}

// adopt takes the identity in an answer, and stores it on an enrolled machine. token is "" for a refresh.
func (c *Client) adopt(ctx context.Context, a *answer, token string) error {
	if a.status != http.StatusOK {
		return a.failure()
	}
	renewed, err := c.identity.Renewed(a.body, c.url, token)
	if err != nil {
		return err
	}
	if c.machine != nil {
		if c.machine.By == enrol.ByHypkit && c.machine.Differs(enrol.Org{URL: c.url, Claim: renewed.Org()}) {
			err := errors.New("the server now places this machine in another org")
			return fault.WithHint(err, "To accept that, run `hyp-policy leave` and join again.")
		}
		if err := c.machine.SaveIdentity(ctx, renewed); err != nil {
			return err
		}
	}
	c.identity = renewed
	return nil
}

// Identity returns the credential that the client last used, or nil if it has used none.
func (c *Client) Identity() enrol.Identity {
	c.identityMu.Lock()
	defer c.identityMu.Unlock()
	return c.identity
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
	if c.identity.JWT() != refused {
		return c.identity.JWT(), nil
	}
	err = c.refresh(ctx)
	if isRefused(err) && c.machine != nil && c.machine.BootstrapToken != "" {
		err = c.bootstrap(ctx, c.machine.BootstrapToken, refused)
	}
	return c.identity.JWT(), err
}

func (c *Client) loadIdentity(ctx context.Context) (err error) {
	c.identity, err = c.machine.Identity()
	switch {
	case err != nil:
		return err
	case c.identity == nil && c.machine.BootstrapToken != "":
		return c.bootstrap(ctx, c.machine.BootstrapToken, "")
	case c.identity == nil:
		err := fault.New(fault.BadCredential, "this machine has no credential for its server")
		return fault.WithHint(err, "Join again.")
	case !c.identity.IsDue():
		return nil
	}
	if err := c.refresh(ctx); errors.Is(err, sink.ErrTimeout) { // after any other failure the token may still work
		return err
	}
	return nil
}

// authorized makes a request with the machine's token, and renews that once if it is refused.
// Requests for a token don't carry rows, so they use ctx, and the request itself uses carrying.
func (c *Client) authorized(ctx, carrying context.Context, r request) (a *answer, err error) {
	var jwt string
	for range 2 {
		jwt, err = c.bearer(ctx, jwt)
		if err != nil {
			return nil, err
		}
		receipt := c.receipts.read().Last
		a, err = c.do(carrying, r, credentials{jwt, receipt})
		if err != nil {
			return nil, err
		}
		if a.status != http.StatusUnauthorized {
			return a, c.receipts.take(ctx, receipt, a.header)
		}
	}
	return nil, a.err()
}
