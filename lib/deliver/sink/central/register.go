package central

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// A registered schema stays within these, so that it never outgrows what a server takes. Rows are
// sent whole all the same.
const (
	mostColumns     = 500
	longestName     = 256
	mostSchemaBytes = 16 << 10 // of names
)

// register describes an open dataset once a run, and again when a batch widens it. The columns come
// from rows that are leaving, so a withheld row gives away not even a field's name.
func (c *Client) register(ctx context.Context, batch *seam.Batch) error {
	dataset := batch.Dataset()
	if !dataset.Open {
		return nil
	}
	ofBatch := sink.Columns(batch)
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.capabilities.Schemas[dataset.Name]
	columns := bounded(catalog.Union(before, ofBatch), dataset.TimeColumn)
	if c.registered[dataset.Name] && slices.Equal(before, columns) {
		return nil
	}
	r := jsonRequest(http.MethodPut, "/v1/datasets/"+url.PathEscape(dataset.Name), describe(dataset, columns))
	a, err := c.authorized(ctx, sink.Carrying(ctx, batch), r)
	switch {
	case err != nil:
		return err
	case a.status == http.StatusNotFound, a.status == http.StatusMethodNotAllowed:
		err := fmt.Errorf("%s waits until the server can register datasets", dataset.Name)
		return &sink.Failure{Kind: sink.Unregistered, Err: err}
	case a.status/100 == 4 && a.status != http.StatusTooManyRequests:
		// A server with a lower limit, or one key that it won't have, must not stop the dataset for good.
		delete(c.capabilities.Schemas, dataset.Name)
		delete(c.registered, dataset.Name)
		return &sink.Failure{Kind: sink.Forbidden, Err: a.err()}
	case a.status/100 != 2:
		return a.failure()
	}
	if c.capabilities.Schemas == nil {
		c.capabilities.Schemas = map[string][]catalog.Column{}
	}
	c.capabilities.Schemas[dataset.Name] = columns
	c.registered[dataset.Name] = true
	return nil
}

// bounded returns the first of the columns that fit the limits, and the time column wherever it stands.
func bounded(columns []catalog.Column, timeColumn string) (kept []catalog.Column) {
	bytes := 0
	for _, column := range columns {
		fits := len(kept) < mostColumns-1 && len(column.Name) <= longestName && bytes+len(column.Name) <= mostSchemaBytes
		if column.Name != "" && (fits || column.Name == timeColumn) {
			kept = append(kept, column)
			bytes += len(column.Name)
		}
	}
	return kept
}

func describe(dataset *catalog.Dataset, columns []catalog.Column) map[string]any {
	type nullable struct {
		catalog.Column
		Nullable bool `json:"nullable"`
	}
	described := []nullable{}
	for _, column := range columns {
		described = append(described, nullable{column, true})
	}
	document := map[string]any{"schema": map[string]any{"columns": described}, "sourceSignal": dataset.Signal}
	if slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Name == dataset.TimeColumn }) {
		document["primaryTimestampColumn"] = dataset.TimeColumn
	}
	return document
}
