package dirs

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"hypkit/lib/privacy/policy"
)

// Resolver looks at directories, each only once, and adds what it finds to a Memory. It is not safe
// for concurrent use.
type Resolver struct {
	memory *Memory
	found  *Memory // what is new to memory

	marks     []policy.Mark
	listRules *policy.Rules           // of marks and of renamed directories; nil until needed, and after a change
	listed    map[string]policy.Class // the marks that withhold, by real path
	homes     []string                // nil until needed

	// These hold what the disk has answered.
	looked     map[string]Result
	checkouts  map[string]*checkout // by their top
	gitFiles   map[string]gitConfig
	identities map[string]string // by directory
	byIdentity map[string]string
	searched   map[string]bool // the parents whose subdirectories are in identities

	newMarks         []string // found on disk, and not yet looked below
	hasLookedBelow   bool     // every mark, for checkouts
	hasSearchedMarks bool     // for directories that were moved
}

// Result is what was found at a path.
type Result struct {
	Real     string // with symlinks resolved; "" if it is no directory
	Blocked  string // a directory, .hypignore or git file at or above it that can't be opened
	Checkout string // the top of the nearest git checkout, even if the path itself is gone
	isFile   bool
}

// NewResolver looks at the directories on the list, and returns a resolver that adds to the memory.
func NewResolver(memory *Memory, marks []policy.Mark) *Resolver {
	r := &Resolver{
		memory: memory, found: NewMemory(), marks: marks,
		listed: map[string]policy.Class{}, looked: map[string]Result{}, checkouts: map[string]*checkout{},
		gitFiles: map[string]gitConfig{}, identities: map[string]string{}, byIdentity: map[string]string{},
		searched: map[string]bool{},
	}
	r.followHome()
	marks = slices.DeleteFunc(slices.Clone(marks), func(mark policy.Mark) bool { return !mark.Class.Withholds() })
	for _, mark := range marks { // first, since the way to one mark may lead through another's new name
		for _, dir := range respell(mark.Dir, memory.Links) {
			r.listed[dir] = mark.Class
		}
	}
	for _, mark := range marks {
		result := r.Look(mark.Dir)
		if result.Real != "" {
			r.listed[result.Real] = mark.Class
			r.rememberIdentity(result.Real)
		}
		r.detectFoldedCase(mark.Dir)
	}
	return r
}

// Copy returns a resolver that knows all that this one does, and shares nothing with it.
func (r *Resolver) Copy() *Resolver {
	c := *r
	c.memory = NewMemory()
	c.memory.Add(r.memory)
	c.found = NewMemory()
	c.looked = maps.Clone(r.looked)
	c.checkouts = maps.Clone(r.checkouts)
	c.gitFiles = maps.Clone(r.gitFiles)
	c.identities = maps.Clone(r.identities)
	c.byIdentity = maps.Clone(r.byIdentity)
	c.searched = maps.Clone(r.searched)
	c.newMarks = slices.Clone(r.newMarks)
	return &c
}

// Memory returns the memory, with all that has been found so far.
func (r *Resolver) Memory() *Memory { return r.memory }

// TakeFound returns what has been added to the memory since it was last called.
func (r *Resolver) TakeFound() *Memory {
	found := r.found
	r.found = NewMemory()
	return found
}

// remember makes one addition to the memory.
func (r *Resolver) remember(add func(*Memory)) {
	add(r.memory)
	add(r.found)
}

// Look examines a clean absolute path, the directories above it, and its other spellings.
func (r *Resolver) Look(path string) Result {
	result := r.lookInEachForm(path)
	for _, other := range r.memory.Spellings(path)[1:] {
		if blocked := r.lookInEachForm(other).Blocked; result.Blocked == "" {
			result.Blocked = blocked
		}
	}
	return result
}

func (r *Resolver) lookInEachForm(path string) (best Result) {
	for i, form := range unicodeForms(path) {
		result := r.look(form)
		if i == 0 || best.Real == "" && best.Blocked == "" && (result.Real != "" || result.Blocked != "") {
			best = result
		}
	}
	return best
}

func (r *Resolver) look(path string) Result {
	if result, done := r.looked[path]; done {
		return result
	}
	parent := Result{Real: "/"}
	if path != "/" {
		parent = r.look(filepath.Dir(path))
	}
	if parent.Real == "" {
		return Result{Blocked: parent.Blocked, Checkout: parent.Checkout}
	}
	r.looked[path] = Result{} // ends a loop of symlinks
	result := r.lookUnder(parent, path)
	result.Blocked = cmp.Or(parent.Blocked, result.Blocked)
	r.looked[path] = result
	return result
}

// lookUnder examines the last element of a path whose parent is a directory.
func (r *Resolver) lookUnder(parent Result, path string) Result {
	realPath := filepath.Join(parent.Real, filepath.Base(path))
	info, err := os.Lstat(realPath)
	switch {
	case isAbsent(err):
		return Result{Checkout: parent.Checkout}
	case err != nil:
		return Result{Blocked: parent.Real, Checkout: parent.Checkout}
	case info.Mode().Type() == fs.ModeSymlink:
		return r.look(r.followLink(path, realPath))
	case !info.IsDir():
		return Result{Checkout: parent.Checkout, isFile: true}
	case realPath != path:
		return r.look(realPath)
	}
	return r.lookInside(path, parent.Checkout)
}

// lookInside examines a real directory.
func (r *Resolver) lookInside(dir, checkoutAbove string) Result {
	result := Result{Real: dir, Checkout: checkoutAbove}
	r.detectRename(dir)
	_, err := os.Lstat(filepath.Join(dir, DotfileName))
	if unlessAbsent(err) != nil {
		result.Blocked = dir
		return result
	}
	var dotfileErr error
	if err == nil {
		dotfileErr = r.readDotfile(dir)
	}
	found, gitErr := r.openCheckout(dir)
	if found != nil {
		result.Checkout = dir
		r.rememberCheckout(dir, found)
	}
	if unopened, ok := errors.AsType[*fs.PathError](errors.Join(dotfileErr, gitErr)); ok {
		result.Blocked = unopened.Path
	}
	return result
}

// unlessAbsent returns nil for an error that says that there is no regular file to read.
func unlessAbsent(err error) error {
	if isAbsent(err) || errors.Is(err, errIsDirectory) || errors.Is(err, errIsSpecial) {
		return nil
	}
	return err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ELOOP)
}

// followLink remembers where a symlink leads, under the path by which it was reached and its real one.
func (r *Resolver) followLink(path, realPath string) (target string) {
	target, err := filepath.EvalSymlinks(realPath)
	if err != nil { // its target is gone, but rows from there may not be
		target, _ = os.Readlink(realPath)
		target = relativeTo(filepath.Dir(realPath), target)
	}
	r.rememberAlias(linksOf, path, target)
	r.rememberAlias(linksOf, realPath, target)
	return target
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Searched returns the directories that were looked at and have no dotfile, and the paths at which
// there was nothing. A new mark on a row that has been judged would have to appear in one of them.
func (r *Resolver) Searched() (paths []string) {
	for path, result := range r.looked {
		if result.Real == "" && !result.isFile || result.Real == path && r.memory.Dotfiles[path] == "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// HasDotfile reports whether there is a .hypignore in the directory now.
func HasDotfile(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, DotfileName))
	return err == nil
}
