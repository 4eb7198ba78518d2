package policy

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"

	"hypkit/lib/base/statefile"
)

// DotfileName is the file that marks its own directory.
const DotfileName = ".hypignore"

// Places judges directories by the marks, adding to them what it finds on disk as it goes. It
// looks at each directory once, and is safe for concurrent use.
type Places struct {
	mu       sync.Mutex
	marks    Marks
	matcher  *Matcher // nil when marks has changed
	looked   map[string]sight
	located  map[string]*Place
	known    map[string]bool
	expected int // how many of known are not there
}

// sight is what is at a path.
type sight struct {
	real    string // "" if it is no directory
	blocked string
}

// NewPlaces starts from remembered marks, and looks again at them and at the known directories.
func NewPlaces(remembered Marks, known []string) *Places {
	p := &Places{marks: remembered.Clone(), looked: map[string]sight{}, located: map[string]*Place{}, known: map[string]bool{}}
	for _, mark := range remembered.Listed {
		p.visit(mark.Dir)
		p.noteCase(mark.Dir)
	}
	for _, dir := range slices.Concat(known, slices.Collect(maps.Keys(remembered.Dotfiles))) {
		p.visit(cleanDir(dir))
	}
	return p
}

// Locate says what the marks make of a directory.
func (p *Places) Locate(cwd string) *Place {
	p.mu.Lock()
	defer p.mu.Unlock()
	if place := p.located[cwd]; place != nil {
		return place
	}
	blocked := p.visit(cleanDir(cwd))
	if p.matcher == nil {
		p.matcher = NewMatcher(p.marks.Clone())
	}
	place := p.matcher.Match(cwd)
	place.Blocked = blocked
	if len(p.located) >= 1<<14 { // rows may each name another directory
		clear(p.located)
	}
	p.located[cwd] = &place
	return &place
}

// Seen returns the marks so far, and the directories that were asked about.
func (p *Places) Seen() (marks Marks, known []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.marks.Clone(), slices.Sorted(maps.Keys(p.known))
}

// Changed reports whether a dotfile or a symlink has changed since it was looked at.
func (p *Places) Changed() bool {
	marks, known := p.Seen()
	return !reflect.DeepEqual(marks, NewPlaces(marks, known).marks)
}

// visit looks at the path and above it, and returns any directory there that can't be searched.
func (p *Places) visit(path string) (blocked string) {
	if path == "" {
		return ""
	}
	for _, form := range unicodeForms(path) {
		for _, dir := range slices.Backward(slices.Collect(upward(form))) {
			seen := p.look(dir)
			if seen.blocked != "" {
				blocked = seen.blocked
			}
			if seen.real == "" || seen.blocked != "" {
				p.known[filepath.Dir(dir)] = true
				p.expect(path)
				break
			} else if dir == form {
				p.known[dir] = true
			}
		}
	}
	return blocked
}

// expect keeps an eye on a directory that is not there, since it may yet be made, with a mark.
func (p *Places) expect(path string) {
	const most = 1000 // rows from other machines name many
	if !p.known[path] && p.expected < most {
		p.known[path] = true
		p.expected++
	}
}

func (p *Places) look(path string) (seen sight) {
	seen, done := p.looked[path]
	if done {
		return seen
	}
	real := path
	if path != "/" {
		parent := p.look(filepath.Dir(path))
		if parent.real == "" || parent.blocked != "" {
			return parent
		}
		real = filepath.Join(parent.real, filepath.Base(path))
	}
	switch info, err := os.Lstat(real); {
	case isAbsent(err):
		return seen
	case err != nil:
		seen.blocked = filepath.Dir(real)
	case info.Mode().Type() == fs.ModeSymlink:
		p.looked[path] = seen // ends a loop of links
		seen = p.look(p.follow(path, real))
	case !info.IsDir():
	case real != path:
		seen = p.look(real)
	default:
		seen = p.lookForDotfile(path)
	}
	p.looked[path] = seen
	return seen
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL)
}

// follow remembers where a symlink leads, under its path as given and its real one.
func (p *Places) follow(path, real string) (target string) {
	target, err := filepath.EvalSymlinks(real)
	if err != nil { // its target is gone, but rows from there may not be
		if target, _ = os.Readlink(real); !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(real), target)
		}
		target = filepath.Clean(target)
	}
	for _, link := range []string{path, real} {
		if targets := p.marks.Links[link]; !slices.Contains(targets, target) {
			p.marks.Links[link], p.matcher = append(slices.Clip(targets), target), nil
		}
	}
	return target
}

// lookForDotfile forgets a remembered dotfile only if it was taken out of the very same directory.
func (p *Places) lookForDotfile(dir string) sight {
	before, remembered := p.marks.Dotfiles[dir]
	switch _, err := os.Lstat(filepath.Join(dir, DotfileName)); {
	case err == nil:
		p.marks.Dotfiles[dir], p.matcher = Dotfile{readDotfile(filepath.Join(dir, DotfileName)), directoryID(dir)}, nil
		p.noteCase(dir)
	case !isAbsent(err):
		return sight{real: dir, blocked: dir}
	case remembered && before.DirID != "" && before.DirID == directoryID(dir):
		delete(p.marks.Dotfiles, dir)
		p.matcher = nil
	}
	return sight{real: dir}
}

func readDotfile(path string) Class {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it could be a pipe
	if err != nil {
		return Ignore
	}
	defer file.Close() //nolint:errcheck // only read
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return Ignore
	}
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return dotfileClass(data)
}

func dotfileClass(data []byte) Class {
	for line := range bytes.FieldsFuncSeq(statefile.Text(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		if words := bytes.Fields(line); len(words) > 0 {
			if bytes.EqualFold(words[0], []byte(LocalOnly)) {
				return LocalOnly
			}
			break
		}
	}
	return Ignore
}

// noteCase finds out whether a marked directory's volume ignores case.
func (p *Places) noteCase(path string) {
	for dir := range upward(path) {
		name := filepath.Base(dir)
		other := strings.ToUpper(name)
		if other == name {
			other = strings.ToLower(name)
		}
		if info, err := os.Lstat(dir); err == nil && other != name {
			if twin, err := os.Lstat(filepath.Join(filepath.Dir(dir), other)); err == nil && os.SameFile(info, twin) {
				p.marks.Caseless, p.matcher = true, nil
			}
			return
		}
	}
}
