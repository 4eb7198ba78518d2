package dirs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/privacy/policy"
)

// This file places a directory that isn't here: a removed worktree, a container's, another laptop's. It
// goes by the parent, then by git, and last by name, which is a rule of package policy.

// Repository returns the top of the checkout in which a directory lies or lay, and the URL of its origin.
// Either may be "".
func (r *Resolver) Repository(cwd string) (top, origin string) {
	result := r.LookAtCwd(cwd)
	top = result.Checkout
	if result.Real != "" {
		return top, r.Origin(top)
	}
	if r.isHomeOrAbove(top) { // a repository of dotfiles says nothing of what was below it
		top = ""
	}
	if main := r.memory.mainCheckoutOver(cwd); main != "" {
		top = r.Look(main).Checkout
	}
	return top, r.Origin(top)
}

// mainCheckoutOver returns the main checkout of the nearest worktree that is known at or above a cwd, or "".
func (m *Memory) mainCheckoutOver(cwd string) string {
	for _, path := range Meanings(cwd) {
		for dir := range policy.Upward(path) {
			if mains := m.Checkouts[dir]; len(mains) > 0 {
				return mains[0]
			}
		}
	}
	return ""
}

// ElementsToPlaceBy returns the elements of a place's path by which only a name can place it. There are
// none if it exists, or if its parent or git places it.
func (r *Resolver) ElementsToPlaceBy(place Place) []string {
	result := r.LookAtCwd(place.Cwd)
	if result.Real != "" || result.Blocked != "" || r.isPlacedWithoutName(place) {
		return nil
	}
	missing := r.missingElements(place.Cwd)
	if place.Remote == "" || len(missing) == 0 {
		return missing
	}
	// Git says which repository this was, and that it has no checkout here. The folders above it may.
	top := slices.Index(missing, filepath.Base(place.Remote))
	if place.RepoRoot != "" {
		top = slices.Index(missing, filepath.Base(place.RepoRoot))
	}
	if top < 0 {
		top = len(missing) - 1
	}
	return missing[:top]
}

func (r *Resolver) isPlacedWithoutName(place Place) bool {
	top, _ := r.Repository(place.Cwd)
	hasRepoRoot := place.RepoRoot != "" && r.LookAtCwd(place.RepoRoot).Real != ""
	isKnownWorktree := r.memory.mainCheckoutOver(place.Cwd) != ""
	return top != "" || hasRepoRoot || isKnownWorktree || len(r.memory.Repos[policy.RepoName(place.Remote)]) > 0
}

// missingElements returns the elements of a path below its nearest parent that exists. Of a path of
// Windows, that is all.
func (r *Resolver) missingElements(cwd string) []string {
	missing := strings.TrimSpace(cwd)
	if paths := Meanings(cwd); len(paths) > 0 {
		missing = paths[len(paths)-1]
		for dir := range policy.Upward(missing) {
			if r.Look(dir).Real != "" {
				missing = missing[len(dir):]
				break
			}
		}
	}
	return strings.FieldsFunc(missing, func(c rune) bool { return c == '/' || c == '\\' })
}

// inMainCheckouts returns where a place may lie in a main checkout, going by what the row says. That is
// all there is to go by if its worktree was removed before it was seen.
func (m *Memory) inMainCheckouts(place Place) (dirs []string) {
	cwds := Meanings(place.Cwd)
	for _, cwd := range cwds {
		if checkout, below, found := cutWorktreeFolder(cwd); found {
			dirs = append(dirs, filepath.Join(checkout, below))
		}
	}
	roots := Meanings(place.RepoRoot)
	if place.WasGone {
		roots = append(roots, m.Repos[policy.RepoName(place.Remote)]...)
	}
	for _, root := range roots {
		// A checkout that holds the cwd adds nothing, and would overrule an exception inside it.
		holdsCwd := slices.ContainsFunc(cwds, func(cwd string) bool {
			return slices.ContainsFunc(m.Spellings(cwd), func(path string) bool { return policy.IsUnder(path, root) })
		})
		if !holdsCwd {
			dirs = append(dirs, placesIn(root, cwds)...)
		}
	}
	return dirs
}

// cutWorktreeFolder returns /repo and src for /repo/.claude/worktrees/fix/src. Agents make worktrees in
// such folders of the checkout, and remove them.
func cutWorktreeFolder(cwd string) (checkout, below string, found bool) {
	for _, folder := range []string{"/.claude/worktrees/", "/.worktrees/"} {
		if checkout, rest, found := strings.Cut(cwd, folder); found {
			_, below, _ := strings.Cut(rest, "/")
			return filepath.Join("/", checkout), below, true
		}
	}
	return "", "", false
}

// placesIn returns the root, and each ending of each cwd under it, since nothing says where the
// worktree began. For /mono and /tmp/tree/hr those are /mono, /mono/hr, /mono/tree/hr and /mono/tmp/tree/hr.
func placesIn(root string, cwds []string) []string {
	const deepest = 32
	places := []string{root}
	for _, cwd := range cwds {
		for above := range policy.Upward(filepath.Dir(cwd)) {
			if len(places) <= deepest*len(cwds) {
				places = append(places, filepath.Join(root, cwd[len(above):]))
			}
		}
	}
	return places
}

// IsSideRepository reports whether a directory is in a submodule, or in a temporary directory outside the
// home. Work there doesn't take the rest of a session out of sync_repos.
func (r *Resolver) IsSideRepository(cwd string) bool {
	if found := r.checkouts[r.LookAtCwd(cwd).Checkout]; found != nil && found.isSubmodule {
		return true
	}
	holdsCwd := func(dir string) bool { return policy.IsUnder(policy.CleanDir(cwd), dir) }
	temporary := []string{"/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var", filepath.Clean(os.TempDir())}
	return slices.ContainsFunc(temporary, holdsCwd) && !slices.ContainsFunc(r.Homes(), holdsCwd)
}
