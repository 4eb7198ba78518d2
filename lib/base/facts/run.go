package facts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"sync/atomic"

	"hypkit/lib/base/statefile"
)

// A run is blocks, then their directory, then a trailer. Numbers are little-endian.
//
//	block:      count (4 bytes), the keys (8 each), where each value ends (4 each), the values, CRC-32
//	directory:  for each block its first key (8), last key (8) and where it ends (8); then CRC-32
//	trailer:    the number of blocks (8), magic
//
// A lookup reads and checks one block, so damage can never pass for an absent fact.
const (
	magic          = "hypfact1"
	blockBytes     = 4 << 10
	directoryEntry = 24
	trailerBytes   = 8 + len(magic)
)

var (
	le          = binary.LittleEndian
	errChecksum = errors.New("a checksum in it is wrong")
)

type run struct {
	path      string // "" if it is not in a file
	inMemory  []byte // nil if it was opened from a file
	source    io.ReaderAt
	size      int64
	directory []byte
	blocks    []atomic.Pointer[block] // those read so far
}

// block is a checked block, less its checksum.
type block []byte

func (b block) count() int       { return int(le.Uint32(b)) }
func (b block) key(i int) uint64 { return le.Uint64(b[4+8*i:]) }

func (b block) value(i int) []byte {
	ends := b[4+8*b.count():]
	values := ends[4*b.count():]
	var start uint32
	if i > 0 {
		start = le.Uint32(ends[4*(i-1):])
	}
	return values[start:le.Uint32(ends[4*i:])]
}

func (r *run) name() string { return strings.TrimSuffix(filepath.Base(r.path), statefile.BackupSuffix) }

// openFile opens a run, or its backup if it is missing. The file stays open, so that a merge by
// another process can't take it away, and is closed when the run is collected.
func openFile(path string) (*run, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.Open(path + statefile.BackupSuffix)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &statefile.Damaged{Path: path, Cause: statefile.ErrVanished}
	}
	if err != nil {
		return nil, statefile.Unreadable(path, err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, statefile.Unreadable(path, err)
	}
	r := &run{path: file.Name(), source: file, size: info.Size()}
	if err := r.readDirectory(); err != nil {
		return nil, statefile.Unreadable(file.Name(), err)
	}
	return r, nil
}

func openBytes(data []byte) (*run, error) {
	r := &run{inMemory: data, source: bytes.NewReader(data), size: int64(len(data))}
	return r, r.readDirectory()
}

func (r *run) readDirectory() (err error) {
	trailer := make([]byte, trailerBytes)
	end := r.size - int64(trailerBytes)
	_, err = r.source.ReadAt(trailer, end)
	count := le.Uint64(trailer)
	if err != nil || string(trailer[8:]) != magic || count > uint64(end/directoryEntry) {
		return errors.New("it is cut short, or not a file of facts")
	}
	r.directory, err = r.readChecked(end-int64(count)*directoryEntry-crc32.Size, end)
	r.blocks = make([]atomic.Pointer[block], count)
	return err
}

// readChecked reads bytes that end in their checksum, and returns them without it.
func (r *run) readChecked(start, end int64) ([]byte, error) {
	if start < 0 || end > r.size || end-start < crc32.Size {
		return nil, errChecksum
	}
	data := make([]byte, end-start)
	if _, err := r.source.ReadAt(data, start); err != nil {
		return nil, err
	}
	content := data[:len(data)-crc32.Size]
	if le.Uint32(data[len(content):]) != crc32.ChecksumIEEE(content) {
		return nil, errChecksum
	}
	return content, nil
}

func (r *run) firstKey(i int) uint64 { return le.Uint64(r.directory[i*directoryEntry:]) }
func (r *run) lastKey(i int) uint64  { return le.Uint64(r.directory[i*directoryEntry+8:]) }

func (r *run) blockEnd(i int) int64 {
	if i < 0 {
		return 0
	}
	return int64(le.Uint64(r.directory[i*directoryEntry+16:]))
}

func (r *run) readBlock(i int) (block, error) {
	data, err := r.readChecked(r.blockEnd(i-1), r.blockEnd(i))
	if err != nil {
		return nil, statefile.Unreadable(r.path, err)
	}
	return data, nil
}

func (r *run) cachedBlock(i int) (block, error) {
	if known := r.blocks[i].Load(); known != nil {
		return *known, nil
	}
	b, err := r.readBlock(i)
	if err == nil {
		r.blocks[i].Store(&b)
	}
	return b, err
}

func (r *run) visit(first, last uint64, visit func(key uint64, value []byte)) error {
	i := sort.Search(len(r.blocks), func(i int) bool { return r.lastKey(i) >= first })
	for ; i < len(r.blocks) && r.firstKey(i) <= last; i++ {
		b, err := r.cachedBlock(i)
		if err != nil {
			return err
		}
		at := sort.Search(b.count(), func(at int) bool { return b.key(at) >= first })
		for ; at < b.count() && b.key(at) <= last; at++ {
			visit(b.key(at), b.value(at))
		}
	}
	return nil
}

func (r *run) verify() error {
	for i := range r.blocks {
		if _, err := r.readBlock(i); err != nil {
			return err
		}
	}
	return nil
}

func verifyFile(path string) error {
	r, err := openFile(path)
	if err != nil {
		return err
	}
	return r.verify()
}
