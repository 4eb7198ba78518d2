package segment

import (
	"os"

	"hypkit/lib/base/statefile"
)

// PrunedSize returns a number that grows whenever a prune removes messages.
func PrunedSize(state statefile.Dir) int64 {
	info, err := os.Stat(prunedPath(state))
	if err != nil {
		return 0
	}
	return info.Size()
}
