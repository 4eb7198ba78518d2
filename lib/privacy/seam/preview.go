package seam

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// Preview is Encode for one who only counts or prints. It gives visit one batch at a time, which is valid during
// the call, and returns how many rows can't be encoded.
func (c *Classification) Preview(ctx context.Context, rows *roaring64.Bitmap, visit func(*Batch) error) (int64, error) {
	var unencodable atomic.Int64
	var mu sync.Mutex
	err := c.Encode(ctx, rows, Output{
		Unencodable: func(uint64, error) { unencodable.Add(1) },
		Batch: func(batch *Batch) error {
			defer batch.Release()
			mu.Lock()
			defer mu.Unlock()
			return visit(batch)
		},
	})
	return unencodable.Load(), err
}
