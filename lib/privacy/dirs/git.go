package dirs

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"

	"hypkit/lib/base/sorted"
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
	if repo.commonDir == filepath.Join(dir, ".git") {
		return
	}
	alias := Alias{Path: dir, Target: repo.mainCheckout()}
	if !repo.isLinked { // its git directory is elsewhere, and is all that its worktrees name
		alias = Alias{Path: repo.mainCheckout(), Target: dir}
	}
	if known := r.memory.Checkouts[alias.Path]; alias.Path != alias.Target && !slices.Contains(known, alias.Target) {
		r.remember(func(m *Memory) { m.Checkouts[alias.Path] = sorted.Union(known, []string{alias.Target}) })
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
