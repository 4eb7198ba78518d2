package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"hypkit/lib/server/row"
	"hypkit/lib/server/store"
)

const maxRecallBody = 64 << 10 // a machine's session id is up to 4 KiB, before it is escaped

// recall deletes the rows of one session that this gateway sent, and refuses its later ones.
func (s *Server) recall(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	var request struct {
		Session string `json:"session_id"`
	}
	if _, err := readObject(r, maxRecallBody, &request, errBadRequest); err != nil {
		return err
	}
	if request.Session == "" {
		return errBadRequest
	}
	if err := s.checkRecallAllowed(r.Context(), who.Org); err != nil {
		return err
	}
	recalled, err := s.store.Recall(r.Context(), who, row.SessionKey(request.Session))
	if errors.Is(err, store.ErrStillRead) { // which the owner can do nothing about, and finishDeletions waits out
		s.options.Log.Warn("a recall is unfinished", "error", err)
	} else if err != nil {
		return err
	}
	s.options.Log.Info("recalled a session", "org", who.Org, "gateway", who.ID, "rows", recalled.Deleted)
	receipt, err := s.store.NewReceipt(r.Context(), who.ID)
	if err != nil {
		return err
	}
	w.Header().Set(receiptHeader, receipt.String())
	writeJSON(w, http.StatusOK, recalled)
	return nil
}

// checkRecallAllowed takes an unreadable owner_recall for a refusal, since a deletion can't be undone.
func (s *Server) checkRecallAllowed(ctx context.Context, org string) error {
	document, err := s.store.Config(ctx, org)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	layer := struct {
		OwnerRecall bool `json:"owner_recall"`
	}{OwnerRecall: true}
	err = json.Unmarshal([]byte(document), &layer)
	if err != nil || !layer.OwnerRecall {
		return refuse(http.StatusForbidden, "recall_disabled")
	}
	return nil
}
