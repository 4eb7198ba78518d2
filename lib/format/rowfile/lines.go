package rowfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/parquet-go/parquet-go"
)

// ErrDamaged stands for every fault in a Parquet file's structure. The library's own words could quote the file.
var ErrDamaged = errors.New("the Parquet file is damaged, cut short or encrypted")

// refusal is an error of our own, carried by a panic past the recursion that builds a row.
type refusal struct{ error }

// Lines calls yield with each row of any Parquet file as a JSON object, valid during the call.
// The members of an ExtraColumn become fields of the row again.
func Lines(source io.ReaderAt, size int64, yield func(line []byte) error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.error
		default: // parquet-go panics on some bad files
			err = ErrDamaged
		}
	}()
	file, err := parquet.OpenFile(source, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	checkRead(err)
	root := newNode(file.Root(), "")
	var line []byte
	for _, group := range file.RowGroups() {
		for i, chunk := range group.ColumnChunks() {
			root.leaves[i].pages = chunk.Pages()
		}
		for range group.NumRows() {
			line = root.appendRow(line[:0])
			if err := yield(line); err != nil {
				return err
			}
		}
		for _, leaf := range root.leaves {
			if leaf.more() {
				return ErrDamaged
			}
			checkRead(leaf.pages.Close())
		}
	}
	return nil
}

func checkRead(err error) {
	if _, system := errors.AsType[*fs.PathError](err); system {
		panic(refusal{err})
	} else if err != nil {
		panic(err)
	}
}

func refuse(column string, err error) {
	if err != nil {
		panic(refusal{fmt.Errorf("column %s: %w", column, err)})
	}
}

// cursor steps through the values of one leaf column of one row group.
type cursor struct {
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	values []parquet.Value // those not yet taken, in room
	room   [64]parquet.Value
}

// more reports whether a value is left. It may end the life of the values taken before.
func (c *cursor) more() bool {
	for len(c.values) == 0 {
		if c.page == nil {
			page, err := c.pages.ReadPage()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
				return false
			}
			checkRead(err)
			c.page, c.reader = page, page.Values()
		}
		n, err := c.reader.ReadValues(c.room[:])
		if !errors.Is(err, io.EOF) {
			checkRead(err)
		}
		if c.values = c.room[:n]; n == 0 {
			parquet.Release(c.page)
			c.page = nil
		}
	}
	return true
}

func (c *cursor) peek() *parquet.Value {
	if len(c.values) == 0 && !c.more() {
		panic(ErrDamaged)
	}
	return &c.values[0]
}

func (c *cursor) take() *parquet.Value {
	value := c.peek()
	c.values = c.values[1:]
	return value
}
