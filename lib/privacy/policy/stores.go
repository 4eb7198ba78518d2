package policy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
)

// Class is what a mark does.
type Class string

// The classes, as the files spell them.
const (
	Full      Class = "full"
	LocalOnly Class = "local-only"
	Ignore    Class = "ignore"
)

// Withholds reports whether rows of this class stay on the machine.
func (c Class) Withholds() bool { return c == LocalOnly || c == Ignore }

func (c Class) stricterThan(other Class) bool {
	order := []Class{Full, LocalOnly, Ignore}
	return slices.Index(order, c) > slices.Index(order, other)
}

// String is the class as commands spell it.
func (c Class) String() string {
	if c.Withholds() {
		return string(c)
	}
	return "sync"
}

func storePath(state statefile.Dir, name string) string { return state.Path("usage-policy", name) }

// ClientsPath returns the path of the client store.
func ClientsPath(state statefile.Dir) string { return storePath(state, "client-sync.json") }

// DirsPath returns the path of the directory list.
func DirsPath(state statefile.Dir) string { return storePath(state, "local-only.json") }

// ReviewPath returns the path of the review window's marker.
func ReviewPath(state statefile.Dir) string { return storePath(state, "first-sync-hold.json") }

// ClientStore is the file that lists local-only clients.
type ClientStore struct {
	statefile.Version
	Entries []clientEntry `json:"entries"`
}

type clientEntry struct {
	Source string `json:"source"`
	Class  Class  `json:"class"`
}

// NewClientStore returns a store of the given sources.
func NewClientStore(sources []string) *ClientStore {
	store := &ClientStore{Version: statefile.V1, Entries: []clientEntry{}}
	for _, source := range SortedSet(sources) {
		store.Entries = append(store.Entries, clientEntry{source, LocalOnly})
	}
	return store
}

// Validate refuses any other version or class.
func (s *ClientStore) Validate() error {
	if s.Entries == nil {
		return errors.New(`it has no "entries" list`)
	}
	for i, entry := range s.Entries {
		if catalog.ClientID(entry.Source) == "" || entry.Class != LocalOnly {
			return fmt.Errorf(`entry %d needs a "source" and the class "local-only"`, i+1)
		}
	}
	return s.Version.Validate()
}

// Sources returns the store's client ids, sorted.
func (s *ClientStore) Sources() (sources []string) {
	for _, entry := range s.Entries {
		sources = append(sources, catalog.ClientID(entry.Source))
	}
	return SortedSet(sources)
}

// SortedSet returns the distinct items in order.
func SortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// Mark is an entry of the directory list.
type Mark struct {
	Dir   string `json:"dir"`
	Class Class  `json:"class"`
}

// DirList is the file that lists marked directories.
type DirList struct {
	Version int      `json:"version"`
	Entries []Mark   `json:"entries"`
	Dirs    []string `json:"dirs,omitempty"` // of version 1
}

// NewDirList returns a list of the given marks.
func NewDirList(marks []Mark) *DirList {
	list := &DirList{Version: 2, Entries: append([]Mark{}, marks...)}
	slices.SortStableFunc(list.Entries, func(a, b Mark) int { return strings.Compare(a.Dir, b.Dir) })
	return list
}

// Validate also turns the list into clean entries of version 2.
func (l *DirList) Validate() error {
	switch {
	case l.Version == 1 && l.Dirs != nil && len(l.Entries) == 0:
		for _, dir := range l.Dirs {
			l.Entries = append(l.Entries, Mark{dir, LocalOnly})
		}
	case l.Version != 2 || l.Entries == nil || len(l.Dirs) > 0:
		return errors.New(`it needs "version": 2 and "entries", or "version": 1 and "dirs"`)
	}
	for i, mark := range l.Entries {
		if !filepath.IsAbs(mark.Dir) || mark.Class != Full && !mark.Class.Withholds() {
			return fmt.Errorf(`entry %d needs an absolute "dir" and the class "local-only", "ignore" or "full"`, i+1)
		}
		l.Entries[i].Dir = filepath.Clean(mark.Dir)
	}
	return nil
}

// ReviewMarker is the file that holds the review window open.
type ReviewMarker struct {
	statefile.Version
	CreatedAt  string   `json:"created_at"`
	Deadline   string   `json:"deadline"`
	DeadlineMS *float64 `json:"deadline_ms"`
	PID        int      `json:"pid"`
}

// ISOTime is how HypAware's files spell a time, in UTC.
const ISOTime = "2006-01-02T15:04:05.000Z"

// NewReviewMarker returns a marker whose window lasts until deadline.
func NewReviewMarker(deadline time.Time) *ReviewMarker {
	milliseconds := float64(deadline.UnixMilli())
	return &ReviewMarker{statefile.V1, time.Now().UTC().Format(ISOTime), deadline.UTC().Format(ISOTime), &milliseconds, os.Getpid()}
}

// ReviewDeadline returns when a window that opens now ends: the next 23:59 that is four hours off.
func ReviewDeadline(now time.Time) time.Time {
	for day := now.Day(); ; day++ {
		if end := time.Date(now.Year(), now.Month(), day, 23, 59, 0, 0, now.Location()); end.Sub(now) >= 4*time.Hour {
			return end
		}
	}
}

// Validate refuses a marker that doesn't say when the window ends.
func (m *ReviewMarker) Validate() error {
	const year9999 = 253402214400e3
	if m.DeadlineMS == nil || *m.DeadlineMS < 0 || *m.DeadlineMS > year9999 {
		return errors.New(`it has no usable "deadline_ms"`)
	}
	return m.Version.Validate()
}

// Until returns the end of the window.
func (m *ReviewMarker) Until() time.Time { return time.UnixMilli(int64(*m.DeadlineMS)) }
