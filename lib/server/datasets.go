package server

import (
	"cmp"
	"context"
	"net/http"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/store"
)

const (
	maxDefinition = 1 << 20
	maxTimeColumn = 256 // bytes of its name, which is looked for in every row
)

var errBadDefinition = refuse(http.StatusBadRequest, "bad_definition")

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
func (s *Server) dataset(ctx context.Context, org, name string) (*catalog.Dataset, error) {
	if dataset := builtIn(name); dataset != nil {
		return dataset, nil
	}
	if !store.ValidName(name) {
		return nil, store.ErrNotFound
	}
	known, _ := catalog.Lookup(name)
	timeColumn, err := s.store.TimeColumn(ctx, org, name)
	return &catalog.Dataset{Name: name, TimeColumn: cmp.Or(timeColumn, known.TimeColumn)}, err
}

// register records an open dataset. Its schema is kept for people: rows aren't checked against it,
// since an org's machines run different versions.
func (s *Server) register(w http.ResponseWriter, r *http.Request, who store.Identity) error {
	name := r.PathValue("name")
	if !store.ValidName(name) {
		return refuse(http.StatusBadRequest, "bad_dataset_name")
	}
	if builtIn(name) != nil {
		return refuse(http.StatusConflict, "built_in_dataset")
	}
	var definition struct {
		Schema     *struct{ Columns []catalog.Column }
		TimeColumn string `json:"primaryTimestampColumn"`
	}
	text, err := readObject(r, maxDefinition, &definition, errBadDefinition)
	if err != nil {
		return err
	}
	if definition.Schema == nil || len(definition.TimeColumn) > maxTimeColumn {
		return errBadDefinition
	}
	if err := s.store.Register(r.Context(), who.Org, name, definition.TimeColumn, text); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]string{"dataset": name})
	return nil
}

// DatasetName returns the name under which a dataset's rows are stored, given that name or the
// signal of a built-in dataset.
func DatasetName(nameOrSignal string) string {
	if dataset := builtIn(nameOrSignal); dataset != nil {
		return dataset.Name
	}
	return nameOrSignal
}
