package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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

// StricterThan orders the classes. "" is the least strict.
func (c Class) StricterThan(other Class) bool {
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

// Mark is an entry of the directory list.
type Mark struct {
	Dir   string `json:"dir"`
	Class Class  `json:"class"`
}

// DirsPath returns the path of the directory list.
func DirsPath(state statefile.Dir) string { return storePath(state, "local-only.json") }

// DirList is the file that lists marked directories.
type DirList struct {
	Version int      `json:"version"`
	Entries []Mark   `json:"entries"`
	Dirs    []string `json:"dirs,omitempty"` // of version 1
}

// NewDirList returns a list of the given marks, in order.
func NewDirList(marks []Mark) *DirList {
	list := &DirList{Version: 2, Entries: append([]Mark{}, marks...)}
	slices.SortStableFunc(list.Entries, func(a, b Mark) int { return strings.Compare(a.Dir, b.Dir) })
	return list
}

// ObeyedKeys makes this a file that people edit.
func (*DirList) ObeyedKeys() statefile.Keys {
	return statefile.Keys{"version": nil, "dirs": nil, "entries": {"dir": nil, "class": nil}}
}

// Validate also turns the list into entries of version 2.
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
	}
	return nil
}

// Marks returns the directories that the entries mean, in order. An entry that is among those last
// accepted stays as it is, so that deleting an oddly named directory breaks nothing.
func (l *DirList) Marks(accepted []Mark) (marks []Mark, err error) {
	for i, entry := range l.Entries {
		dir, err := MeantDir(entry.Dir)
		wasAccepted := func(mark Mark) bool { return mark.Dir == filepath.Clean(entry.Dir) }
		if err != nil && !slices.ContainsFunc(accepted, wasAccepted) {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		marks = append(marks, Mark{dir, entry.Class})
		// A name may really end in a space. Its mark then holds too.
		if literal := filepath.Clean(entry.Dir); literal != dir && entry.Class.Withholds() && statefile.Exists(literal) {
			marks = append(marks, Mark{literal, entry.Class})
		}
	}
	if len(marks) == 0 {
		return nil, nil
	}
	return slices.Compact(NewDirList(marks).Entries), nil
}

// MeantDir returns the directory that an absolute path means as a mark: a trailing /*, /** or space
// is dropped. Any other wildcard is an error unless a directory has that very name, since the mark
// would cover nothing.
func MeantDir(path string) (string, error) {
	for trimmed := ""; trimmed != path; {
		trimmed = path
		path = filepath.Clean(strings.TrimSpace(path))
		if base := filepath.Base(path); base == "*" || base == "**" {
			path = filepath.Dir(path)
		}
	}
	if strings.ContainsAny(path, "*?") && !statefile.Exists(path) {
		return path, fmt.Errorf("%s doesn't exist, and * and ? are not wildcards in a mark; name each directory", path)
	}
	return path, nil
}
