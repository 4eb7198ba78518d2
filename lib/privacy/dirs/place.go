package dirs

import (
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/privacy/policy"
)

// Place is where a row was made: what the row says, and what was on disk when it was first seen.
type Place struct {
	Cwd      string
	Remote   string // git_remote, or ""
	RepoRoot string // repo_root, or ""
	// WasGone is set if the cwd no longer existed, or was no longer a checkout of Remote. It may then
	// have been a worktree of that repository.
	WasGone bool
}

// Meanings returns the absolute paths that a cwd may stand for: itself, and what it means once white
// space, file:// and ~ are understood. It is empty for a relative path.
func Meanings(cwd string) (paths []string) {
	add := func(path string) {
		path = policy.CleanDir(path)
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	add(cwd)
	if trimmed := strings.TrimSpace(cwd); trimmed != cwd {
		cwd = trimmed
		add(cwd)
	}
	if strings.HasPrefix(cwd, "~") {
		add(expandTilde(cwd))
	}
	if scheme, rest, ok := strings.Cut(cwd, ":"); ok && strings.EqualFold(scheme, "file") {
		if afterSlashes, hasHost := strings.CutPrefix(rest, "//"); hasHost {
			_, rest, _ = strings.Cut(afterSlashes, "/")
			rest = "/" + rest
		}
		add(rest)
		unescaped, _ := url.PathUnescape(rest) // "" if it isn't escaped properly
		add(unescaped)
	}
	return paths
}

func expandTilde(path string) string {
	name, rest, _ := strings.Cut(path[1:], "/")
	if home := os.Getenv("HOME"); name == "" && home != "" {
		return filepath.Join(home, rest)
	}
	account, err := user.Current()
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return ""
	}
	return filepath.Join(account.HomeDir, rest)
}

// LookAtCwd is Look for each meaning of a cwd. It returns the result for the one that exists, if any.
func (r *Resolver) LookAtCwd(cwd string) (found Result) {
	for _, path := range Meanings(cwd) {
		if result := r.Look(path); found.Real == "" && found.Blocked == "" {
			found = result
		}
	}
	return found
}

// LookAtPlace looks at every directory that Dirs could return, and gives the result for the cwd.
func (r *Resolver) LookAtPlace(place Place) Result {
	result := r.LookAtCwd(place.Cwd)
	for _, dir := range r.memory.inMainCheckouts(place) {
		r.Look(dir)
	}
	return result
}

// Dirs returns every directory in which a row from the place was made, or may have been.
func (m *Memory) Dirs(place Place) (all []policy.Dir) {
	for _, path := range append(Meanings(place.Cwd), m.inMainCheckouts(place)...) {
		all = m.appendSpellings(all, path, policy.Evidence{Path: place.Cwd})
	}
	return all
}
