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

// dropDuplicates removes the rows whose part_id came earlier in the draft or is in the cache.
func (d *Draft) dropDuplicates(ctx context.Context, options CommitOptions) (Result, error) {
	if d.dataset.Name != catalog.Messages || d.rows == 0 {
		return Result{Rows: d.rows}, nil
	}
	cached := &cachedKeys{space: d.space}
	defer cached.close()
	if err := cached.open(ctx); err != nil {
		return Result{}, err
	}
	if options.DropPruned {
		cached.addPruned()
	}
	duplicates, err := d.findDuplicates(cached)
	if err != nil {
		return Result{}, err
	}
	count := int64(duplicates.GetCardinality())
	result := Result{Rows: d.rows - count, Duplicates: count, Warnings: cached.warnings}
	if count == 0 {
		return result, nil
	}
	staged := cache.Segment{Path: d.file.Name(), Last: uint64(d.rows) - 1}
	if options.OnDuplicate != nil {
		if err := d.report(ctx, staged, duplicates, options.OnDuplicate); err != nil {
			return Result{}, err
		}
	}
	d.rows = result.Rows
	if d.rows == 0 || d.space.dryRun {
		return result, nil
	}
	return result, d.rewriteWithout(ctx, staged, duplicates)
}

// findDuplicates returns the positions of the rows to drop, and indexes the others.
func (d *Draft) findDuplicates(cached *cachedKeys) (*roaring64.Bitmap, error) {
	var err error
	d.index, err = newIndexWriter(d.space)
	if err != nil {
		return nil, err
	}
	duplicates := roaring64.New()
	var previous xxh3.Uint128
	err = d.keys.drain(func(e entry) error {
		found, err := cached.has(e.key)
		if found || e.key == previous {
			duplicates.Add(e.position)
		} else {
			d.index.add(e.key)
		}
		previous = e.key
		return err
	})
	if err != nil {
		return nil, err
	}
	return duplicates, d.index.finish()
}

func (d *Draft) report(ctx context.Context, staged cache.Segment, rows *roaring64.Bitmap, tell func(Duplicate)) error {
	var segments reader
	names := []string{"client_name", "session_id", "message_id", partIDColumn}
	return segments.scanFile(ctx, d.file.File, staged, names, func(position uint64, values [][]byte) error {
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

func (d *Draft) rewriteWithout(ctx context.Context, staged cache.Segment, rows *roaring64.Bitmap) error {
	unique, err := d.space.newFile()
	if err != nil {
		return err
	}
	old := d.file
	defer old.close()
	d.file = unique
	rest := copier{to: unique, drop: rows.Contains}
	return rest.copy(ctx, []cache.Segment{staged})
}

// keepIndex saves the index of the segment just published, so that the next commit need not read it.
func (d *Draft) keepIndex(path string) {
	info, err := d.file.Stat()
	if err == nil && d.index != nil {
		d.index.keep(indexPath(d.space.state, segmentIdentity(path, info.Size())))
	}
}
