package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openNameless makes a file in the directory that has no name, and so goes when the process does, unless
// link gives it one. Some file systems, such as NFS, can't.
func openNameless(dir string) (file *os.File, link func(path string) error, err error) {
	file, err = os.OpenFile(dir, unix.O_TMPFILE|os.O_WRONLY, 0o600)
	link = func(path string) error {
		open := fmt.Sprint("/proc/self/fd/", file.Fd())
		return unix.Linkat(unix.AT_FDCWD, open, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
	}
	return file, link, err
}
