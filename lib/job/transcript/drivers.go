package transcript

import (
	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/sessions"
)

// noteDriven tells policy of the sessions that were driven by a client which is not added. One who opts a client out
// has no reason to add it, and only its history may say that the opt-out covers them.
func (r *run) noteDriven(notes *sessions.Notes) {
	for _, client := range clients.All {
		driver, drives := client.Source.(agents.Driver)
		if !drives || added.Index(r.list.Clients, client.ID) >= 0 {
			continue
		}
		for _, file := range r.historiesOf(client.ID) {
			for _, session := range driver.Driven(file.Path) {
				notes.BelongsTo(session, client.ID)
			}
		}
	}
}
