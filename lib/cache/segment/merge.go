package segment

import (
	"context"
	"errors"
	"slices"

	"hypkit/lib/cache"
)

const (
	minMergeCount = 8
	maxMergeBytes = 64 << 20 // bounds how long a merge holds the lock
	mergeGrowth   = 3        // a row is rewritten only into a file about this many times as large
)

// mergeSmall merges runs of small segments until none is worth merging.
func mergeSmall(ctx context.Context, space workspace, dir string) error {
	var skipped []string
	var faults error
	for {
		live, err := liveSegments(dir)
		if err != nil {
			return errors.Join(faults, err)
		}
		run := nextMerge(live, skipped)
		if run == nil {
			return faults
		}
		err = replace(ctx, space, run, func(uint64) bool { return false })
		if bad, ok := errors.AsType[unreadableError](err); ok {
			skipped = append(skipped, bad.path)
			faults = errors.Join(faults, err)
		} else if err != nil {
			return err
		}
	}
}

// nextMerge returns the first and longest run of neighbours that is worth merging, or nil. A run
// never spans a skipped segment, which the result would supersede.
func nextMerge(live []cache.Segment, skipped []string) []cache.Segment {
	for start := range live {
		var run []cache.Segment
		var total, largest int64
		for end := start; end < len(live); end++ {
			total += live[end].Size
			largest = max(largest, live[end].Size)
			if total > maxMergeBytes || slices.Contains(skipped, live[end].Path) {
				break
			}
			if end+1-start >= minMergeCount && total >= mergeGrowth*largest {
				run = live[start : end+1]
			}
		}
		if run != nil {
			return run
		}
	}
	return nil
}
