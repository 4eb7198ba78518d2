package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folders is the Home of a client that keeps its history in some folders of one directory.
type Folders struct {
	Dir      string   // the client's own directory, under the home
	Variable string   // names that directory in its place
	Inside   []string // the roots, in that directory
}

// Roots is part of Home.
func (f Folders) Roots() (roots []string, byVariable bool) {
	if dir := DirectoryIn(f.Variable); dir != "" {
		return f.RootsIn(dir), true
	}
	if home := DirectoryIn("HOME"); home != "" {
		return f.RootsIn(filepath.Join(home, f.Dir)), false
	}
	return nil, false
}

// RootsUnder is part of Home.
func (f Folders) RootsUnder(dir string) []string {
	for _, own := range []string{filepath.Join(dir, f.Dir), dir} {
		roots := f.RootsIn(own)
		if slices.ContainsFunc(roots, isDirectory) {
			return roots
		}
	}
	if strings.HasSuffix(dir, "/"+f.Dir) {
		return f.RootsIn(dir)
	}
	return []string{dir}
}

// RootsIn returns the roots in the client's own directory.
func (f Folders) RootsIn(dir string) []string {
	var roots []string
	for _, name := range f.Inside {
		roots = append(roots, filepath.Join(dir, name))
	}
	return roots
}

// DirectoryIn returns the absolute directory that an environment variable names, or "".
func DirectoryIn(variable string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		return ""
	}
	if rest, found := strings.CutPrefix(dir, "~/"); found {
		dir = filepath.Join(os.Getenv("HOME"), rest)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	return absolute
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// FoundIn reports whether the client has a history under the roots.
func (c Client) FoundIn(roots []string) bool {
	shared, isShared := c.Source.(Shared)
	for _, root := range roots {
		files, _ := List(c.Source, root)
		for _, file := range files {
			if !isShared || shared.Owner(file.Path) == c.ID {
				return true
			}
		}
	}
	return false
}
