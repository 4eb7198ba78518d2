package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sort"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/statefile"
)

const (
	indexMagic  = "hypkeys1"
	windowBytes = 1024 * keyBytes
)

// index is a file of the sorted hashes of one segment's or table's part ids, and then a trailer.
// It is derived, so one that is missing or of another version is built again.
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
	size, _ := file.Seek(0, io.SeekEnd)
	count, found := int(size/keyBytes)-1, make([]byte, keyBytes)
	if _, err := file.ReadAt(found, size-keyBytes); err != nil || !bytes.Equal(found, trailer(count)) {
		return nil, errors.Join(errors.New("the index is cut short"), file.Close())
	}
	return &index{file: file, count: count}, nil
}

// buildIndex writes the index of the part ids that list gives to add.
func buildIndex(state statefile.Dir, path string, list func(add func(partID []byte)) error) error {
	keys := &sorter{state: state}
	defer keys.close()
	var addErr error
	err := list(func(partID []byte) {
		if addErr == nil && len(partID) > 0 {
			addErr = keys.add(xxh3.Hash128(partID), 0)
		}
	})
	if err = cmp.Or(addErr, err); err != nil {
		return err
	}
	staging, err := newStagingFile(state)
	if err != nil {
		return err
	}
	defer staging.close()
	out, count := bufio.NewWriterSize(staging, 64<<10), 0
	err = keys.drain(func(e *entry) error {
		count++
		_, err := out.Write(e.key())
		return err
	})
	_, _ = out.Write(trailer(count)) // Flush reports it
	if err = cmp.Or(err, out.Flush(), staging.Sync()); err != nil {
		return err
	}
	return staging.publish(path)
}

// has reports whether the index holds key. Keys must be asked for in rising order: few of them cost
// a search each, and many cost one pass over the file.
func (x *index) has(key []byte) (found bool, err error) {
	for {
		for ; len(x.window) > 0; x.window = x.window[keyBytes:] {
			if order := bytes.Compare(x.window[:keyBytes], key); order >= 0 {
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
func (x *index) seek(key []byte) (err error) {
	if x.room == nil {
		x.room = make([]byte, windowBytes)
	}
	x.next += sort.Search(x.count-x.next, func(i int) bool {
		_, readErr := x.file.ReadAt(x.room[:keyBytes], int64(x.next+i)*keyBytes)
		err = cmp.Or(err, readErr)
		return bytes.Compare(x.room[:keyBytes], key) >= 0
	})
	x.window = x.room[:min(windowBytes, (x.count-x.next)*keyBytes)]
	_, readErr := x.file.ReadAt(x.window, int64(x.next)*keyBytes)
	x.next += len(x.window) / keyBytes
	return cmp.Or(err, readErr)
}
