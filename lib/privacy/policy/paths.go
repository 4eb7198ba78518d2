package policy

import (
	"iter"
	"path/filepath"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// spelling says which spellings of a path match a mark.
type spelling struct{ foldCase bool }

// fold returns one text for all those spellings.
func (s spelling) fold(path string) string {
	path = norm.NFC.String(path)
	if s.foldCase {
		return cases.Fold().String(path)
	}
	return path
}

// foldName is fold for a name from another machine, whose letter case may not count.
func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// SameDir reports whether two clean paths name one directory, whatever their Unicode form.
func SameDir(a, b string, foldCase bool) bool {
	s := spelling{foldCase}
	return s.fold(a) == s.fold(b)
}

// CleanDir returns "" for what is not an absolute path. It cuts one that is longer than a path can
// be, since no mark lies deeper than that.
func CleanDir(path string) string {
	const longest = 4096
	if !filepath.IsAbs(path) {
		return ""
	}
	path = filepath.Clean(path)
	if len(path) > longest {
		return strings.Clone(filepath.Dir(path[:longest]))
	}
	return path
}

// Upward yields a clean absolute path and each directory above it. It yields nothing for "".
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path; dir != "" && yield(dir) && dir != "/"; {
			dir = dir[:max(strings.LastIndexByte(dir, '/'), 1)]
		}
	}
}

// IsUnder reports whether a clean path is dir or lies under it, by whole segments.
func IsUnder(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || dir == "/" || rest[0] == '/')
}
