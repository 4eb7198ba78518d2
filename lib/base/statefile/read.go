package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Damaged is the error for a state file that can't be trusted.
type Damaged struct {
	Path  string
	Cause error
}

func (d *Damaged) Error() string {
	return fmt.Sprintf("%s is damaged: %v\nNothing is sent until you mend it or run `hyp-policy repair`.", d.Path, d.Cause)
}

// Document is the content of a JSON state file.
type Document interface {
	// Validate refuses what is JSON but not this format.
	Validate() error
}

// Version is the field that every format of hypkit's own begins with.
type Version struct {
	Version int `json:"version"`
}

// V1 is the current version of every such format.
var V1 = Version{1}

// Validate refuses any other version.
func (v Version) Validate() error {
	if v != V1 {
		return fmt.Errorf("its version is %d, not %d", v.Version, V1.Version)
	}
	return nil
}

// Text returns a file that a person may have saved as UTF-8 with no byte order mark.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders replace what they can't read
	return text
}

// Parse reads a document from the content of a file. Its errors quote none of that content.
func Parse(data []byte, into Document) error {
	data = Text(data)
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch err := json.Unmarshal(data, into); {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("it is empty")
	case errors.As(err, &syntax):
		return fmt.Errorf("it is not valid JSON at line %d", 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	case errors.As(err, &mismatch) && mismatch.Field == "":
		return errors.New("it is not a JSON object")
	case errors.As(err, &mismatch):
		return fmt.Errorf("%q has the wrong type", mismatch.Field)
	case err != nil:
		return err
	}
	return into.Validate()
}

// Read loads a document. An absent file is no error, and any other failure is Damaged.
func Read(path string, into Document) (found bool, err error) {
	return (*Watch)(nil).Read(path, into)
}

// readFile returns nil for an absent file. A link to nowhere is not absent.
func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(path); err != nil {
			return nil, nil
		}
		if data, err = os.ReadFile(path); err != nil {
			return nil, errors.New("it links to a file that is gone")
		}
	}
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return nil, pathErr.Err
	}
	return data, err
}

// ErrVanished is the cause of damage to a file that was seen before and is now gone.
var ErrVanished = errors.New("it has vanished")
