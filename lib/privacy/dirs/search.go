package dirs

import (
	"os"
	"path/filepath"

	"hypkit/lib/privacy/policy"
)

// This file searches near the marks, for what no row leads to: checkouts of which an agent only ever used
// a worktree, and directories that were moved.

// mostToSearch bounds the directories of one search.
const mostToSearch = 2000

// subdirectories returns up to most of them.
func subdirectories(parent string, most int) (dirs []string) {
	entries, _ := os.ReadDir(parent) // one that can't be listed shows nothing
	for _, entry := range entries {
		if entry.IsDir() && len(dirs) < most {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

// near returns a directory and those up to three levels below it. It goes into only those that enter accepts.
func near(dir string, enter func(string) bool) []string {
	const deepest = 3
	all := []string{dir}
	for depth, next := 0, 0; depth < deepest; depth++ {
		for end := len(all); next < end; next++ {
			if enter(all[next]) {
				all = append(all, subdirectories(all[next], mostToSearch-len(all))...)
			}
		}
	}
	return all
}

// LookBelow looks for checkouts a few levels under a marked directory.
func (r *Resolver) LookBelow(mark string) {
	isNoCheckout := func(dir string) bool {
		result := r.Look(dir)
		return result.Checkout != result.Real
	}
	for _, dir := range near(mark, isNoCheckout) {
		r.Look(dir)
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

// Finish ends a round of looking. It looks below the marks that were found, and remembers the names by
// which a directory that isn't here may be placed.
func (r *Resolver) Finish() {
	for len(r.newMarks) > 0 {
		dir := r.newMarks[0]
		r.newMarks = r.newMarks[1:]
		r.LookBelow(dir)
	}
	for dir, result := range r.looked {
		isCheckout := result.Checkout == dir
		isMarked := r.listed[dir] != "" || r.memory.Dotfiles[dir] != "" || r.memory.Renamed[dir] != ""
		wasCheckout, isKnown := r.memory.Names[dir]
		isNews := !isKnown || isCheckout && !wasCheckout
		if !isNews || result.Real == "" || !isMarked && !isCheckout || r.isHomeOrAbove(dir) {
			continue
		}
		if isMarked || r.isWithheldCheckout(dir) {
			r.remember(func(m *Memory) { m.Names[dir] = isCheckout })
		}
	}
}

// isWithheldCheckout leaves out worktrees, whose names say what was done in them and not whose they are.
func (r *Resolver) isWithheldCheckout(dir string) bool {
	return !r.checkouts[dir].isLinked && r.govern(r.memory.Dirs(Place{Cwd: dir})).Class.Withholds()
}

// Seen is a directory that was there when a session touched it.
type Seen struct{ Dir, Identity string }

// SeenAt returns the directories at and above a path that has been looked at, as far as they exist and
// might be moved.
func (r *Resolver) SeenAt(path string) (seen []Seen) {
	for dir := range policy.Upward(path) {
		if r.isHomeOrAbove(dir) {
			break
		}
		if r.looked[dir].Real != "" && r.identityOf(dir) != "" {
			seen = append(seen, Seen{dir, r.identityOf(dir)})
		}
	}
	return seen
}

// identityOf is IdentityOf, asked once.
func (r *Resolver) identityOf(dir string) string {
	identity, isKnown := r.identities[dir]
	if !isKnown {
		identity = IdentityOf(dir)
		r.identities[dir] = identity
		r.byIdentity[identity] = dir
	}
	return identity
}

// follow looks for a directory that is no longer where it was seen: beside that place, and near each mark.
func (r *Resolver) follow(seen Seen) {
	if r.identityOf(seen.Dir) == seen.Identity {
		return
	}
	if parent := filepath.Dir(seen.Dir); !r.searched[parent] {
		r.searched[parent] = true
		r.identifyAll(subdirectories(parent, mostToSearch))
	}
	if !r.hasSearchedMarks {
		r.hasSearchedMarks = true
		for _, mark := range r.LocalDirs() {
			r.identifyAll(near(mark, func(string) bool { return true }))
		}
	}
	if now := r.byIdentity[seen.Identity]; now != "" {
		r.rememberAlias(movesOf, seen.Identity, now)
	}
}

func (r *Resolver) identifyAll(dirs []string) {
	for _, dir := range dirs {
		r.identityOf(dir)
	}
}
