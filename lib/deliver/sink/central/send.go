package central

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/journal"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// Send posts a batch. Only 202 is an acknowledgement: a proxy's or a portal's 200 is not.
func (c *Client) Send(ctx context.Context, id string, batch *seam.Batch) error {
	if err := c.register(ctx, batch); err != nil {
		return err
	}
	c.mu.Lock()
	encoding, confirmed := c.memory.Encoding, c.confirmed
	c.mu.Unlock()
	a, err := c.post(ctx, id, batch, encoding)
	// An invitation from an earlier run may be from a server that has since been replaced.
	if err == nil && encoding != "" && (a.status == http.StatusUnsupportedMediaType || !confirmed && blamesBatch(a.status)) {
		c.mu.Lock()
		c.memory.Encoding, c.plainOnly = "", a.status == http.StatusUnsupportedMediaType
		c.mu.Unlock()
		a, err = c.post(ctx, id, batch, "")
	}
	switch {
	case err != nil:
		return err
	case blamesBatch(a.status):
		return &sink.Failure{Blame: sink.Refused, Err: a.err()}
	case a.status == http.StatusForbidden, a.status == http.StatusNotFound:
		return &sink.Failure{Blame: sink.Barred, Err: a.err()}
	case a.status != http.StatusAccepted:
		return a.failure()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.plainOnly {
		c.memory.Encoding, c.confirmed = sink.BestEncoding(a.header.Values("Accept-Encoding")), true
	}
	return nil
}

func blamesBatch(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

func (c *Client) post(ctx context.Context, id string, batch *seam.Batch, encoding string) (*answer, error) {
	r := request{
		method: http.MethodPost, path: "/v1/ingest/" + url.PathEscape(batch.Dataset().Route()), body: batch.Body(),
		header: http.Header{"Content-Type": {"application/x-ndjson"}, "X-Hyp-Batch-Id": {id}},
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

// register describes an open dataset once a run, and again when a batch widens it. The columns come
// from rows that are leaving, so a withheld row gives away not even a field's name.
func (c *Client) register(ctx context.Context, batch *seam.Batch) error {
	dataset := batch.Dataset()
	if !dataset.Open {
		return nil
	}
	columns := sink.Columns(batch)
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.memory.Schemas[dataset.Name]
	if columns = catalog.Union(before, columns); c.registered[dataset.Name] && slices.Equal(before, columns) {
		return nil
	}
	r := request{http.MethodPut, "/v1/datasets/" + url.PathEscape(dataset.Name), jsonHeader(), describe(dataset, columns)}
	a, err := c.authorized(ctx, sink.Carrying(ctx, batch), r)
	switch {
	case err != nil:
		return err
	case a.status == http.StatusNotFound, a.status == http.StatusMethodNotAllowed:
		return &sink.Failure{Blame: sink.Unregistered, Err: fmt.Errorf("%s waits until the server can register datasets", dataset.Name)}
	case a.status/100 == 4 && a.status != http.StatusTooManyRequests:
		return &sink.Failure{Blame: sink.Barred, Err: a.err()}
	case a.status/100 != 2:
		return a.failure()
	}
	if c.memory.Schemas == nil {
		c.memory.Schemas = map[string][]catalog.Column{}
	}
	c.memory.Schemas[dataset.Name], c.registered[dataset.Name] = columns, true
	return nil
}

func describe(dataset *catalog.Dataset, columns []catalog.Column) []byte {
	type column struct {
		catalog.Column
		Nullable bool `json:"nullable"`
	}
	described := []column{}
	for _, c := range columns {
		described = append(described, column{c, true})
	}
	document := map[string]any{"schema": map[string]any{"columns": described}, "sourceSignal": dataset.Signal}
	if slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Name == dataset.TimeColumn }) {
		document["primaryTimestampColumn"] = dataset.TimeColumn
	}
	body, _ := json.Marshal(document)
	return body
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
