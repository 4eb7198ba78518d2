package statefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const spareSuffix = ".spare"

// Save writes a document and a spare copy, which is the last good state should the file be damaged.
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
	return Write(path+spareSuffix, data)
}

// Load is Read for a saved file whose loss must not pass for a fresh start: the spare stands in.
func (w *Watch) Load(path string, into Document) (found bool, err error) {
	if found, err = w.Read(path, into); found {
		return true, err
	}
	return Read(path+spareSuffix, into)
}

// Discard removes a saved file and its spare.
func Discard(path string) error {
	return errors.Join(Remove(path+spareSuffix), Remove(path))
}

// Replace writes a document over a damaged file, which is kept for its owner to look at.
func Replace(path string, document any) error {
	var err error
	if data, unreadable := os.ReadFile(path); unreadable == nil {
		err = Write(path+".damaged", data) // the file must never be absent, which would mean something else
	} else {
		err = SetAside(path)
	}
	if err != nil {
		return err
	}
	return WriteJSON(path, document)
}

// SetAside renames a damaged file, if it is there, so that nothing reads it.
func SetAside(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	_ = os.RemoveAll(path + ".damaged") // if this fails, so does the rename
	return Rename(path, path+".damaged")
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

// Mend replaces a saved file with its spare if it is damaged. If the spare is no good either, both
// are set aside, and ifLost says what follows.
func Restore[T any, P interface {
	*T
	Document
}](report *Repairs, path, ifLost string) error {
	if _, err := (*Watch)(nil).Load(path, P(new(T))); err == nil {
		return nil
	}
	spare := P(new(T))
	if found, err := Read(path+spareSuffix, spare); found && err == nil {
		report.Add(path, "Restored from its spare copy.")
		return Replace(path, spare)
	}
	report.Add(path, "No good copy was left. "+ifLost)
	return errors.Join(SetAside(path+spareSuffix), SetAside(path))
}

// RestoreAll is Mend for each JSON file of a directory.
func RestoreAll[T any, P interface {
	*T
	Document
}](report *Repairs, dir, ifLost string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), spareSuffix); strings.HasSuffix(name, ".json") {
			err = errors.Join(err, Restore[T, P](report, filepath.Join(dir, name), ifLost))
		}
	}
	return err
}

// Load reads a saved file. If it is missing, its backup stands in.
func Load(path string, into Document) (found bool, err error) {
	return (*Watch)(nil).Load(path, into)
}
