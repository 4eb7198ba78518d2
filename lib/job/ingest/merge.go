package ingest

import (
	"context"
	"errors"
	"slices"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

const (
	minMergeCount = 8
	maxMergeBytes = 64 << 20 // bounds how long a merge holds the lock
	mergeGrowth   = 3        // a row is rewritten only into a file about this many times as large
)

// mergeSmall merges runs of small segments until none is worth merging.
func mergeSmall(ctx context.Context, state statefile.Dir, dir string) error {
	var skipped []string
	var faults error
	for {
		live, err := liveSegments(dir)
		run := nextMerge(live, skipped)
		if err != nil || run == nil {
			return errors.Join(faults, err)
		}
		err = replace(ctx, state, run, func(uint64) bool { return false })
		if bad, ok := errors.AsType[unreadable](err); ok {
			skipped, faults = append(skipped, bad.path), errors.Join(faults, err)
		} else if err != nil {
			return err
		}
	}
}

// nextMerge returns the first and longest run of neighbours that is worth merging, or nil. A run
// never spans a skipped segment, which the result would supersede.
func nextMerge(live []cache.Segment, skipped []string) (run []cache.Segment) {
	for start := range live {
		var total, largest int64
		for end := start; end < len(live) && !slices.Contains(skipped, live[end].Path); end++ {
			if total, largest = total+live[end].Size, max(largest, live[end].Size); total > maxMergeBytes {
				break
			}
			if end+1-start >= minMergeCount && total >= mergeGrowth*largest {
				run = live[start : end+1]
			}
		}
		if run != nil {
			break
		}
	}
	return run
}
