// Package statefile reads and writes the files under the state directory: durable writes, backups,
// locks, and the error for a damaged file.
package statefile

import "path/filepath"

// Dir is the absolute path of a state directory.
type Dir string

// Path joins elements to the state directory.
func (d Dir) Path(elements ...string) string {
	return filepath.Join(string(d), filepath.Join(elements...))
}

// HypkitPath joins elements to the part of the state directory that only hypkit uses.
func (d Dir) HypkitPath(elements ...string) string {
	return d.Path("hypkit", filepath.Join(elements...))
}

// CursorsDir returns the directory that holds each destination's cursor.
func (d Dir) CursorsDir() string { return d.HypkitPath("cursors") }
