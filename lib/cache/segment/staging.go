package segment

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"hypkit/lib/base/statefile"
)

const stagingPrefix = ".staging-"

// workspace is where files are made before they are published.
type workspace struct {
	state  statefile.Dir
	dryRun bool // files are nameless, outside the state directory, and never published
}

// dir is on the segments' volume, so that publishing is a rename.
func (w workspace) dir() string { return w.state.Path("cache", "segments") }

// stagingFile is a file in the making. Its kernel lock tells it from one whose writer was killed.
type stagingFile struct {
	*os.File
	staged bool // it still has its staging name
}

func (w workspace) newFile() (*stagingFile, error) {
	if w.dryRun {
		file, err := ScratchFile(w.state, true)
		return &stagingFile{File: file}, err
	}
	if err := statefile.MkdirAll(w.dir()); err != nil {
		return nil, err
	}
	for {
		file, err := os.CreateTemp(w.dir(), stagingPrefix+"*")
		if err != nil {
			return nil, err
		}
		staging := &stagingFile{File: file, staged: true}
		err = tryLock(file)
		if err == nil {
			_, err = os.Stat(file.Name())
		}
		if err == nil {
			return staging, nil
		}
		staging.close()
		sweptBeforeLock := errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, os.ErrNotExist)
		if !sweptBeforeLock {
			return nil, err
		}
	}
}

// ScratchFile returns a file with no name, which is gone once it is closed. It is on the cache's
// volume, or for a dry run in the system's temporary directory.
func ScratchFile(state statefile.Dir, dryRun bool) (*os.File, error) {
	dir := os.TempDir()
	if !dryRun {
		dir = workspace{state: state}.dir()
		if err := statefile.MkdirAll(dir); err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(dir, stagingPrefix+"*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // fails only if a sweep came first
	return file, nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// publish durably moves the file, which the caller has synced, into place.
func (s *stagingFile) publish(path string) error { return s.move(path, statefile.Rename) }

func (s *stagingFile) move(path string, rename func(from, to string) error) error {
	if err := statefile.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	if err := rename(s.Name(), path); err != nil {
		return err
	}
	s.staged = false
	return nil
}

// close removes the file unless it was published. It may be called on nil.
func (s *stagingFile) close() {
	if s == nil {
		return
	}
	if s.staged {
		_ = os.Remove(s.Name()) // else a later sweep does
	}
	_ = s.Close()
}

// sweep removes what killed commands left.
func (w workspace) sweep() {
	if w.dryRun {
		return
	}
	entries, _ := os.ReadDir(w.dir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		file, err := os.OpenFile(filepath.Join(w.dir(), entry.Name()), os.O_RDWR, 0)
		if err != nil {
			continue
		}
		if err := tryLock(file); err == nil {
			_ = os.Remove(file.Name())
		}
		_ = file.Close()
	}
}
