package ingest

import (
	"encoding/json"
	"os"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

type counter struct {
	Version int    `json:"version"`
	Next    uint64 `json:"next"`
}

// reserveNumbers returns the first of count row numbers that no row has had, not even a pruned one:
// a cursor would take a new row with an old number for sent.
func reserveNumbers(state statefile.Dir, dir string, count uint64) (first uint64, err error) {
	path := state.HypkitPath("ingest-counter.json")
	var saved counter
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Version != 1 || saved.Next == 0 || saved.Next >= cache.Unnumbered/2 {
		// Counting began at an earlier time, and rows come slower than one a microsecond.
		saved.Next = uint64(max(time.Now().UnixMicro(), 1))
	}
	live, _, err := cache.ListSegments(dir)
	if err != nil {
		return 0, err
	}
	if first = saved.Next; len(live) > 0 {
		first = max(first, live[len(live)-1].Last+1)
	}
	return first, statefile.WriteJSON(path, counter{Version: 1, Next: first + count})
}
