package central

import (
	"context"
	"errors"
	"net/http"

	"github.com/tidwall/gjson"
)

// ErrNoRecall means that the server doesn't let a machine delete a session. HypAware's takes only a
// person's credential for that, and an org can turn it off on hyp-central.
var ErrNoRecall = errors.New("the org's server doesn't let a machine delete a session")

// Purged counts a session's rows at the server, after a purge.
type Purged struct {
	Deleted int64
	// Remaining are those that other gateways sent, which only an admin can delete. A hyp-central that
	// has not been upgraded doesn't say, and then it is 0.
	Remaining int64
}

// Purge asks the server to delete the rows of a session that this gateway sent.
func (c *Client) Purge(ctx context.Context, session string) (Purged, error) {
	r := jsonRequest(http.MethodPost, "/v1/sessions/purge", map[string]string{"session_id": session})
	a, err := c.authorized(ctx, ctx, r)
	if isRefused(err) && c.isCredentialGood(ctx) {
		return Purged{}, ErrNoRecall
	}
	if err != nil {
		return Purged{}, err
	}
	count := gjson.GetBytes(a.body, "deleted")
	switch {
	case a.status == http.StatusForbidden, a.status == http.StatusNotFound, a.status == http.StatusMethodNotAllowed:
		return Purged{}, ErrNoRecall
	case a.status != http.StatusOK:
		return Purged{}, a.err()
	case count.Type != gjson.Number:
		return Purged{}, errors.New("the answer to POST /v1/sessions/purge doesn't say what was deleted")
	}
	return Purged{Deleted: count.Int(), Remaining: gjson.GetBytes(a.body, "remaining").Int()}, nil
}

func (c *Client) isCredentialGood(ctx context.Context) bool {
	_, err := c.FetchConfig(ctx, "")
	return !isRefused(err)
}
