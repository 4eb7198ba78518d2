package journal_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
)

func TestPolicyChangesOutlastAnyNumberOfExports(t *testing.T) {
	state := statefile.Dir(t.TempDir())
	exports := slices.Repeat([]journal.Entry{{Kind: journal.Export, Destination: "central"}}, 10_000)
	var want []string
	for round := range 5 {
		want = append(want, fmt.Sprint("change ", round))
		err := errors.Join(
			journal.Append(t.Context(), state, journal.Changes(want[round])...), journal.Append(t.Context(), state, exports...))
		if err != nil {
			t.Fatal(err)
		}
	}
	entries, _, err := journal.Read(state)
	var got []string
	for _, entry := range entries {
		if entry.Kind == journal.Policy {
			got = append(got, entry.Change)
		}
	}
	if !slices.Equal(got, want) || len(entries) > 3*len(exports) || err != nil {
		t.Errorf("got %q among %d entries, %v", got, len(entries), err)
	}
}
