package replaylog

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Exported returns, for a preview, the rows of a classification that exports have delivered. It only reads the
// cursor, which decides nothing about a replay. If that is damaged, no row is known to have left.
func Exported(snap *snapshot.Snapshot, destination enrol.Destination) func(*seam.Classification) *roaring64.Bitmap {
	cursor, _, _ := ledger.Open(snap.CursorPath(destination))
	return func(rows *seam.Classification) *roaring64.Bitmap {
		if cursor.Prepare(rows, snap.Index) != nil {
			return roaring64.New()
		}
		return cursor.Record(rows.Name).Sent.Bitmap
	}
}
