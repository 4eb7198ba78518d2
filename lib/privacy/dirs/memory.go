// Package dirs finds out what the file system says about a directory: a .hypignore above it, the
// symlinks in its path, the main checkout of a git worktree, and a marked directory's new name.
//
// What it finds goes into a Memory, from which only `hyp-policy dir PATH unset` removes anything. So
// `git stash`, a checkout or `rm` exposes nothing. Looking comes first, and judging needs only the Memory:
//
//	resolver := dirs.NewResolver(memory, marks)
//	resolver.Look("/tmp/agent/tree/src")    // finds that /tmp/agent/tree is a worktree of /diary
//	memory.Spellings("/tmp/agent/tree/src") // "/tmp/agent/tree/src" and "/diary/src"
package dirs

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/text/unicode/norm"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
)

// DotfileName is the file that marks its own directory.
const DotfileName = ".hypignore"

// MemoryVersion is the version of the memory's format. Package upgrade completes an older one.
const MemoryVersion = 2

// Memory is all that has been seen on disk that can withhold a row. Its paths are real ones, but for
// the keys of Links, which also has a symlink as it was reached.
type Memory struct {
	statefile.Version
	Dotfiles   map[string]policy.Class `json:"dotfiles"`       // by the directory that held one
	Renamed    map[string]policy.Class `json:"renamed"`        // the later names of listed directories
	Identities map[string]string       `json:"identities"`     // each marked directory's last name, by IdentityOf
	Moved      map[string]policy.Class `json:"moved"`          // those that left a name before it was unmarked
	Links      map[string][]string     `json:"links"`          // every target that a symlink has had
	Checkouts  map[string][]string     `json:"checkouts"`      // the main checkouts of each linked worktree
	Repos      map[string][]string     `json:"repos"`          // main checkouts, by their origin
	Worktrees  map[string][]string     `json:"worktrees"`      // those of each bare repository
	Moves      map[string][]string     `json:"moves"`          // the later names of touched directories, by IdentityOf
	Names      map[string]bool         `json:"names"`          // as in policy.DiskMarks
	FoldCase   bool                    `json:"fold_case"`      // a mark is on a volume that ignores case
	Home       string                  `json:"home,omitempty"` // the home directory, until it is gone
}

// NewMemory returns a memory of nothing.
func NewMemory() *Memory {
	return &Memory{
		Version:  statefile.Version{Version: MemoryVersion},
		Dotfiles: map[string]policy.Class{}, Renamed: map[string]policy.Class{}, Identities: map[string]string{},
		Links: map[string][]string{}, Checkouts: map[string][]string{}, Repos: map[string][]string{},
		Moved: map[string]policy.Class{}, Worktrees: map[string][]string{}, Moves: map[string][]string{},
		Names: map[string]bool{},
	}
}

// Path returns the path of the memory's file.
func Path(state statefile.Dir) string { return state.HypkitPath("directories.json") }

// Load reads the memory. It is empty if there is none, or if it can't be read.
func Load(state statefile.Dir) (memory *Memory, found bool, err error) {
	memory = &Memory{}
	found, err = statefile.Load(Path(state), memory)
	if !found || err != nil {
		return NewMemory(), found, err
	}
	whole := NewMemory() // a file need not have the lists that Validate doesn't ask for
	whole.Version = memory.Version
	whole.Add(memory)
	return whole, true, nil
}

// Validate refuses a memory that lacks a part, or has a mark that wouldn't withhold.
func (m *Memory) Validate() error {
	if m.Dotfiles == nil || m.Renamed == nil || m.Identities == nil || m.Moved == nil {
		return statefile.ErrIncomplete
	}
	if m.Links == nil || m.Checkouts == nil || m.Repos == nil {
		return statefile.ErrIncomplete
	}
	for _, marks := range []map[string]policy.Class{m.Dotfiles, m.Renamed} {
		for dir, class := range marks {
			if !class.Withholds() || !filepath.IsAbs(dir) {
				return statefile.ErrIncomplete
			}
		}
	}
	return m.AtMost(MemoryVersion)
}

// Save writes the memory. The caller holds the policy lock.
func (m *Memory) Save(state statefile.Dir) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return statefile.SaveBytes(Path(state), data)
}

// Add takes in all that the other memory holds.
func (m *Memory) Add(other *Memory) {
	maps.Copy(m.Dotfiles, other.Dotfiles)
	maps.Copy(m.Renamed, other.Renamed)
	maps.Copy(m.Identities, other.Identities)
	maps.Copy(m.Moved, other.Moved)
	maps.Copy(m.Names, other.Names)
	addAll(m.Worktrees, other.Worktrees)
	addAll(m.Moves, other.Moves)
	addAll(m.Links, other.Links)
	addAll(m.Checkouts, other.Checkouts)
	addAll(m.Repos, other.Repos)
	m.FoldCase = m.FoldCase || other.FoldCase
	m.Home = cmp.Or(other.Home, m.Home)
}

func addAll(to, from map[string][]string) {
	for key, values := range from {
		to[key] = sorted.Union(to[key], values)
	}
}

// IsEmpty reports whether nothing is remembered.
func (m *Memory) IsEmpty() bool { return reflect.DeepEqual(m, NewMemory()) }

// Marks returns what the memory adds to the directory list.
func (m *Memory) Marks() policy.DiskMarks {
	// A mark follows symlinks, but one on a worktree doesn't mark the main checkout.
	targets := func(path string) []string { return respell(path, m.Links)[1:] }
	return policy.DiskMarks{
		Dotfiles: m.Dotfiles, Renamed: m.Renamed, Names: m.Names, Targets: targets, FoldCase: m.FoldCase,
	}
}

// Spellings returns a clean path, and every other directory in which a row from there was also made:
// where its symlinks have led, and the same place in a worktree's main checkout.
func (m *Memory) Spellings(path string) []string {
	return respell(path, m.Links, m.Checkouts, m.Worktrees)
}

// respell returns the path, and what it becomes when any directories in it are replaced by their aliases.
func respell(path string, aliases ...map[string][]string) []string {
	const mostSteps, mostSpellings = 4, 1024 // a link may lead into itself
	all := []string{path}
	for step, next := 0, 0; step < mostSteps && next < len(all); step++ {
		for end := len(all); next < end; next++ {
			for _, other := range replaceOnce(all[next], aliases...) {
				if len(all) < mostSpellings && !slices.Contains(all, other) {
					all = append(all, other)
				}
			}
		}
	}
	return all
}

func replaceOnce(path string, aliases ...map[string][]string) (others []string) {
	for _, targetsOf := range aliases {
		if len(targetsOf) == 0 {
			continue
		}
		for _, form := range unicodeForms(path) {
			for dir := range policy.Upward(form) {
				for _, target := range targetsOf[dir] {
					others = append(others, filepath.Join(target, form[len(dir):]))
				}
			}
		}
	}
	return others
}

// unicodeForms returns the path in each form in which a file system may hold its name.
func unicodeForms(path string) []string {
	forms := []string{path}
	for _, form := range []string{norm.NFC.String(path), norm.NFD.String(path)} {
		if !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return forms
}
