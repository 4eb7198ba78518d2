package added_test

import (
	"slices"
	"testing"

	"hypkit/lib/privacy/added"
	"hypkit/test/fixture"
)

func TestAClientThatAnEarlierReleaseAddedIsBehind(t *testing.T) {
	m := fixture.New(t)
	if clients, err := added.Load(m.State); len(clients) > 0 || err != nil {
		t.Errorf("a new machine has %v, %v", clients, err)
	}
	m.Write("hypaware/hypkit/import/clients.json",
		`{"version":1,"clients":[{"id":"claude","roots":["/t"],"added_at":"2026-11-02T09:00:00Z"}]}`)
	if got := m.Snapshot().Clients.Behind; !slices.Equal(got, []string{"claude", "claude-desktop", "opencode"}) {
		t.Errorf("behind: %v", got)
	}
}
