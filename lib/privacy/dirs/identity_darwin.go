package dirs

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// IdentityOf returns a directory's device, inode and time of birth, or "".
func IdentityOf(dir string) string {
	var info unix.Stat_t
	if unix.Stat(dir, &info) != nil || info.Btim.Nano() <= 0 {
		return ""
	}
	return fmt.Sprintf("%d %d %d", info.Dev, info.Ino, info.Btim.Nano())
}
