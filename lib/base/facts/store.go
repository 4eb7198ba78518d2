// Package facts stores a growing set of small facts, so that adding or finding a few costs the same
// however many there are. A fact is a 64-bit key and a value. A key may have several values, and
// nothing is ever removed.
//
// The facts lie in a few sorted, immutable runs, each a file with a backup. The newest are kept in
// the Manifest, which the caller stores in a file of its own. Writing that file is what commits a Save:
//
//	store, err := facts.Open(dir, manifest)
//	var pending facts.Pending
//	pending.Add(key, value)
//	store.Add(&pending)
//	manifest, err = store.Save()
//	// write the manifest, and then:
//	store.RemoveUnused()
package facts

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"hypkit/lib/base/statefile"
)

const (
	maxInlineBytes = 8 << 10 // a run that is no larger stays in the manifest
	maxMergeBytes  = 8 << 20 // bounds the memory that a merge takes
)

// Manifest lists a store's runs.
type Manifest struct {
	Files  []string `json:"files,omitempty"`
	Inline []byte   `json:"inline,omitempty"`
}

// Store is a set of facts. Its reading methods are safe for concurrent use.
type Store struct {
	dir     string
	files   []*run // oldest first
	unsaved []*run // the inline run, and what has been added
}

// Open opens the runs that the manifest lists. With an error, the store has the others.
func Open(dir string, manifest Manifest) (*Store, error) {
	s := &Store{dir: dir}
	var failed error
	for _, name := range manifest.Files {
		opened, err := openFile(filepath.Join(dir, filepath.Base(name)))
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		s.files = append(s.files, opened)
	}
	if len(manifest.Inline) > 0 {
		inline, err := openBytes(manifest.Inline)
		if err != nil {
			return s, errors.Join(failed, &statefile.Damaged{Path: dir, Cause: err})
		}
		s.unsaved = append(s.unsaved, inline)
	}
	return s, failed
}

// Add takes in the pending facts, in memory, and leaves pending empty. The lookups that led to them may have
// read much of the store, so it lets go of what was read.
func (s *Store) Add(pending *Pending) {
	if len(pending.entries) > 0 {
		s.unsaved = append(s.unsaved, pending.toRun())
	}
	*pending = Pending{}
	for _, r := range s.files {
		clear(r.blocks)
	}
}

// Range calls visit with each fact whose key is from first to last, in no fixed order and perhaps
// more than once. visit must not change the value.
func (s *Store) Range(first, last uint64, visit func(key uint64, value []byte)) error {
	for _, runs := range [...][]*run{s.files, s.unsaved} {
		for _, r := range runs {
			if err := r.visit(first, last, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Get returns a key's values.
func (s *Store) Get(key uint64) (values [][]byte, err error) {
	err = s.Range(key, key, func(_ uint64, value []byte) { values = append(values, value) })
	return values, err
}

// Save writes what has been added, and returns the manifest that commits it. Runs of about the same
// size are merged, so their number grows with the logarithm of the facts.
func (s *Store) Save() (Manifest, error) {
	var size int64
	for _, r := range s.unsaved {
		size += r.size
	}
	for size > maxInlineBytes && len(s.files) > 0 {
		newest := s.files[len(s.files)-1]
		if newest.size > 2*size || newest.size+size > maxMergeBytes {
			break
		}
		size += newest.size
		s.unsaved = append(s.unsaved, newest)
		s.files = s.files[:len(s.files)-1]
	}
	if size <= maxMergeBytes && len(s.unsaved) > 1 {
		if err := s.mergeUnsaved(size); err != nil {
			return Manifest{}, err
		}
	}
	if size > maxInlineBytes {
		if err := s.writeUnsaved(); err != nil {
			return Manifest{}, err
		}
	}
	return s.manifest(), nil
}

// mergeUnsaved makes one run of those that are unsaved, which have that many bytes. Unlike a lookup, it keeps no
// block that it has read.
func (s *Store) mergeUnsaved(size int64) error {
	const usualFactBytes = 20
	all := Pending{entries: make([]entry, 0, size/usualFactBytes), values: make([]byte, 0, size/2)}
	for _, r := range s.unsaved {
		for i := range r.blocks {
			b, err := r.readBlock(i)
			if err != nil {
				return err
			}
			for at := range b.count() {
				all.Add(b.key(at), b.value(at))
			}
		}
	}
	s.unsaved = []*run{all.toRun()}
	return nil
}

func (s *Store) writeUnsaved() error {
	for _, r := range s.unsaved {
		r.path = filepath.Join(s.dir, uuid.NewString()+".facts")
		if err := statefile.SaveBytes(r.path, r.inMemory); err != nil {
			return err
		}
		opened, err := openFile(r.path)
		if err != nil {
			return err
		}
		s.files = append(s.files, opened)
	}
	s.unsaved = nil
	return nil
}

func (s *Store) manifest() (manifest Manifest) {
	for _, r := range s.files {
		manifest.Files = append(manifest.Files, r.name())
	}
	if len(s.unsaved) > 0 {
		manifest.Inline = s.unsaved[0].inMemory
	}
	return manifest
}

// RemoveUnused deletes the runs that were merged away, or that a killed writer never committed.
func (s *Store) RemoveUnused() {
	used := s.manifest().Files
	entries, _ := os.ReadDir(s.dir) // what is missed now goes next time
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), statefile.BackupSuffix)
		if !slices.Contains(used, name) && !strings.HasSuffix(name, statefile.DamagedSuffix) {
			_ = os.Remove(filepath.Join(s.dir, entry.Name()))
		}
	}
}

// Verify reads every fact, to find damage that would otherwise show only when one is asked for.
func (s *Store) Verify() (err error) {
	for _, r := range s.files {
		err = errors.Join(err, r.verify())
	}
	return err
}

// Repair restores each damaged run from its backup. It returns the manifest without the runs for
// which that failed, and whether there were any.
func Repair(dir string, manifest Manifest, report *statefile.Repairs) (kept Manifest, lost bool, err error) {
	kept.Inline = manifest.Inline
	for _, name := range manifest.Files {
		whole, err := repairFile(filepath.Join(dir, filepath.Base(name)), report)
		if err != nil {
			return manifest, false, err
		}
		if whole {
			kept.Files = append(kept.Files, name)
		}
	}
	return kept, len(kept.Files) < len(manifest.Files), nil
}

func repairFile(path string, report *statefile.Repairs) (whole bool, err error) {
	if err := verifyFile(path); !statefile.IsDamage(err) {
		return true, err
	}
	err = verifyFile(path + statefile.BackupSuffix)
	if statefile.IsDamage(err) {
		return false, statefile.Quarantine(path)
	}
	if err != nil {
		return false, err
	}
	report.Add(path, "Restored from its backup.")
	return true, statefile.RestoreBytes(path)
}

// Validate refuses a manifest whose inline run is damaged.
func (m Manifest) Validate() error {
	if len(m.Inline) == 0 {
		return nil
	}
	inline, err := openBytes(m.Inline)
	if err != nil || inline.verify() != nil {
		return errChecksum
	}
	return nil
}
