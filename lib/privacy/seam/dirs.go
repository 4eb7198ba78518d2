package seam

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/privacy/policy"
)

// Locate says what the marks make of a directory.
func (v *View) Locate(dir string) *policy.Place { return v.policy.Places.Locate(dir) }

// Ignores reports whether rows from the directory go unrecorded.
func (v *View) Ignores(cwd string) bool { return v.Locate(cwd).Class == policy.Ignore }

// MarkedDir is a marked directory, for showing.
type MarkedDir struct {
	Dir   string       `json:"dir"`
	Class policy.Class `json:"-"`
	State string       `json:"class"`
	// By is "list", ".hypignore", or "remembered" for a .hypignore whose directory is gone or replaced.
	By string `json:"by"`
}

// LookForMarks finds the dotfiles and symlinks above every cached row that can be read.
func (v *View) LookForMarks(ctx context.Context) {
	for _, partition := range v.Listing.Partitions {
		_, _ = v.Survey(ctx, partition, Query{Audience: Replay})
	}
}

// MarkedDirs returns the list's entries and the dotfiles that have been seen.
func (v *View) MarkedDirs() []MarkedDir {
	marks, _ := v.policy.Places.Seen()
	dirs := []MarkedDir{}
	for _, mark := range marks.Listed {
		dirs = append(dirs, MarkedDir{mark.Dir, mark.Class, mark.Class.String(), "list"})
	}
	for dir, dotfile := range marks.Dotfiles {
		by := policy.DotfileName
		if _, err := os.Lstat(filepath.Join(dir, by)); err != nil {
			by = "remembered"
		}
		dirs = append(dirs, MarkedDir{dir, dotfile.Class, dotfile.Class.String(), by})
	}
	slices.SortStableFunc(dirs, func(a, b MarkedDir) int { return strings.Compare(a.Dir, b.Dir) })
	return dirs
}

// LocalDirs returns the marked directories whose rows stay on the machine.
func (v *View) LocalDirs() []string {
	dirs := []string{}
	for _, dir := range v.MarkedDirs() {
		if dir.Class.Withholds() {
			dirs = append(dirs, dir.Dir)
		}
	}
	return slices.Compact(dirs)
}
