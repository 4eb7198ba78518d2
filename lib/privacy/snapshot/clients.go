package snapshot

import (
	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
)

// The states of a client, a session or a directory, as commands spell them.
const (
	Syncs      = "sync"
	LocalOnly  = "local-only"
	OrgManaged = "org-managed"
)

// Clients is what is known of a machine's clients. Its lists are sorted.
type Clients struct {
	Managed  []string // that the org's config names
	Stored   []string // that have an entry in the client store
	Imported []string // that hyp-import reads
	Present  []string // configured, imported, stored, or ever cached
}

// Clients returns the machine's clients.
func (s *Snapshot) Clients() Clients {
	stored := s.history.Last.Stored
	present := sorted.Union(s.configuredClients(), s.index.Clients(), stored)
	return Clients{s.machine.Managed(), stored, s.imported, present}
}

func (s *Snapshot) configuredClients() []string {
	return sorted.Union(s.machine.Captured, s.machine.Managed(), s.imported)
}

// State returns a client's state, and whether it has an entry that the org has made inert.
func (c Clients) State(id string) (state string, inert bool) {
	isStored := sorted.Has(c.Stored, id)
	switch {
	case sorted.Has(c.Managed, id):
		return OrgManaged, isStored
	case isStored:
		return LocalOnly, false
	}
	return Syncs, false
}

// Resolve returns the id that a user's word stands for. An unknown one is refused, since opting it
// out would protect nothing.
func (c Clients) Resolve(word string) (string, error) {
	const hint = "`hyp-policy client` lists the clients."
	id := catalog.ClientID(word)
	if id == "" {
		return "", fault.WithHint(fault.New(fault.Usage, "the client is empty"), hint)
	}
	known := sorted.Union(catalog.Sources, c.Present)
	if sorted.Has(known, id) {
		return id, nil
	}
	err := fault.New(fault.UnknownID, "unknown client %.64q; did you mean %.64q?", word, catalog.Nearest(id, known))
	return "", fault.WithHint(err, hint)
}
