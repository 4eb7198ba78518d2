package segment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

// cachedKeys knows the part ids in the cache. It holds an index for each of our segments and each of
// HypAware's tables. These are derived, so one that is missing or cut short is built again.
type cachedKeys struct {
	space    workspace
	indexes  []*index
	used     map[string]bool // the paths of the indexes
	warnings []string
}

func indexDir(state statefile.Dir) string { return state.HypkitPath("part-ids") }

// indexPath names the index of the rows that identity stands for.
func indexPath(state statefile.Dir, identity string) string {
	return filepath.Join(indexDir(state), fmt.Sprintf("%x", xxh3.HashString128(identity).Bytes()))
}

func segmentIdentity(path string, size int64) string {
	return fmt.Sprint(filepath.Base(path), " ", size)
}

func (c *cachedKeys) open(ctx context.Context) error {
	c.used = map[string]bool{}
	live, _, err := cache.ListSegments(cache.SegmentDir(c.space.state, catalog.Messages))
	if err != nil {
		return err
	}
	var segments reader
	for _, segment := range live {
		c.add(segmentIdentity(segment.Path, segment.Size), func(add func(xxh3.Uint128)) error {
			return segments.scan(ctx, segment, []string{partIDColumn}, func(_ uint64, values [][]byte) error {
				add(xxh3.Hash128(values[0]))
				return nil
			})
		})
	}
	c.addTables(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !c.space.dryRun {
		c.removeUnused()
	}
	return nil
}

func (c *cachedKeys) addTables(ctx context.Context) {
	listing, err := cache.List(c.space.state)
	if err != nil {
		c.warn(err)
		return
	}
	for _, table := range listing.Partitions {
		if table.Own || table.Dataset.Name != catalog.Messages {
			continue
		}
		stamp := table.Stamp()
		if stamp == "" {
			stamp = time.Now().String() // serves this once
		}
		c.add(table.Name+" "+stamp, func(add func(xxh3.Uint128)) error {
			return table.Visit(ctx, func(row *cache.Row) { add(xxh3.Hash128(row.PartID())) })
		})
	}
}

// addPruned adds the part ids of the rows that prunes have removed.
func (c *cachedKeys) addPruned() {
	pruned, err := openIndex(prunedPath(c.space.state))
	if err == nil {
		c.indexes = append(c.indexes, pruned)
	} else if !errors.Is(err, fs.ErrNotExist) {
		c.warn(err)
	}
}

// add opens the index of the rows that identity stands for, building it if need be.
func (c *cachedKeys) add(identity string, list listFunc) {
	path := indexPath(c.space.state, identity)
	c.used[path] = true
	saved, err := openIndex(path)
	if err == nil {
		c.indexes = append(c.indexes, saved)
		return
	}
	built, err := buildIndex(c.space, list)
	if err != nil {
		c.warn(err)
		return
	}
	if !c.space.dryRun {
		built.keep(path)
	}
	c.indexes = append(c.indexes, &index{file: built.file.File, count: built.count})
}

// keep saves a derived index if it can. It is not synced: what a power cut does to it can only hide
// a duplicate, which the server drops.
func (w *indexWriter) keep(path string) { _ = w.file.move(path, os.Rename) }

func (c *cachedKeys) removeUnused() {
	dir := indexDir(c.space.state)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !c.used[path] {
			_ = os.Remove(path) // else the next commit does
		}
	}
}

// has reports whether any index holds key. Keys must be asked for in rising order.
func (c *cachedKeys) has(key xxh3.Uint128) (bool, error) {
	for _, x := range c.indexes {
		found, err := x.has(key)
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// warn lets the commit go on: a duplicate is dropped by the server, and a refused row may be lost.
func (c *cachedKeys) warn(err error) {
	c.warnings = append(c.warnings, fmt.Sprintf("Part of the cache was not checked for duplicates: %v", err))
}

func (c *cachedKeys) close() {
	for _, x := range c.indexes {
		_ = x.file.Close()
	}
}
