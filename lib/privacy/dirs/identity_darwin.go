package dirs

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// IdentityOf returns a directory's inode and time of birth, or "". APFS gives a volume a new device number
// at a reboot, so that is left out.
func IdentityOf(dir string) string {
	var info unix.Stat_t
	if unix.Stat(dir, &info) != nil || info.Btim.Nano() <= 0 {
		return ""
	}
	return fmt.Sprintf("%d %d", info.Ino, info.Btim.Nano())
}
