package dirs

import (
	"errors"
	"io/fs"
	"os"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
)

// followHome notices state that was carried to a laptop where the home directory has another path. It takes the
// old path for a symlink to the new, so that a mark in either covers the same place in the other.
func (r *Resolver) followHome() {
	former, home := r.memory.Home, policy.CleanDir(expandTilde("~"))
	if home == former || home == "" || home == "/" || !statefile.Exists(home) {
		return
	}
	if former != "" {
		if _, err := os.Lstat(former); !errors.Is(err, fs.ErrNotExist) {
			return // a command was only run with another HOME
		}
		r.remember(func(m *Memory) { m.Links[former] = sorted.Union(m.Links[former], []string{home}) })
	}
	r.remember(func(m *Memory) { m.Home = home })
}
