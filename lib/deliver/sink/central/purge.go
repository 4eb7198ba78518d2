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

// Purge asks the server to delete the rows of a session that this gateway sent, and returns how many it did.
func (c *Client) Purge(ctx context.Context, session string) (deleted int64, err error) {
	r := jsonRequest(http.MethodPost, "/v1/sessions/purge", map[string]string{"session_id": session})
	a, err := c.authorized(ctx, ctx, r)
	if isRefused(err) && c.isCredentialGood(ctx) {
		return 0, ErrNoRecall
	}
	if err != nil {
		return 0, err
	}
	count := gjson.GetBytes(a.body, "deleted")
	switch {
	case a.status == http.StatusForbidden, a.status == http.StatusNotFound, a.status == http.StatusMethodNotAllowed:
		return 0, ErrNoRecall
	case a.status != http.StatusOK:
		return 0, a.err()
	case count.Type != gjson.Number:
		return 0, errors.New("the answer to POST /v1/sessions/purge doesn't say what was deleted")
	}
	return count.Int(), nil
}

func (c *Client) isCredentialGood(ctx context.Context) bool {
	_, err := c.FetchConfig(ctx, "")
	return !isRefused(err)
}
