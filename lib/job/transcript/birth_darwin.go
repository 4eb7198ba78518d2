package transcript

import "golang.org/x/sys/unix"

// birthTime returns when a file was made, in nanoseconds, or 0 if the file system doesn't say.
func birthTime(path string) int64 {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return 0
	}
	return stat.Btim.Nano()
}
