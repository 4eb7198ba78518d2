package server

import (
	"net/http"
	"regexp"
	"strings"

	"hypkit/lib/server/store"
)

var batchID = regexp.MustCompile(`^[0-9a-f]{32}$`)

var errBadBatchID = refuse(http.StatusBadRequest, "bad_batch_id")

// ingest answers 202 once the batch is committed. The whole body is read and checked first, so a
// slow link never holds a transaction open.
func (s *Server) ingest(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	dataset, err := s.dataset(r.Context(), who.Org, r.PathValue("name"))
	if err != nil {
		return ifAbsent(err, http.StatusNotFound, "unknown_dataset")
	}
	batch := store.Batch{From: who, ID: strings.ToLower(r.Header.Get("X-Hyp-Batch-Id")), Dataset: dataset.Name}
	if !batchID.MatchString(batch.ID) {
		return errBadBatchID
	}
	batch.LostWith = store.ParseReceipt(r.Header.Get("X-Hyp-Resent"))
	room := s.backlog.begin(who)
	defer room.end()
	body, err := readBatch(r, room)
	if err != nil {
		return err
	}
	if err := room.grow(r.Context(), parsingCost(body)); err != nil {
		return err
	}
	if err := room.startStoring(); err != nil {
		return err
	}
	batch.Rows, err = parseRows(body, dataset)
	if err != nil {
		return err
	}
	stored, receipt, err := s.store.Add(r.Context(), &batch)
	if err != nil {
		return err
	}
	s.metrics.countRows(stored, len(batch.Rows)-stored)
	w.Header().Set(receiptHeader, receipt.String())
	w.WriteHeader(http.StatusAccepted)
	return nil
}
