package dirs

import (
	"os"
	"path/filepath"
	"slices"

	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/policy"
)

// RememberRepos remembers the origin of each checkout that has been looked at, and that is under a mark
// or has one inside it. A row from a worktree that was gone before it was seen is then known by its git_remote.
func (r *Resolver) RememberRepos() {
	for len(r.newMarks) > 0 {
		dir := r.newMarks[0]
		r.newMarks = r.newMarks[1:]
		r.LookBelow(dir)
	}
	for dir, result := range r.looked {
		isMarked := r.listed[dir] != "" || r.memory.Dotfiles[dir] != "" || r.memory.Renamed[dir] != ""
		if isMarked || result.Checkout == dir && r.govern(r.memory.Spellings(dir)).Class.Withholds() {
			r.rememberRepo(result.Checkout)
		}
	}
}

func (r *Resolver) rememberRepo(checkout string) {
	name := policy.RepoName(r.Origin(checkout))
	if name != "" && !slices.Contains(r.memory.Repos[name], checkout) {
		r.remember(func(m *Memory) { m.Repos[name] = sorted.Union(m.Repos[name], []string{checkout}) })
	}
}

// LookBelowAllMarks finds the checkouts that have been made under a mark since it was first seen.
func (r *Resolver) LookBelowAllMarks() {
	if r.hasLookedBelow {
		return
	}
	r.hasLookedBelow = true
	for _, dir := range r.LocalDirs() {
		r.LookBelow(dir)
	}
}

// LookBelow looks for checkouts a few levels under a marked directory, since an agent may
// only ever have worked in their worktrees.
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
