package segment

import (
	"bytes"
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
)

// Duplicate is a row that was dropped. Its fields are valid during the call that receives it.
type Duplicate struct {
	Client    []byte
	Session   []byte
	MessageID []byte // its message_id, else its part_id up to the #
}

// dropDuplicates removes the rows whose part_id came earlier in the batch or is in the cache.
func (b *Batch) dropDuplicates(ctx context.Context, options CommitOptions) (Result, error) {
	if b.dataset.Name != catalog.Messages || b.rows == 0 {
		return Result{Rows: b.rows}, nil
	}
	cached := &cachedKeys{space: b.space}
	defer cached.close()
	if err := cached.open(ctx); err != nil {
		return Result{}, err
	}
	if options.DropPruned {
		cached.addPruned()
	}
	duplicates, err := b.findDuplicates(cached)
	if err != nil {
		return Result{}, err
	}
	count := int64(duplicates.GetCardinality())
	result := Result{Rows: b.rows - count, Duplicates: count, Warnings: cached.warnings}
	if count == 0 {
		return result, nil
	}
	staged := cache.Segment{Path: b.file.Name(), Last: uint64(b.rows) - 1}
	if options.OnDuplicate != nil {
		if err := b.report(ctx, staged, duplicates, options.OnDuplicate); err != nil {
			return Result{}, err
		}
	}
	b.rows = result.Rows
	if b.rows == 0 || b.space.dryRun {
		return result, nil
	}
	return result, b.rewriteWithout(ctx, staged, duplicates)
}

// findDuplicates returns the positions of the rows to drop, and indexes the others.
func (b *Batch) findDuplicates(cached *cachedKeys) (*roaring64.Bitmap, error) {
	var err error
	b.index, err = newIndexWriter(b.space)
	if err != nil {
		return nil, err
	}
	duplicates := roaring64.New()
	var previous xxh3.Uint128
	err = b.keys.drain(func(e entry) error {
		found, err := cached.has(e.key)
		if found || e.key == previous {
			duplicates.Add(e.position)
		} else {
			b.index.add(e.key)
		}
		previous = e.key
		return err
	})
	if err != nil {
		return nil, err
	}
	return duplicates, b.index.finish()
}

func (b *Batch) report(ctx context.Context, staged cache.Segment, rows *roaring64.Bitmap, tell func(Duplicate)) error {
	var segments reader
	names := []string{"client_name", "session_id", "message_id", partIDColumn}
	return segments.scanFile(ctx, b.file.File, staged, names, func(position uint64, values [][]byte) error {
		if !rows.Contains(position) {
			return nil
		}
		duplicate := Duplicate{Client: values[0], Session: values[1], MessageID: values[2]}
		if len(duplicate.MessageID) == 0 {
			duplicate.MessageID, _, _ = bytes.Cut(values[3], []byte("#"))
		}
		tell(duplicate)
		return nil
	})
}

func (b *Batch) rewriteWithout(ctx context.Context, staged cache.Segment, rows *roaring64.Bitmap) error {
	unique, err := b.space.newFile()
	if err != nil {
		return err
	}
	old := b.file
	defer old.close()
	b.file = unique
	rest := copier{to: unique, drop: rows.Contains}
	return rest.copy(ctx, []cache.Segment{staged})
}

// keepIndex saves the index of the segment just published, so that the next commit need not read it.
func (b *Batch) keepIndex(path string) {
	info, err := b.file.Stat()
	if err == nil && b.index != nil {
		b.index.keep(indexPath(b.space.state, segmentIdentity(path, info.Size())))
	}
}
