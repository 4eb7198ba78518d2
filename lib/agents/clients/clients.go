// Package clients is the table of the clients that hyp-import reads.
package clients

import (
	"slices"

	"hypkit/lib/agents"
	"hypkit/lib/agents/claude"
	"hypkit/lib/agents/codex"
	"hypkit/lib/agents/copilot"
	"hypkit/lib/agents/cursor"
	"hypkit/lib/agents/gemini"
	"hypkit/lib/agents/hermes"
	"hypkit/lib/agents/openclaw"
	"hypkit/lib/agents/opencode"
	"hypkit/lib/agents/pi"
)

// All holds the clients, in the order in which they are shown.
var All = []agents.Client{
	claude.Code,
	claude.Desktop,
	codex.Client,
	gemini.Client,
	copilot.Client,
	opencode.Client,
	pi.Client,
	openclaw.Client,
	hermes.Client,
	cursor.Client,
}

// IDs returns the ids of All.
func IDs() []string {
	var ids []string
	for _, client := range All {
		ids = append(ids, client.ID)
	}
	return ids
}

// Lookup returns the client with an id.
func Lookup(id string) (client agents.Client, known bool) {
	i := slices.IndexFunc(All, func(c agents.Client) bool { return c.ID == id })
	if i < 0 {
		return agents.Client{}, false
	}
	return All[i], true
}

// Found reports whether hyp-import reads the client, and it has a history in its usual place.
func Found(id string) bool {
	client, known := Lookup(id)
	if !known {
		return false
	}
	roots, _ := client.Home.Roots()
	return client.FoundIn(roots)
}
