package snapshot

import (
	"fmt"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/policy"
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
	Behind   []string // those whose rows come from transcripts that were last read under older rules
	Present  []string // configured, imported, stored, or ever cached
}

func clientsOf(past remembered, now cutoff.Seen, imported []added.Client) Clients {
	clients := Clients{Managed: past.machine.Managed(), Stored: now.Stored, Imported: idsOf(imported)}
	clients.Present = sorted.Union(past.presentClients(imported), now.Stored)
	for _, client := range imported {
		clients.Behind = sorted.Union(clients.Behind, client.SourcesBehind())
	}
	return clients
}

func idsOf(imported []added.Client) (ids []string) {
	for _, client := range imported {
		ids = append(ids, client.ID)
	}
	return sorted.Union(ids)
}

// presentClients returns those that are configured, or of which a row has been cached.
func (r remembered) presentClients(imported []added.Client) []string {
	return sorted.Union(r.machine.Captured, r.machine.Managed(), idsOf(imported), r.index.Clients())
}

// settle returns the policy with its list of local-only clients. The imported ones matter only to the
// upgrade rule, so damage to their list stops nothing else.
func (o ownersFiles) settle(state statefile.Dir, past remembered, imported []added.Client, importsErr error) (
	now cutoff.Seen, notices []policy.Notice, err error,
) {
	now = o.Seen
	if o.lacksStore {
		now.Stored = sorted.Union(now.Stored, unmanagedClients(past, imported))
		notices = []policy.Notice{{Text: describeUpgradeRule(now.Stored)}}
		err = importsErr
	} else {
		err = checkClientIDs(state, now.Stored, past.index.Clients())
	}
	now.Clients = sorted.Without(now.Stored, past.machine.Managed())
	return now, notices, err
}

// unmanagedClients is the upgrade rule. It keeps local what stayed local before HypAware had a client
// store: all that the org doesn't manage.
func unmanagedClients(past remembered, imported []added.Client) []string {
	present := past.presentClients(imported)
	for _, unreadable := range past.index.Unreadable() { // it might hold any
		present = sorted.Union(present, catalog.Sources)
		if source := unreadable.Partition.NamedSource(); source != "" {
			present = append(present, source)
		}
	}
	return sorted.Without(present, past.machine.Managed())
}

// checkClientIDs refuses an entry of the client store that would protect nothing for want of a letter.
func checkClientIDs(state statefile.Dir, stored, cached []string) error {
	known := sorted.Union(catalog.Sources, cached)
	for _, id := range stored {
		if meant := policy.MeantClient(id, known); meant != "" {
			cause := fmt.Errorf("no client is called %q, so its entry would have no effect; did you mean %q?", id, meant)
			return &statefile.Damaged{Path: policy.ClientsPath(state), Cause: cause}
		}
	}
	return nil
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
