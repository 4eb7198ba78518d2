package segment

import (
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

type counter struct {
	statefile.Version
	Next uint64 `json:"next"`
}

// reserveNumbers returns the first of count row numbers that no row has had, not even a pruned one:
// a cursor would take a new row with an old number for sent.
//
// No number is below the clock in microseconds. Rows come slower than that, so this holds even after
// an older cache and counter are restored. The counter covers a clock that was set back.
func reserveNumbers(state statefile.Dir, dir string, count uint64) (uint64, error) {
	first := uint64(max(time.Now().UnixMicro(), 1))
	path := state.HypkitPath("ingest-counter.json")
	var saved counter
	_, err := statefile.Read(path, &saved)
	if err == nil && saved.Next < cache.Unnumbered/2 {
		first = max(first, saved.Next)
	}
	live, _, err := cache.ListSegments(dir)
	if err != nil {
		return 0, err
	}
	if len(live) > 0 {
		first = max(first, live[len(live)-1].Last+1)
	}
	return first, statefile.WriteJSON(path, counter{Version: statefile.V1, Next: first + count})
}
