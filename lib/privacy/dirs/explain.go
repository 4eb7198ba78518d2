package dirs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hypkit/lib/privacy/policy"
)

// Governor is the mark that decides a directory's class.
type Governor struct {
	policy.Mark      // Class is "" if no mark withholds the directory
	IsDotfile   bool // Dir holds a .hypignore, or did
}

// Govern looks at a cwd and returns the mark over it. The list and the nearest dotfile are judged
// apart, and the stricter wins. It says what may be recorded and explains a directory to its owner;
// what may leave is for the seam to say.
func (r *Resolver) Govern(cwd string) Governor {
	r.LookAtPlace(Place{Cwd: cwd})
	return r.govern(r.memory.Dirs(Place{Cwd: cwd}))
}

func (r *Resolver) govern(spellings []policy.Dir) Governor {
	if r.listRules == nil {
		disk := r.memory.Marks()
		disk.Names = nil
		disk.Dotfiles = nil // there may be thousands, each found in turn
		r.listRules = policy.Compile(policy.Settings{Marks: r.marks}, disk)
	}
	governor := Governor{Mark: r.listRules.Govern(spellings)}
	for _, spelling := range spellings {
		for _, form := range unicodeForms(spelling.Path) {
			if dotfile := r.nearestDotfile(form); dotfile.Class.StricterThan(governor.Class) {
				governor = Governor{dotfile, true}
			}
		}
	}
	return governor
}

func (r *Resolver) nearestDotfile(path string) policy.Mark {
	for dir := range policy.Upward(path) {
		if class := r.memory.Dotfiles[dir]; class != "" {
			return policy.Mark{Dir: dir, Class: class}
		}
	}
	return policy.Mark{}
}

// IsExcepted reports whether a cwd, as written, is at or under a directory that is marked sync.
func (r *Resolver) IsExcepted(cwd string) bool {
	cwd = policy.CleanDir(cwd)
	return slices.ContainsFunc(r.marks, func(mark policy.Mark) bool {
		return mark.Class == policy.Full && policy.IsUnder(cwd, mark.Dir)
	})
}

// Project returns the directory by which work in a place is listed: the main checkout of its
// repository, or else the cwd itself.
func (r *Resolver) Project(cwd, remote, repoRoot string) string {
	top, _ := r.Repository(cwd)
	if root := policy.CleanDir(repoRoot); root != "" {
		r.Look(root)
		top = root
	}
	if mains := r.memory.Checkouts[top]; len(mains) > 0 {
		return mains[0]
	}
	if known := r.memory.Repos[policy.RepoName(remote)]; top == "" && len(known) > 0 {
		return known[0]
	}
	dir := cmp.Or(top, policy.CleanDir(cwd), cwd)
	if checkout, _, isInFolder := cutWorktreeFolder(dir); isInFolder {
		return checkout
	}
	return dir
}

// MarkedDir is a marked directory, for showing.
type MarkedDir struct {
	Dir   string       `json:"dir"`
	Class policy.Class `json:"-"`
	State string       `json:"class"`
	// By is "list", ".hypignore", "remembered" for a .hypignore that is gone, or "renamed".
	By string `json:"by"`
}

// Marked returns the list's entries and the marks that have been seen on disk.
func (r *Resolver) Marked() []MarkedDir {
	marked := []MarkedDir{}
	add := func(dir string, class policy.Class, by string) {
		marked = append(marked, MarkedDir{dir, class, class.String(), by})
	}
	for _, mark := range r.marks {
		add(mark.Dir, mark.Class, "list")
	}
	for dir, class := range r.memory.Renamed {
		add(dir, class, "renamed")
	}
	for dir, class := range r.memory.Dotfiles {
		if HasDotfile(dir) {
			add(dir, class, DotfileName)
		} else {
			add(dir, class, "remembered")
		}
	}
	slices.SortStableFunc(marked, func(a, b MarkedDir) int { return strings.Compare(a.Dir, b.Dir) })
	return marked
}

// LocalDirs returns the marked directories whose rows stay on the machine.
func (r *Resolver) LocalDirs() []string {
	local := []string{}
	for _, mark := range r.marks {
		if mark.Class.Withholds() {
			local = append(local, mark.Dir)
		}
	}
	local = slices.AppendSeq(local, maps.Keys(r.memory.Renamed))
	local = slices.AppendSeq(local, maps.Keys(r.memory.Dotfiles))
	slices.Sort(local)
	return slices.Compact(local)
}
