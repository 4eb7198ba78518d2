package dirs

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
)

func (r *Resolver) rememberDotfile(dir string, class policy.Class) {
	if r.memory.Dotfiles[dir] != class {
		r.remember(func(m *Memory) { m.Dotfiles[dir] = class })
		r.detectFoldedCase(dir)
		r.newMarks = append(r.newMarks, dir)
	}
	r.rememberIdentity(dir)
}

// readDotfile remembers a directory's dotfile. One that can't be opened is a mark of one class or the
// other, so until that is known it keeps rows local.
func (r *Resolver) readDotfile(dir string) error {
	text, err := readSmallFile(filepath.Join(dir, DotfileName))
	if err := unlessAbsent(err); err != nil {
		r.rememberDotfile(dir, cmp.Or(r.memory.Dotfiles[dir], policy.LocalOnly))
		return err
	}
	r.rememberDotfile(dir, dotfileClass(text))
	return nil
}

var (
	errIsDirectory = errors.New("it is a directory")
	errIsSpecial   = errors.New("it is not a regular file")
)

// readSmallFile reads the start of a file that anyone may have put there, and so could be a pipe.
func readSmallFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errIsDirectory
	case !info.Mode().IsRegular():
		return nil, errIsSpecial
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(file, 1<<20))
	return statefile.Text(data), err
}

// dotfileClass returns Ignore for any text that doesn't say local-only.
func dotfileClass(text []byte) policy.Class {
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		words := bytes.Fields(line)
		if len(words) == 0 {
			continue
		}
		if bytes.EqualFold(words[0], []byte(policy.LocalOnly)) {
			return policy.LocalOnly
		}
		break
	}
	return policy.Ignore
}

func (r *Resolver) rememberIdentity(dir string) {
	if identity := r.identityOf(dir); identity != "" && r.memory.Identities[identity] != dir {
		r.remember(func(m *Memory) { m.Identities[identity] = dir })
	}
}

// detectRename marks a directory that was marked under another name.
func (r *Resolver) detectRename(dir string) {
	if len(r.memory.Identities)+len(r.memory.Moved) == 0 {
		return
	}
	identity := r.identityOf(dir)
	classes := []policy.Class{r.memory.Moved[identity]}
	if former, known := r.memory.Identities[identity]; known && !policy.SameDir(former, dir, r.memory.FoldCase) {
		if class := r.memory.Dotfiles[former]; class != "" {
			r.rememberDotfile(dir, class)
		}
		classes = append(classes, r.listed[former], r.memory.Renamed[former])
	}
	class := strictest(classes...)
	if class == "" || r.listed[dir] != "" {
		return
	}
	if r.memory.Renamed[dir] != class {
		r.remember(func(m *Memory) { m.Renamed[dir] = class })
		r.listRules = nil
		r.newMarks = append(r.newMarks, dir)
	}
	r.rememberIdentity(dir)
}

func strictest(classes ...policy.Class) (found policy.Class) {
	for _, class := range classes {
		if class.StricterThan(found) {
			found = class
		}
	}
	return found
}

// KeepFollowing comes before a name loses its mark, which on the list has the given class. If the
// directory has moved to a place that hasn't been seen yet, it is still marked when it is found there.
func (r *Resolver) KeepFollowing(name string, listed policy.Class) {
	names := respell(name, r.memory.Links)
	for identity, dir := range r.memory.Identities {
		if !slices.Contains(names, dir) || IdentityOf(dir) == identity {
			continue
		}
		if class := strictest(listed, r.memory.Renamed[dir], r.memory.Dotfiles[dir]); class != "" {
			r.remember(func(m *Memory) { m.Moved[identity] = class })
		}
	}
}

// detectFoldedCase finds out whether a marked directory's volume ignores case, by asking for the
// nearest directory that exists under a name of the other case.
func (r *Resolver) detectFoldedCase(path string) {
	if r.memory.FoldCase {
		return
	}
	for dir := range policy.Upward(path) {
		name := filepath.Base(dir)
		otherName := strings.ToUpper(name)
		if otherName == name {
			otherName = strings.ToLower(name)
		}
		info, err := os.Lstat(dir)
		if err != nil || otherName == name {
			continue
		}
		other, err := os.Lstat(filepath.Join(filepath.Dir(dir), otherName))
		if err == nil && os.SameFile(info, other) {
			r.remember(func(m *Memory) { m.FoldCase = true })
			r.listRules = nil
		}
		return
	}
}

// Alias says that a row made under Path was also made under Target.
type Alias struct{ Path, Target string }

// Forget removes what is remembered about a directory, under the given path and its real one. It
// returns the aliases that went. Whatever is still on disk is found again by the next look.
func (m *Memory) Forget(path string) (aliases []Alias) {
	names := unicodeForms(path)
	if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		names = append(names, filepath.Join(parent, filepath.Base(path)))
	}
	if realPath, err := filepath.EvalSymlinks(path); err == nil {
		names = append(names, realPath)
	}
	for _, name := range names {
		if len(m.Links[name])+len(m.Checkouts[name])+len(m.Worktrees[name]) > 0 {
			for _, target := range m.Spellings(name)[1:] {
				aliases = append(aliases, Alias{name, target})
			}
		}
	}
	for _, name := range names {
		delete(m.Dotfiles, name)
		delete(m.Links, name)
		delete(m.Checkouts, name)
		delete(m.Worktrees, name)
		m.ForgetRename(name)
	}
	return aliases
}

// ForgetRename removes the mark that a directory has for having been renamed, and stops following it.
func (m *Memory) ForgetRename(path string) {
	delete(m.Renamed, path)
	identity := IdentityOf(path)
	delete(m.Moved, identity)
	if m.Dotfiles[path] == "" {
		maps.DeleteFunc(m.Identities, func(id, dir string) bool { return id == identity || dir == path })
	}
}
