package dirs

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"

	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/policy"
)

// repository locates git's files for one checkout.
type repository struct {
	commonDir string // holds the config
	isLinked  bool   // the checkout is a linked worktree
}

// openCheckout reports whether a directory is the top of a checkout. In a submodule or a linked
// worktree, .git is a file that points to the real thing.
func openCheckout(dir string) (repository, bool) {
	gitDir := filepath.Join(dir, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return repository{}, false
	}
	if info.IsDir() {
		return repository{commonDir: gitDir}, true
	}
	pointer, _ := readSmallFile(gitDir)
	target, ok := strings.CutPrefix(string(pointer), "gitdir:")
	if !ok {
		return repository{}, false
	}
	gitDir = relativeTo(dir, strings.TrimSpace(target))
	if common, err := readSmallFile(filepath.Join(gitDir, "commondir")); err == nil {
		return repository{relativeTo(gitDir, strings.TrimSpace(string(common))), true}, true
	}
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" { // the repository was moved or pruned
		return repository{filepath.Dir(parent), true}, true
	}
	return repository{commonDir: gitDir}, true
}

// setting returns the first value of a key in the repository's config, or "".
func (r repository) setting(section, subsection, key string) (value string) {
	text, _ := readSmallFile(filepath.Join(r.commonDir, "config"))
	// What stands before a line that can't be parsed still counts.
	_ = gcfg.ReadWithCallback(bytes.NewReader(text), func(inSection, inSubsection, name, text string, _ bool) error {
		isWanted := strings.EqualFold(inSection, section) && inSubsection == subsection && strings.EqualFold(name, key)
		if isWanted && value == "" {
			value = text
		}
		return nil
	})
	return value
}

// mainCheckout returns the directory of the repository's own files, or for a bare one the repository.
func (r repository) mainCheckout() string {
	if filepath.Base(r.commonDir) == ".git" {
		return filepath.Dir(r.commonDir)
	}
	if worktree := r.setting("core", "", "worktree"); worktree != "" { // a submodule's
		return relativeTo(r.commonDir, worktree)
	}
	return r.commonDir
}

func (r *Resolver) rememberWorktree(dir string, repo repository) {
	if !repo.isLinked {
		return
	}
	if main := repo.mainCheckout(); !slices.Contains(r.memory.Checkouts[dir], main) {
		r.remember(func(m *Memory) { m.Checkouts[dir] = sorted.Union(m.Checkouts[dir], []string{main}) })
	}
}

// Origin returns the URL of a checkout's origin, or "".
func (r *Resolver) Origin(checkout string) string {
	origin, known := r.origins[checkout]
	if known || checkout == "" {
		return origin
	}
	if repo, ok := openCheckout(checkout); ok {
		origin = repo.setting("remote", "origin", "url")
	}
	r.origins[checkout] = origin
	return origin
}

// RememberRepos remembers the origin of each checkout that has been looked at and is under a mark.
// A row from a worktree that was gone before it was seen is then known by its git_remote.
func (r *Resolver) RememberRepos() {
	for dir, result := range r.looked {
		if result.Checkout != dir || !r.govern(r.memory.Spellings(dir)).Class.Withholds() {
			continue
		}
		name := policy.RepoName(r.Origin(dir))
		if name != "" && !slices.Contains(r.memory.Repos[name], dir) {
			r.remember(func(m *Memory) { m.Repos[name] = sorted.Union(m.Repos[name], []string{dir}) })
		}
	}
}

// LookBelow looks for checkouts a few levels under a directory that has just been marked, since an
// agent may only ever have worked in their worktrees.
func (r *Resolver) LookBelow(dir string) {
	const deepest, most = 3, 2000
	level := []string{dir}
	for depth, seen := 0, 0; depth < deepest; depth++ {
		var next []string
		for _, parent := range level {
			if result := r.Look(parent); result.Checkout == result.Real {
				continue
			}
			entries, _ := os.ReadDir(parent)
			for _, entry := range entries {
				if entry.IsDir() && seen < most {
					seen++
					next = append(next, filepath.Join(parent, entry.Name()))
				}
			}
		}
		level = next
	}
	for _, dir := range level {
		r.Look(dir)
	}
}
