package segment

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sort"

	"github.com/zeebo/xxh3"
)

const (
	indexMagic  = "hypkeys1"
	windowBytes = 1024 * keyBytes
)

// index is a file of the sorted hashes of some part ids, and then a trailer.
type index struct {
	file   *os.File
	count  int
	window []byte // the keys not yet passed among those last read
	next   int    // the first key after window
	room   []byte
}

func trailer(count int) []byte {
	return binary.BigEndian.AppendUint64([]byte(indexMagic), uint64(count))
}

func openIndex(path string) (*index, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, _ := file.Seek(0, io.SeekEnd) // if this fails, so does the read
	count := int(size/keyBytes) - 1
	found := make([]byte, keyBytes)
	_, err = file.ReadAt(found, size-keyBytes)
	if err != nil || !bytes.Equal(found, trailer(count)) {
		return nil, errors.Join(fmt.Errorf("%s is cut short", path), file.Close())
	}
	return &index{file: file, count: count}, nil
}

// indexWriter writes an index to a staging file, from keys in rising order.
type indexWriter struct {
	file  *stagingFile
	out   *bufio.Writer
	count int
}

func newIndexWriter(space workspace) (*indexWriter, error) {
	file, err := space.newFile()
	if err != nil {
		return nil, err
	}
	return &indexWriter{file: file, out: bufio.NewWriterSize(file, 32<<10)}, nil
}

func (w *indexWriter) add(key xxh3.Uint128) {
	w.count++
	_, _ = w.out.Write(appendKey(w.out.AvailableBuffer(), key)) // finish reports it
}

func (w *indexWriter) finish() error {
	_, _ = w.out.Write(trailer(w.count)) // Flush reports it
	return w.out.Flush()
}

// listFunc gives add the keys of an index, in any order.
type listFunc func(add func(key xxh3.Uint128)) error

// buildIndex returns a finished index of the listed keys. The caller closes its file.
func buildIndex(space workspace, list listFunc) (*indexWriter, error) {
	keys := &sorter{space: space}
	defer keys.close()
	var addErr error
	err := list(func(key xxh3.Uint128) {
		if addErr == nil {
			addErr = keys.add(key, 0)
		}
	})
	if err != nil || addErr != nil {
		return nil, errors.Join(err, addErr)
	}
	writer, err := newIndexWriter(space)
	if err != nil {
		return nil, err
	}
	err = keys.drain(func(e entry) error {
		writer.add(e.key)
		return nil
	})
	if err == nil {
		err = writer.finish()
	}
	if err != nil {
		writer.file.close()
		return nil, err
	}
	return writer, nil
}

// each visits every key.
func (x *index) each(visit func(key xxh3.Uint128)) error {
	in := bufio.NewReader(io.NewSectionReader(x.file, 0, int64(x.count)*keyBytes))
	room := make([]byte, keyBytes)
	for range x.count {
		if _, err := io.ReadFull(in, room); err != nil {
			return err
		}
		visit(readKey(room))
	}
	return nil
}

// has reports whether the index holds key. Keys must be asked for in rising order: few of them cost
// a search each, and many cost one pass over the file.
func (x *index) has(key xxh3.Uint128) (bool, error) {
	for {
		for ; len(x.window) > 0; x.window = x.window[keyBytes:] {
			if order := compareKeys(readKey(x.window), key); order >= 0 {
				return order == 0, nil
			}
		}
		if x.next == x.count {
			return false, nil
		}
		if err := x.seek(key); err != nil {
			return false, err
		}
	}
}

// seek reads a window that starts at the first key not below the one given.
func (x *index) seek(key xxh3.Uint128) error {
	if x.room == nil {
		x.room = make([]byte, min(windowBytes, x.count*keyBytes))
	}
	var searchErr error
	x.next += sort.Search(x.count-x.next, func(i int) bool {
		_, err := x.file.ReadAt(x.room[:keyBytes], int64(x.next+i)*keyBytes)
		if err != nil {
			searchErr = err
		}
		return compareKeys(readKey(x.room), key) >= 0
	})
	if searchErr != nil {
		return searchErr
	}
	x.window = x.room[:min(windowBytes, (x.count-x.next)*keyBytes)]
	_, err := x.file.ReadAt(x.window, int64(x.next)*keyBytes)
	x.next += len(x.window) / keyBytes
	return err
}
