package statefile

import (
	"bytes"
	"maps"
	"slices"
	"sync"
)

// Watch reads state and can later tell whether any of it has changed. It compares content, since
// a file's times are too coarse to show two edits in a row. A nil Watch only reads.
type Watch struct {
	mu    sync.Mutex
	files map[string][]byte // nil for an absent file
	tests []func() bool
}

// Read is the package's Read, remembering what it saw.
func (w *Watch) Read(path string, into Document) (found bool, err error) {
	data, err := readFile(path)
	w.remember(path, data)
	if err != nil {
		return true, Unreadable(path, err)
	}
	if data == nil {
		return false, nil
	}
	if err := Parse(data, into); err != nil {
		return true, &Damaged{path, err}
	}
	return true, nil
}

// Load is the package's Load, remembering what it saw.
func (w *Watch) Load(path string, into Document) (found bool, err error) {
	found, err = w.Read(path, into)
	if found {
		return true, err
	}
	return Read(path+BackupSuffix, into)
}

func (w *Watch) remember(path string, data []byte) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.files == nil {
		w.files = map[string][]byte{}
	}
	w.files[path] = data
}

// Also adds a test for a change to something that is not one file's content.
func (w *Watch) Also(changed func() bool) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tests = append(w.tests, changed)
}

// Accept takes a file's present content as seen, after the watcher itself has written it.
func (w *Watch) Accept(path string) {
	data, _ := readFile(path) // a file that can't be read counts as changed
	w.remember(path, data)
}

// Changed reports whether anything is no longer as it was read.
func (w *Watch) Changed() bool {
	w.mu.Lock()
	files := maps.Clone(w.files)
	tests := w.tests
	w.mu.Unlock()
	for path, before := range files {
		now, err := readFile(path)
		if err != nil || (now == nil) != (before == nil) || !bytes.Equal(now, before) {
			return true
		}
	}
	return slices.ContainsFunc(tests, func(changed func() bool) bool { return changed() })
}
