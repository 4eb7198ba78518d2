package ingest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"hypkit/lib/base/statefile"
)

const stagingPrefix = ".staging-"

// stagingFile is a file in the making. Its kernel lock tells it from one whose writer was killed.
type stagingFile struct {
	*os.File
	published bool
}

// stagingDir is on the segments' volume, so that publishing is a rename.
func stagingDir(state statefile.Dir) string { return state.Path("cache", "segments") }

func newStagingFile(state statefile.Dir) (*stagingFile, error) {
	if err := statefile.MkdirAll(stagingDir(state)); err != nil {
		return nil, err
	}
	for {
		file, err := os.CreateTemp(stagingDir(state), stagingPrefix+"*")
		if err != nil {
			return nil, err
		}
		staging := &stagingFile{File: file}
		if err = tryLock(file); err == nil {
			_, err = os.Stat(file.Name())
		}
		if err == nil {
			return staging, nil
		}
		// A sweep may have come between the file's creation and its lock.
		if staging.close(); !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// publish moves the file, which the caller has synced, into place.
func (s *stagingFile) publish(path string) error {
	if err := statefile.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	err := statefile.Rename(s.Name(), path)
	s.published = err == nil
	return err
}

// close removes the file unless it was published.
func (s *stagingFile) close() {
	if s == nil {
		return
	}
	if !s.published {
		_ = os.Remove(s.Name()) // else a later sweep does
	}
	_ = s.Close()
}

// sweepStaging removes what killed commands left.
func sweepStaging(state statefile.Dir) {
	entries, _ := os.ReadDir(stagingDir(state))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		if file, err := os.OpenFile(filepath.Join(stagingDir(state), entry.Name()), os.O_RDWR, 0); err == nil {
			if tryLock(file) == nil {
				_ = os.Remove(file.Name())
			}
			_ = file.Close()
		}
	}
}
