package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hypkit/lib/base/fault"
)

// Damaged is the error for a state file that can't be trusted.
type Damaged struct {
	Path  string
	Cause error
}

func (d *Damaged) Error() string { return fmt.Sprintf("%s is damaged: %v", d.Path, d.Cause) }

// Kind tells package fault what this is.
func (d *Damaged) Kind() fault.Kind { return fault.Damaged }

// Hint gives the next step.
func (d *Damaged) Hint() string {
	return "Nothing is sent until you mend it or run `hyp-policy repair`."
}

// IsDamage reports whether the error is about a file's content, and not about being allowed to read it.
func IsDamage(err error) bool {
	var damaged *Damaged
	return errors.As(err, &damaged)
}

// ErrVanished is the cause of damage to a file that was seen before and is now gone.
var ErrVanished = errors.New("it has vanished")

// Unreadable turns a failure to read a state file into the error that commands report. A denied
// permission is not damage: the file may well be whole, so no repair may replace it.
func Unreadable(path string, cause error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	if errors.Is(cause, fs.ErrPermission) {
		err := fault.New(fault.Permission, "%s can't be read: %w", path, cause)
		return fault.WithHint(err, "Nothing is sent until it can be. Check its owner and mode; it needs no repair.")
	}
	return &Damaged{path, cause}
}

// Document is the content of a JSON state file.
type Document interface {
	// Validate refuses what is JSON but not this format.
	Validate() error
}

// Version is the field with which every format of hypkit's own begins.
type Version struct {
	Version int `json:"version"`
}

// V1 is the first version of a format.
var V1 = Version{1}

// Validate refuses any version but the first.
func (v Version) Validate() error { return v.AtMost(1) }

// AtMost refuses a version that this release doesn't know.
func (v Version) AtMost(newest int) error {
	if v.Version < 1 || v.Version > newest {
		return fmt.Errorf("its version is %d, not %d", v.Version, newest)
	}
	return nil
}

// Text returns a file that a person may have saved as UTF-8 with no byte order mark.
func Text(data []byte) []byte {
	// The decoders replace what they can't read, so there is no error.
	text, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	return text
}

// Parse reads a document from the content of a file. Its errors quote no value of that content.
func Parse(data []byte, into Document) error {
	data = Text(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
	err := json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not valid JSON at line %d", 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return wrongType(mismatch.Field)
	}
	if err != nil {
		return err
	}
	if edited, ok := into.(HandEdited); ok {
		if err := checkKeys(data, edited.ObeyedKeys()); err != nil {
			return err
		}
	}
	return into.Validate()
}

// wrongType names a key as the file spells it. The decoder's path also has the names of embedded Go
// structs, which begin with a capital as none of our keys does.
func wrongType(path string) error {
	var keys []string
	for key := range strings.SplitSeq(path, ".") {
		if key != "" && !unicode.IsUpper(rune(key[0])) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return errors.New("it is not a JSON object")
	}
	return fmt.Errorf("%q has the wrong type", strings.Join(keys, "."))
}

// Read loads a document. An absent file is no error. Any other failure is as Unreadable describes.
func Read(path string, into Document) (found bool, err error) {
	return (*Watch)(nil).Read(path, into)
}

// readFile returns nil for an absent file. A link to nowhere is not absent.
func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if !Exists(path) {
		return nil, nil
	}
	data, err = os.ReadFile(path) // it may have been made just now
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it links to a file that is gone")
	}
	return data, err
}

// Exists reports whether anything may be at the path. Only a sure answer counts as absent.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// ErrIncomplete is the cause of damage to a file of hypkit's own that is JSON but lacks what it must hold.
var ErrIncomplete = errors.New("a part of it is missing")
