package policy

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func directoryID(dir string) string {
	var info unix.Stat_t
	if unix.Stat(dir, &info) != nil {
		return ""
	}
	return fmt.Sprintf("%d %d", info.Ino, info.Btim.Nano())
}
