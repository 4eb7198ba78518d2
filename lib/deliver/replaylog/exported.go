package replaylog

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

// Exported returns, for a preview, the rows of a partition that exports have delivered. It only reads the
// cursor, which decides nothing about a replay. If that is damaged, no row is known to have left.
func Exported(snap *snapshot.Snapshot, destination enrol.Destination) func(partition string) *roaring64.Bitmap {
	cursor, _, _ := ledger.Open(snap.CursorPath(destination))
	return func(partition string) *roaring64.Bitmap {
		if cursor.Renumber(partition, snap.Index) != nil {
			return roaring64.New()
		}
		return cursor.Record(partition).Sent.Bitmap
	}
}
