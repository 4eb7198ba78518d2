package server

import (
	"context"
	"encoding/json"
	"net/http"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/store"
)

const maxDefinition = 1 << 20

// builtIn returns the dataset that needs no registration and has this name or signal, if any.
func builtIn(name string) *catalog.Dataset {
	if messages, _ := catalog.Lookup(catalog.Messages); name == messages.Signal {
		return messages
	}
	if dataset, _ := catalog.Lookup(name); !dataset.Open {
		return dataset
	}
	return nil
}

// dataset returns the dataset that the last segment of an ingest URL stands for.
func (s *server) dataset(ctx context.Context, org, name string) (*catalog.Dataset, error) {
	if dataset := builtIn(name); dataset != nil {
		return dataset, nil
	}
	if !store.ValidName(name) {
		return nil, store.ErrNotFound
	}
	timeColumn, err := s.store.TimeColumn(ctx, org, name)
	return &catalog.Dataset{Name: name, TimeColumn: timeColumn}, err
}

// register records an open dataset. Its schema is kept for people: rows aren't checked against it,
// since an org's machines run different versions.
func (s *server) register(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	name := r.PathValue("name")
	if !store.ValidName(name) {
		return refuse(http.StatusBadRequest, "bad_dataset_name")
	}
	if builtIn(name) != nil {
		return refuse(http.StatusConflict, "built_in_dataset")
	}
	body, err := readDocument(r, maxDefinition)
	if err != nil {
		return err
	}
	var definition struct {
		Schema     *struct{ Columns []catalog.Column }
		TimeColumn string `json:"primaryTimestampColumn"`
	}
	text := queryable(string(body))
	if !isObject(text) || json.Unmarshal([]byte(text), &definition) != nil || definition.Schema == nil {
		return refuse(http.StatusBadRequest, "bad_definition")
	}
	if err := s.store.Register(r.Context(), who.Org, name, definition.TimeColumn, text); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]string{"dataset": name})
	return nil
}
