// Package cache lists and scans the rows under <state>/cache. HypAware's Iceberg tables and
// hypkit's own segments both become lists of Parquet files, and are read by the same code:
//
//	listing, err := cache.List(state)
//	table, err := listing.Partitions[0].Open()
//	files, err := table.Files(nil)
//	err = table.Scan(ctx, files, 1, func(_ int, row *cache.Row) error { ... })
//
// It knows nothing of policy. What it promises the policy is that a value which can't be read is an
// error, and never passes for null.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

// Listing is what the cache holds.
type Listing struct {
	Partitions []*Partition
	NeverSent  []string  // HypAware's datasets that are derived or unknown
	SpoolBytes int64     // rows that HypAware has captured and not yet flushed
	SpoolSince time.Time // when the oldest file of those rows was last written
}

// Partition is one of HypAware's tables, or the segments of one dataset.
type Partition struct {
	Name    string // its path under cache/, by which cursors know it
	Dataset *catalog.Dataset
	Own     bool // written by hyp-import and hyp-ingest
	Dir     string

	hasCursor bool
	listErr   error

	mu    sync.Mutex
	stamp *string // nil until asked for
	table *Table  // nil until opened
}

const (
	maxDepth = 16 // ends a symlink loop
	spoolDir = "_hypaware_spool"
)

// List finds the partitions. A directory that can't be read is a partition that fails when opened.
func List(state statefile.Dir) (*Listing, error) {
	listing := &Listing{}
	root := state.Path("cache")
	tables, err := subdirectories(filepath.Join(root, "datasets"))
	if err != nil {
		return listing, err
	}
	for _, name := range tables {
		dataset, known := catalog.Lookup(name)
		if known {
			listing.walk(dataset, root, "datasets/"+name, 0)
		} else {
			listing.NeverSent = append(listing.NeverSent, name)
		}
	}
	segments, err := subdirectories(filepath.Join(root, "segments"))
	for _, name := range segments {
		if catalog.Derived(name) {
			listing.NeverSent = append(listing.NeverSent, name)
			continue
		}
		dataset, _ := catalog.Lookup(name)
		own := &Partition{Name: "segments/" + name, Dataset: dataset, Own: true, Dir: SegmentDir(state, name)}
		listing.Partitions = append(listing.Partitions, own)
	}
	return listing, err
}

func (l *Listing) walk(dataset *catalog.Dataset, root, name string, depth int) {
	p := &Partition{Name: name, Dataset: dataset, Dir: filepath.Join(root, name)}
	children, err := subdirectories(p.Dir)
	p.listErr = err
	p.hasCursor = statefile.Exists(filepath.Join(p.Dir, "cursor.json"))
	if slices.Contains(children, spoolDir) {
		l.addSpool(filepath.Join(p.Dir, spoolDir))
	}
	switch {
	case p.hasCursor || p.listErr != nil:
		l.Partitions = append(l.Partitions, p)
	case slices.Contains(children, "metadata"):
		// A first table precedes its cursor. It takes the name that it will keep, so that no row goes twice.
		p.Name = strings.TrimSuffix(name, "/table")
		if !statefile.Exists(filepath.Join(p.Dir, ".retired")) {
			l.Partitions = append(l.Partitions, p)
		}
	case depth < maxDepth:
		for _, child := range children {
			l.walk(dataset, root, name+"/"+child, depth+1)
		}
	}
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

func (l *Listing) addSpool(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.SpoolBytes++ // a spool that can't be read is not known to be empty
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || info.Size() == 0 || !strings.HasSuffix(entry.Name(), ".jsonl") {
			continue
		}
		l.SpoolBytes += info.Size()
		if l.SpoolSince.IsZero() || info.ModTime().Before(l.SpoolSince) {
			l.SpoolSince = info.ModTime()
		}
	}
}

// IsOwn reports whether the partition of this name holds hypkit's own segments.
func IsOwn(partition string) bool { return strings.HasPrefix(partition, "segments/") }

// NamedSource returns X for a partition named source=X, and otherwise "".
func (p *Partition) NamedSource() string {
	for element := range strings.SplitSeq(p.Name, "/") {
		if source, ok := strings.CutPrefix(element, "source="); ok {
			return catalog.ClientID(source)
		}
	}
	return ""
}

// Failed names the partition in an error from reading it, unless a path there already does.
func (p *Partition) Failed(err error) error {
	if p.Own && !errors.Is(err, fs.ErrPermission) && strings.Contains(err.Error(), ".parquet") {
		err = fault.WithHint(err, "`hyp-policy repair` sets a damaged segment aside, so that the other rows can leave.")
	}
	if strings.Contains(err.Error(), p.Dir) {
		return err
	}
	return fmt.Errorf("%s: %w", p.Name, err)
}
