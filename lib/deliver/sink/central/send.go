package central

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/journal"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// refusals are the answers for which a row may be to blame.
var refusals = map[int]sink.FailureKind{
	http.StatusBadRequest:                 sink.BadRows,
	http.StatusRequestEntityTooLarge:      sink.BadRows,
	http.StatusUnprocessableEntity:        sink.BadRows,
	http.StatusForbidden:                  sink.Forbidden,
	http.StatusNotAcceptable:              sink.Forbidden, // as some firewalls say it
	http.StatusUnavailableForLegalReasons: sink.Forbidden,
	http.StatusInternalServerError:        sink.ServerError,
}

// Send posts a batch. Only 202 is an acknowledgement: a proxy's or a portal's 200 is not.
func (c *Client) Send(ctx context.Context, id string, batch *seam.Batch) error {
	if err := c.register(ctx, batch); err != nil {
		return err
	}
	encoding := c.encoding()
	a, err := c.post(ctx, id, batch, encoding)
	if err == nil && encoding != "" && c.dropEncoding(a.status) {
		a, err = c.post(ctx, id, batch, "")
	}
	if err != nil {
		return err
	}
	if kind, isRefusal := refusals[a.status]; isRefusal {
		return &sink.Failure{Kind: kind, Err: a.err()}
	}
	switch a.status {
	case http.StatusAccepted:
		c.takeInvitation(a.header)
		return nil
	case http.StatusNotFound:
		return &sink.Failure{Kind: sink.NoRoute, Err: a.err()}
	}
	return a.failure()
}

func (c *Client) encoding() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.capabilities.Encoding
}

// dropEncoding stops compressing if that may be why the server gave this answer, and reports whether
// it did. An invitation from an earlier run may be from a server that has since been replaced.
func (c *Client) dropEncoding(status int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	isUnsupported := status == http.StatusUnsupportedMediaType
	if !isUnsupported && (c.invited || refusals[status] != sink.BadRows) {
		return false
	}
	c.capabilities.Encoding = ""
	c.plainOnly = isUnsupported
	return true
}

func (c *Client) takeInvitation(header http.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.plainOnly {
		c.capabilities.Encoding = sink.BestEncoding(header.Values("Accept-Encoding"))
		c.invited = true
	}
}

func (c *Client) post(ctx context.Context, id string, batch *seam.Batch, encoding string) (*answer, error) {
	r := request{
		method: http.MethodPost, path: "/v1/ingest/" + url.PathEscape(batch.Dataset().Route()), body: batch.Body(),
		header: http.Header{"Content-Type": {"application/x-ndjson"}, "X-Hyp-Batch-Id": {id}},
	}
	if receipt, isResent := c.resent.Load(id); isResent {
		r.header.Set("X-Hyp-Resent", fmt.Sprint(receipt))
	}
	if encoding != "" {
		r.header.Set("Content-Encoding", encoding)
		r.header.Set("X-Hyp-Uncompressed-Length", strconv.Itoa(len(r.body)))
		packed, release, err := sink.Compress(encoding, r.body)
		if err != nil {
			return nil, err
		}
		defer release()
		r.body = packed
	}
	return c.authorized(ctx, sink.Carrying(ctx, batch), r)
}

// PreviewReplay counts a batch. The server deduplicates only the rows of ai_gateway_messages.
func (c *Client) PreviewReplay(batch *seam.Batch) (journal.Totals, error) {
	if name := batch.Dataset().Name; name != catalog.Messages {
		return journal.Totals{}, fmt.Errorf("%s can't be replayed: the server would store its rows twice", name)
	}
	return batch.Totals(), nil
}

// Replay sends a batch that PreviewReplay accepts.
func (c *Client) Replay(ctx context.Context, id string, batch *seam.Batch) error {
	if _, err := c.PreviewReplay(batch); err != nil {
		return err
	}
	return c.Send(ctx, id, batch)
}
