package policy

import (
	"errors"
	"fmt"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
)

func storePath(state statefile.Dir, name string) string { return state.Path("usage-policy", name) }

// ClientsPath returns the path of the client store.
func ClientsPath(state statefile.Dir) string { return storePath(state, "client-sync.json") }

// ClientStore is the file that lists local-only clients.
type ClientStore struct {
	statefile.Version
	Entries []clientEntry `json:"entries"`
}

type clientEntry struct {
	Source string `json:"source"`
	Class  Class  `json:"class"`
}

// NewClientStore returns a store of the given clients.
func NewClientStore(clients []string) *ClientStore {
	store := &ClientStore{Version: statefile.V1, Entries: []clientEntry{}}
	for _, client := range sorted.Union(clients) {
		store.Entries = append(store.Entries, clientEntry{client, LocalOnly})
	}
	return store
}

// ObeyedKeys makes this a file that people edit.
func (*ClientStore) ObeyedKeys() statefile.Keys {
	return statefile.Keys{"version": nil, "entries": {"source": nil, "class": nil}}
}

// Validate refuses any other version or class.
func (s *ClientStore) Validate() error {
	if s.Entries == nil {
		return errors.New(`it has no "entries" list`)
	}
	for i, entry := range s.Entries {
		if catalog.ClientID(entry.Source) == "" || entry.Class != LocalOnly {
			return fmt.Errorf(`entry %d needs a "source" and the class "local-only"`, i+1)
		}
	}
	return s.Version.Validate()
}

// Clients returns the store's client ids, sorted.
func (s *ClientStore) Clients() (clients []string) {
	for _, entry := range s.Entries {
		clients = append(clients, catalog.ClientID(entry.Source))
	}
	return sorted.Union(clients)
}

// MeantClient returns the known client of which an unknown id is a near miss, or "". known is sorted.
func MeantClient(id string, known []string) string {
	if sorted.Has(known, id) {
		return ""
	}
	for _, client := range known {
		if catalog.IsNearMiss(id, client) {
			return client
		}
	}
	return ""
}
