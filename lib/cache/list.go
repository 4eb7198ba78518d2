// Package cache lists and scans the rows under <state>/cache. HypAware's Iceberg tables and
// hyp-ingest's segments both become lists of Parquet files, and are read by the same code.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
)

// Listing is what the cache holds.
type Listing struct {
	Partitions []*Partition
	NeverSent  []string // HypAware's datasets that are derived or unknown
	SpoolBytes int64    // rows that HypAware has captured and not yet flushed
}

// Partition is one of HypAware's tables, or the segments of one dataset.
type Partition struct {
	Name    string // its path under cache/, by which cursors know it
	Dataset *catalog.Dataset
	Own     bool // written by hyp-ingest
	Dir     string

	hasCursor bool
	err       error // from listing it
}

const maxDepth = 16 // ends a symlink loop

// List finds the partitions. A directory that can't be read is a partition that fails when opened.
func List(state statefile.Dir) (*Listing, error) {
	listing := &Listing{}
	root := state.Path("cache")
	tables, err := subdirectories(filepath.Join(root, "datasets"))
	if err != nil {
		return nil, err
	}
	for _, name := range tables {
		if dataset, known := catalog.Lookup(name); known {
			listing.walk(dataset, root, "datasets/"+name, 0)
		} else {
			listing.NeverSent = append(listing.NeverSent, name)
		}
	}
	segments, err := subdirectories(filepath.Join(root, "segments"))
	for _, name := range segments {
		if dataset, _ := catalog.Lookup(name); catalog.Derived(name) {
			listing.NeverSent = append(listing.NeverSent, name)
		} else {
			listing.Partitions = append(listing.Partitions, &Partition{Name: "segments/" + name, Dataset: dataset, Own: true, Dir: SegmentDir(state, name)})
		}
	}
	return listing, err
}

func (l *Listing) walk(dataset *catalog.Dataset, root, name string, depth int) {
	p := &Partition{Name: name, Dataset: dataset, Dir: filepath.Join(root, name)}
	var children []string
	children, p.err = subdirectories(p.Dir)
	if slices.Contains(children, "_hypaware_spool") {
		l.SpoolBytes += spoolBytes(filepath.Join(p.Dir, "_hypaware_spool"))
	}
	p.hasCursor = exists(filepath.Join(p.Dir, "cursor.json"))
	switch {
	case p.hasCursor || p.err != nil:
		l.Partitions = append(l.Partitions, p)
	case slices.Contains(children, "metadata"):
		// A first table precedes its cursor. It takes the name that it will keep, so that no row goes twice.
		if p.Name = strings.TrimSuffix(name, "/table"); !exists(filepath.Join(p.Dir, ".retired")) {
			l.Partitions = append(l.Partitions, p)
		}
	case depth < maxDepth:
		for _, child := range children {
			l.walk(dataset, root, name+"/"+child, depth+1)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func subdirectories(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		isDir := entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(filepath.Join(dir, entry.Name()))
			isDir = err == nil && info.IsDir() || errors.Is(err, fs.ErrPermission)
		}
		if isDir && entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func spoolBytes(dir string) (total int64) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 1 // a spool that can't be read is not known to be empty
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".jsonl") {
			total += info.Size()
		}
	}
	return total
}

// Failed names the partition in an error from reading it, unless a path there already does.
func (p *Partition) Failed(err error) error {
	if strings.Contains(err.Error(), p.Dir) {
		return err
	}
	return fmt.Errorf("%s: %w", p.Name, err)
}
