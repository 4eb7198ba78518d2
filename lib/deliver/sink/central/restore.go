package central

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
)

// Restore is a loss at the server that this machine has yet to make good:
//
//	if restore := client.Restore(); restore != nil { // after FetchConfig
//		// Purge each recalled session again.
//		missing, err := restore.Missing(ctx, idsOfRecentBatches)
//		// Send each of those again with this client, under its old id.
//		err = restore.Finish(ctx)
//	}
//
// Every later run finds it again until it is finished, and each step is safe to repeat.
type Restore struct {
	client  *Client
	receipt string // that the server lost
}

// Restore returns nil unless an answer, in this run or an earlier one, has shown a loss. It makes no
// request, and HypAware's server never shows one.
func (c *Client) Restore() *Restore {
	lost := c.receipts.read().Lost
	if lost == "" {
		return nil
	}
	return &Restore{client: c, receipt: lost}
}

// Missing returns those of the batch ids that the server has from none of the org's gateways, in their order.
func (r *Restore) Missing(ctx context.Context, ids []string) (missing []string, err error) {
	const mostAtOnce = 10_000
	for asked := range slices.Chunk(ids, mostAtOnce) {
		lacks, err := r.client.lacks(ctx, asked)
		if err != nil {
			return nil, err
		}
		for _, id := range asked {
			if lacks[id] {
				missing = append(missing, id)
				r.client.resent.Store(id, r.receipt)
			}
		}
	}
	return missing, nil
}

func (c *Client) lacks(ctx context.Context, ids []string) (map[string]bool, error) {
	a, err := c.authorized(ctx, ctx, jsonRequest(http.MethodPost, "/v1/batches/missing", map[string]any{"batch_ids": ids}))
	if err != nil {
		return nil, err
	}
	if a.status != http.StatusOK {
		return nil, a.failure()
	}
	var answer struct {
		Missing []string `json:"missing"`
	}
	if err := json.Unmarshal(a.body, &answer); err != nil || answer.Missing == nil {
		return nil, errors.New("the answer to POST /v1/batches/missing lists no batches")
	}
	lacks := map[string]bool{}
	for _, id := range answer.Missing {
		lacks[id] = true
	}
	return lacks, nil
}

// Finish records that the loss is made good. One that was noticed meanwhile stays.
func (r *Restore) Finish(ctx context.Context) error {
	return r.client.receipts.update(ctx, func(held *heldReceipts) {
		if held.Lost == r.receipt {
			held.Lost = ""
		}
	})
}
