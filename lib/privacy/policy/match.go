package policy

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Marks is all that decides a directory's class: the list, and what has been seen on disk.
type Marks struct {
	Listed   []Mark              `json:"listed,omitempty"`
	Dotfiles map[string]Dotfile  `json:"dotfiles,omitempty"` // by real directory
	Links    map[string][]string `json:"links,omitempty"`    // every target that a symlink has had
	Caseless bool                `json:"caseless,omitempty"` // a mark is on a case-insensitive volume
}

// Dotfile is a .hypignore that has been seen.
type Dotfile struct {
	Class Class  `json:"class"`
	DirID string `json:"dir_id"` // tells the marked directory from a later one of its name
}

// Clone returns marks that share no map with m.
func (m Marks) Clone() Marks {
	clone := Marks{m.Listed, map[string]Dotfile{}, map[string][]string{}, m.Caseless}
	maps.Copy(clone.Dotfiles, m.Dotfiles)
	maps.Copy(clone.Links, m.Links)
	return clone
}

// Place is what the marks say of a directory.
type Place struct {
	Class             // "" if no mark covers it
	By         string // the marked directory
	ByDotfile  bool
	MarkedFull bool     // by the list, as written
	Blocked    string   // a directory at or above it that can't be searched
	Spellings  []string // with symlinks resolved
	Covering   []string // every listed directory that would withhold it; "" stands for a dotfile
}

// Matcher judges directories by fixed marks, without looking at the disk.
type Matcher struct {
	marks     Marks
	asWritten map[string]Mark
	respelled map[string]Mark // under every spelling
	dotfiles  map[string]Mark
}

// NewMatcher indexes the marks.
func NewMatcher(marks Marks) *Matcher {
	m := &Matcher{marks, map[string]Mark{}, map[string]Mark{}, map[string]Mark{}}
	put := func(index map[string]Mark, key string, mark Mark) {
		if mark.Class.stricterThan(index[key].Class) {
			index[key] = mark
		}
	}
	for _, mark := range marks.Listed {
		put(m.asWritten, mark.Dir, mark)
		for _, spelling := range m.spellings(mark.Dir) {
			put(m.respelled, m.key(spelling), mark)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(marks.Dotfiles)) {
		put(m.dotfiles, m.key(dir), Mark{dir, marks.Dotfiles[dir].Class})
	}
	return m
}

func (m *Matcher) key(path string) string {
	if path = norm.NFC.String(path); m.marks.Caseless {
		return cases.Fold().String(path)
	}
	return path
}

// spellings returns the path, and what it is with each remembered symlink in it resolved.
func (m *Matcher) spellings(path string) []string {
	all := []string{path}
	for _, form := range unicodeForms(path) {
		for link := range upward(form) {
			for _, target := range m.marks.Links[link] {
				all = append(all, filepath.Join(target, form[len(link):]))
			}
		}
	}
	return all
}

// Match judges a directory. The list as written, the list under other spellings and the dotfiles
// are judged apart and the strictest wins, so another spelling can never loosen a verdict.
func (m *Matcher) Match(cwd string, moreSpellings ...string) (place Place) {
	if cwd = cleanDir(cwd); cwd == "" {
		return place
	}
	judge := func(index map[string]Mark, path string, isDotfile bool) (deepest Mark) {
		for dir := range upward(path) {
			mark := index[dir]
			if deepest.Class == "" {
				deepest = mark
			}
			if mark.Class.Withholds() && isDotfile {
				place.Covering = append(place.Covering, "")
			} else if mark.Class.Withholds() {
				place.Covering = append(place.Covering, mark.Dir)
			}
		}
		if deepest.Class.stricterThan(place.Class) {
			place.Class, place.By, place.ByDotfile = deepest.Class, deepest.Dir, isDotfile
		}
		return deepest
	}
	place.MarkedFull = judge(m.asWritten, cwd, false).Class == Full
	place.Spellings = m.spellings(cwd)
	for _, spelling := range slices.Concat(place.Spellings, moreSpellings) {
		judge(m.respelled, m.key(spelling), false)
		judge(m.dotfiles, m.key(spelling), true)
	}
	return place
}

// cleanDir returns "" for what is not an absolute path. No mark lies deeper than a path can reach.
func cleanDir(cwd string) string {
	const longestPath = 4096
	if !filepath.IsAbs(cwd) {
		return ""
	}
	if cwd = filepath.Clean(cwd); len(cwd) > longestPath {
		return strings.Clone(filepath.Dir(cwd[:longestPath]))
	}
	return cwd
}

func unicodeForms(path string) []string {
	return SortedSet([]string{path, norm.NFC.String(path), norm.NFD.String(path)})
}

// upward yields a clean absolute path and each directory above it.
func upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != "/" {
			path = path[:max(strings.LastIndexByte(path, '/'), 1)]
		}
	}
}

// SameDir reports whether two clean paths are one entry of the list.
func SameDir(a, b string) bool { return norm.NFC.String(a) == norm.NFC.String(b) }
