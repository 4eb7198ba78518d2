package statefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// BackupSuffix ends the name of a file's second copy.
	BackupSuffix = ".spare"
	// DamagedSuffix ends the name under which a repair keeps a damaged file for its owner to look at.
	DamagedSuffix = ".damaged"
)

// Save writes a document and then its backup, which is the last good state should the file be damaged.
func Save(path string, document any) error {
	data, err := indented(document)
	if err != nil {
		return err
	}
	return SaveBytes(path, data)
}

// SaveBytes is Save for a document that is already encoded.
func SaveBytes(path string, data []byte) error {
	if err := Write(path, data); err != nil {
		return err
	}
	return Write(path+BackupSuffix, data)
}

// Load reads a saved file whose loss must not pass for a fresh start. If it is missing, its backup stands in.
func Load(path string, into Document) (found bool, err error) {
	return (*Watch)(nil).Load(path, into)
}

// Discard removes a saved file and its backup.
func Discard(path string) error {
	return errors.Join(Remove(path+BackupSuffix), Remove(path))
}

// Erase is Discard for a file that holds a secret. It also removes the copies that a repair or a
// killed writer may have left.
func Erase(path string) error {
	var err error
	for _, name := range []string{path + BackupSuffix, path} {
		for _, leftover := range []string{name + DamagedSuffix, tempPath(name + DamagedSuffix), tempPath(name)} {
			err = errors.Join(err, os.RemoveAll(leftover))
		}
	}
	return errors.Join(err, Discard(path))
}

// Replace writes a document over a damaged file, of which it keeps a copy.
func Replace(path string, document any) error {
	if err := keepDamaged(path); err != nil {
		return err
	}
	return WriteJSON(path, document)
}

// keepDamaged copies the file if it can, because an absent file would for a moment mean something else.
func keepDamaged(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return Quarantine(path)
	}
	return Write(path+DamagedSuffix, data)
}

// Quarantine renames a damaged file, if it is there, so that nothing reads it.
func Quarantine(path string) error {
	if !Exists(path) {
		return nil
	}
	_ = os.RemoveAll(path + DamagedSuffix) // if this fails, so does the rename
	return Rename(path, path+DamagedSuffix)
}

// Repairs lists what a repair did.
type Repairs []Repair

// Repair says what became of one damaged file, and what follows from that.
type Repair struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
}

// Add records a repair.
func (r *Repairs) Add(path, outcome string) { *r = append(*r, Repair{path, outcome}) }

// DocumentOf is a pointer to a T that is a Document.
type DocumentOf[T any] interface {
	*T
	Document
}

// Restore replaces a saved file with its backup if it is damaged. If the backup is no good either,
// both are quarantined, and ifLost says what follows. A file that merely can't be read is left alone.
func Restore[T any, P DocumentOf[T]](report *Repairs, path, ifLost string) error {
	if _, err := Load(path, P(new(T))); !IsDamage(err) {
		return err
	}
	found, err := Read(path+BackupSuffix, P(new(T)))
	if err != nil && !IsDamage(err) {
		return err
	}
	if found && err == nil {
		report.Add(path, "Restored from its backup.")
		return RestoreBytes(path)
	}
	report.Add(path, "No good copy was left. "+ifLost)
	return errors.Join(Quarantine(path+BackupSuffix), Quarantine(path))
}

// RestoreBytes copies a file's backup over it.
func RestoreBytes(path string) error {
	data, err := os.ReadFile(path + BackupSuffix)
	if err != nil {
		return err
	}
	if err := keepDamaged(path); err != nil {
		return err
	}
	return Write(path, data)
}

// RestoreAll is Restore for each JSON file of a directory.
func RestoreAll[T any, P DocumentOf[T]](report *Repairs, dir, ifLost string) error {
	paths, err := SavedFiles(dir)
	for _, path := range paths {
		err = errors.Join(err, Restore[T, P](report, path, ifLost))
	}
	return err
}

// SavedFiles lists the JSON files of a directory, with those of which only the backup is left.
func SavedFiles(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	listed := map[string]bool{}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), BackupSuffix)
		if strings.HasSuffix(name, ".json") && !listed[name] {
			listed[name] = true
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}
