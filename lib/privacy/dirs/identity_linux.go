package dirs

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// IdentityOf returns a directory's inode and time of birth. It is "" where there is no such time, since a
// new directory often gets an old one's inode. The device's number is left out, as a reboot can change it.
func IdentityOf(dir string) string {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &info)
	if err != nil || info.Mask&unix.STATX_BTIME == 0 {
		return ""
	}
	return fmt.Sprintf("%d %d.%d", info.Ino, info.Btime.Sec, info.Btime.Nsec)
}
