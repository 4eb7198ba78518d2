package server

import (
	"net/http"
	"regexp"
	"strings"

	"hypkit/lib/server/store"
)

var batchID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// ingest answers 202 once the batch is committed. The whole body is read and checked first, so a
// slow link never holds a transaction open.
func (s *server) ingest(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	dataset, err := s.dataset(r.Context(), who.Org, r.PathValue("name"))
	if err != nil {
		return ifAbsent(err, http.StatusNotFound, "unknown_dataset")
	}
	batch := store.Batch{From: who, ID: strings.ToLower(r.Header.Get("X-Hyp-Batch-Id")), Dataset: dataset.Name}
	if !batchID.MatchString(batch.ID) {
		return refuse(http.StatusBadRequest, "bad_batch_id")
	}
	room := lease{server: s}
	defer room.release()
	body, err := readBatch(r, &room)
	if err != nil {
		return err
	}
	if batch.Rows, err = parseRows(body, dataset); err != nil {
		return err
	}
	if _, err := s.store.Add(r.Context(), &batch); err != nil {
		return err
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}
