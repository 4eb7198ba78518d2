package server

import (
	"net/http"
	"slices"

	"hypkit/lib/server/store"
)

// This file is the server's half of mending a restore. docs/wire.md has the protocol.

const (
	receiptHeader = "X-Hyp-Receipt"
	maxBatchIDs   = 10_000
)

// checkReceipt tells a machine if the database lacks the receipt that it shows.
func (s *Server) checkReceipt(w http.ResponseWriter, r *http.Request) error {
	shown := r.Header.Get(receiptHeader)
	if shown == "" {
		return nil
	}
	has, err := s.store.HasReceipt(r.Context(), store.ParseReceipt(shown))
	if err == nil && !has {
		w.Header().Set("X-Hyp-Restored", "true")
	}
	return err
}

// renewReceipt gives a receipt to a machine that has no good one. So an idle tick writes none.
func (s *Server) renewReceipt(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	renew := s.store.NewReceipt
	switch {
	case r.Header.Get(receiptHeader) == "": // HypAware's client never shows one
		renew = s.store.LastReceipt
	case w.Header().Get("X-Hyp-Restored") == "":
		return nil
	}
	receipt, err := renew(r.Context(), who.ID)
	if err == nil {
		w.Header().Set(receiptHeader, receipt.String())
	}
	return err
}

// missingBatches answers with those of the batch ids that the org doesn't have.
func (s *Server) missingBatches(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	var request struct {
		IDs []string `json:"batch_ids"`
	}
	if _, err := readObject(r, maxBatchIDs*64, &request, errBadRequest); err != nil {
		return err
	}
	if len(request.IDs) > maxBatchIDs {
		return errTooLarge
	}
	if slices.ContainsFunc(request.IDs, func(id string) bool { return !batchID.MatchString(id) }) {
		return errBadBatchID
	}
	missing, err := s.store.MissingBatches(r.Context(), who.Org, request.IDs)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string][]string{"missing": missing})
	return nil
}
