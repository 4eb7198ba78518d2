package rowfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"hypkit/lib/format/parquet"
)

// ErrDamaged is wrapped by the error for any fault in a Parquet file's structure.
var ErrDamaged = errors.New("the Parquet file is damaged, cut short or encrypted")

// Lines calls yield with each row of any Parquet file as a JSON object, valid during the call.
// The members of an ExtraColumn become fields of the row again.
func Lines(source io.ReaderAt, size int64, yield func(line []byte) error) error {
	a := new(assembler)
	schema, err := a.file.OpenTree(source, size)
	if err != nil {
		return readError(err)
	}
	root, err := newField(schema, "")
	if err != nil {
		return err
	}
	for group := range a.file.Groups() {
		if err := a.readGroup(root, group, yield); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) readGroup(root *field, group int, yield func(line []byte) error) error {
	for _, leaf := range root.leaves {
		leaf.stream.Start(&a.file, group, leaf.Node)
	}
	for range a.file.GroupRows(group) {
		a.line = a.line[:0]
		a.appendRow(root)
		if err := a.fault(); err != nil {
			return err
		}
		if err := yield(a.line); err != nil {
			return err
		}
	}
	for _, leaf := range root.leaves {
		if leaf.stream.Peek() != nil {
			a.fail(ErrDamaged)
		}
	}
	return a.fault()
}

// fault returns why the line is not the row. A page that can't be read is the cause of any other fault.
func (a *assembler) fault() error {
	if err := a.file.Err(); err != nil {
		return readError(err)
	}
	return a.err
}

// readError calls an error damage, unless it is the system's or a stated limit.
func readError(err error) error {
	_, isSystem := errors.AsType[*fs.PathError](err)
	if isSystem || errors.Is(err, parquet.ErrLimit) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}
