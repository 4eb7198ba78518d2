package ingest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

// dropDuplicates removes the rows whose part_id came earlier in the batch or is in the cache.
func (b *batch) dropDuplicates(ctx context.Context, state statefile.Dir) (notes []string, err error) {
	cached := &cachedKeys{state: state, dir: state.HypkitPath("part-ids"), used: map[string]bool{}}
	defer cached.close()
	if err := cached.open(ctx); err != nil {
		return nil, err
	}
	duplicates := roaring64.New()
	var previous []byte
	err = b.keys.drain(func(e *entry) (err error) {
		found := bytes.Equal(previous, e.key())
		for i := 0; i < len(cached.indexes) && !found && err == nil; i++ {
			found, err = cached.indexes[i].has(e.key())
		}
		if previous = append(previous[:0], e.key()...); found {
			duplicates.Add(e.position())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	staged := cache.Segment{Path: b.file.Name(), Last: uint64(b.rows) - 1}
	if b.rows -= int64(duplicates.GetCardinality()); b.rows == 0 || duplicates.IsEmpty() {
		return cached.notes, nil
	}
	unique, err := copyRows(ctx, state, []cache.Segment{staged}, false, duplicates.Contains)
	if err == nil {
		b.file.close()
		b.file = unique
	}
	return cached.notes, err
}

// cachedKeys holds an index for each of our segments and each of HypAware's tables.
type cachedKeys struct {
	state   statefile.Dir
	dir     string
	indexes []*index
	used    map[string]bool // names in dir
	notes   []string
}

func (c *cachedKeys) open(ctx context.Context) error {
	live, _, err := cache.ListSegments(cache.SegmentDir(c.state, catalog.Messages))
	if err != nil {
		return err
	}
	var reader segmentReader
	for _, segment := range live {
		c.add(fmt.Sprint(filepath.Base(segment.Path), " ", segment.Size), func(add func([]byte)) error {
			return reader.scan(ctx, segment, partID, func(_ uint64, values [][]byte) error {
				add(values[0])
				return nil
			})
		})
	}
	listing, err := cache.List(c.state)
	if err != nil {
		c.warn(err)
		listing = &cache.Listing{}
	}
	for _, table := range listing.Partitions {
		if table.Own || table.Dataset.Name != catalog.Messages {
			continue
		}
		stamp := table.Stamp()
		if stamp == "" {
			stamp = time.Now().String() // serves this once
		}
		c.add(table.Name+" "+stamp, func(add func([]byte)) error {
			return table.Visit(ctx, func(row *cache.Row) { add(row.PartID()) })
		})
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if !c.used[entry.Name()] {
			_ = os.Remove(filepath.Join(c.dir, entry.Name())) // else the next ingest does
		}
	}
	return nil
}

// add opens the index of the rows that identity stands for, building it if need be.
func (c *cachedKeys) add(identity string, list func(add func(partID []byte)) error) {
	name := fmt.Sprintf("%x", xxh3.HashString128(identity).Bytes())
	path := filepath.Join(c.dir, name)
	x, err := openIndex(path)
	if err != nil {
		if err = buildIndex(c.state, path, list); err == nil {
			x, err = openIndex(path)
		}
	}
	if err != nil {
		c.warn(err)
		return
	}
	c.indexes, c.used[name] = append(c.indexes, x), true
}

// warn lets the ingest go on: a duplicate is dropped by the server, and a refused row may be lost.
func (c *cachedKeys) warn(err error) {
	c.notes = append(c.notes, fmt.Sprintf("Part of the cache was not checked for duplicates: %v", err))
}

func (c *cachedKeys) close() {
	for _, x := range c.indexes {
		_ = x.file.Close()
	}
}
