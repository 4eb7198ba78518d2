package central

import (
	"context"
	"net/http"
	"regexp"

	"hypkit/lib/base/statefile"
)

// Receipts is how a machine notices that hyp-central was restored from a backup. The server answers
// each write with a receipt, which it stores in the same commit. The machine keeps the last, and shows
// it with each request. A server that doesn't know it has lost something. See docs/wire.md.
//
// They are kept in a file of their own, so that an export, a replay and a recall all add to them.
type Receipts struct {
	state statefile.Dir
	path  string
}

// ReceiptsOf returns the receipts of the org with this key. It reads nothing yet.
func ReceiptsOf(state statefile.Dir, key string) *Receipts {
	return &Receipts{state: state, path: state.HypkitPath("receipts", key+".json")}
}

type heldReceipts struct {
	statefile.Version
	Last string `json:"last"`
	Lost string `json:"lost,omitempty"` // one that the server didn't know, until all is sent again
}

// unknownReceipt stands for one that can't be read. No server knows it, so the machine checks its batches.
const unknownReceipt = "0"

var receiptPattern = regexp.MustCompile(`^[0-9A-Za-z._-]{1,128}$`)

// read returns none for nil, which is what a join has.
func (r *Receipts) read() heldReceipts {
	held := heldReceipts{Version: statefile.V1}
	if r == nil {
		return held
	}
	found, err := statefile.Read(r.path, &held)
	if err != nil || found && !receiptPattern.MatchString(held.Last) {
		return heldReceipts{Version: statefile.V1, Last: unknownReceipt}
	}
	return held
}

// update goes on after an interrupt, since the write that it records has happened.
func (r *Receipts) update(ctx context.Context, change func(*heldReceipts)) error {
	return r.state.WithLock(context.WithoutCancel(ctx), statefile.LogLock, func() error {
		before := r.read()
		held := before
		change(&held)
		if held == before {
			return nil
		}
		return statefile.WriteJSON(r.path, held)
	})
}

// take keeps the receipt, if any, in the answer to a request that showed one. It is on disk before the
// caller hears of the answer, so no batch counts as sent that a restore could lose unnoticed.
func (r *Receipts) take(ctx context.Context, shown string, answer http.Header) error {
	given := answer.Get("X-Hyp-Receipt")
	if r == nil || !receiptPattern.MatchString(given) {
		return nil
	}
	return r.update(ctx, func(held *heldReceipts) {
		if answer.Get("X-Hyp-Restored") != "" {
			held.Lost = max(held.Lost, shown)
		}
		// Answers can overtake each other, and receipts sort in the order of their commits.
		if held.Last == shown || given > held.Last {
			held.Last = given
		}
	})
}
