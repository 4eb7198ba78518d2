package policy

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// directoryID includes the time of birth, since a new directory often gets an old one's inode.
// It is "" if the directory can't be examined.
func directoryID(dir string) string {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &info) != nil {
		return ""
	}
	return fmt.Sprintf("%d %d.%d", info.Ino, info.Btime.Sec, info.Btime.Nsec)
}
