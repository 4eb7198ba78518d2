package seam

import (
	"context"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/encode"
)

// A batch closes at either limit.
const (
	batchRows  = 5000
	batchBytes = 4 << 20
)

// Batches encodes those of the given rows that may leave, and calls emit with each batch, from
// several goroutines. emit releases the batch when it is done with it.
func (s *Survey) Batches(ctx context.Context, rows *roaring64.Bitmap, emit func(*Batch) error) error {
	return s.encode(ctx, rows, false, emit)
}

// Rebatch is Batches for the rows of one earlier batch, which stay together whatever their size.
func (s *Survey) Rebatch(ctx context.Context, rows *roaring64.Bitmap, emit func(*Batch) error) error {
	return s.encode(ctx, rows, true, emit)
}

func (s *Survey) encode(ctx context.Context, wanted *roaring64.Bitmap, together bool, emit func(*Batch) error) error {
	if s.view.Damage != nil || !s.query.Sending {
		return errors.Join(errors.New("this survey can't make batches"), s.view.Damage)
	}
	redactor, err := s.view.redactor()
	if err != nil {
		return err
	}
	files, size := s.filesWith(wanted)
	workers := cache.Workers()
	if together || size < 256<<10 { // one batch is better than two
		workers = 1
	}
	return s.table.Scan(ctx, cache.Pieces(files), workers, func(rows iter.Seq[*cache.Row]) error {
		// Each row is judged again as it is encoded, so no mistake in wanted can leak one.
		judge := judge{view: s.view, partition: s.Partition, audience: s.query.Audience}
		encoder := encode.NewEncoder(redactor)
		var group *cache.Group
		var batch *Batch
		for row := range rows {
			if !wanted.Contains(row.Key) {
				continue
			}
			class := judge.classOf(row)
			if !s.query.Audience.Admits(class.Verdict) {
				continue
			}
			if row.Group != group {
				group = row.Group
				encoder.Start(group.Sources)
			}
			if batch == nil {
				batch = s.newBatch()
			}
			batch.add(encoder, row, class.Source, s.isSensitive(row))
			if !together && (batch.Len() >= batchRows || len(batch.body) >= batchBytes) {
				if err := emit(batch); err != nil {
					return err
				}
				batch = nil
			}
		}
		if batch == nil {
			return nil
		}
		return emit(batch)
	})
}

func (s *Survey) isSensitive(row *cache.Row) bool {
	if s.sensitive.Contains(row.Key) {
		return true
	}
	if len(s.view.sensitive) == 0 {
		return false
	}
	own, answered := row.Calls()
	return s.view.sensitive[own] || s.view.sensitive[answered]
}
