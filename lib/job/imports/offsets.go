package imports

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/added"
)

// The offsets are one file, so that a run saves all it has learnt by one rename:
//
//	head     offsetsMagic, then the length and CRC-32 of the summary and of the table
//	summary  Summary, as JSON. Status reads no further
//	table    entryBytes for each transcript. A run that finds nothing new reads no further
//	marks    each entry's bookmark, in the table's order
const (
	offsetsMagic = "hypoffs1"
	headBytes    = len(offsetsMagic) + 16
	entryBytes   = 4*8 + 4 + 4 + 1
)

var (
	order       = binary.LittleEndian
	errChecksum = errors.New("it is cut short, of another version, or has a wrong checksum")
)

// Summary is what the offsets say of all transcripts together.
type Summary struct {
	Reports map[string]Report `json:"reports"` // by client
	// Taken says, by format and root, whose lines were recorded from each tree, and from when.
	Taken   map[string]map[string]time.Time `json:"taken"`
	Version int                             `json:"read_under"` // the added.Version of the bookmarks
	Cached  Cached                          `json:"cached"`
	// FormerIDsUntil is when this machine stopped recording rows under an agents.Message.FormerID, if it ever did.
	FormerIDsUntil time.Time `json:"former_ids_until,omitzero"`
}

// Cached says which rows the cache of messages held, so that the loss of a segment can be told.
type Cached struct {
	Ranges [][2]uint64 `json:"ranges"` // the first and last numbers of each run of segments, in order
	Pruned int64       `json:"pruned"` // segment.PrunedSize
}

// Equal reports whether nothing has changed.
func (c Cached) Equal(other Cached) bool {
	return c.Pruned == other.Pruned && slices.Equal(c.Ranges, other.Ranges)
}

// Covers reports whether each of the earlier ranges is still within one.
func (c Cached) Covers(earlier Cached) bool {
	for _, old := range earlier.Ranges {
		if !slices.ContainsFunc(c.Ranges, func(now [2]uint64) bool { return now[0] <= old[0] && old[1] <= now[1] }) {
			return false
		}
	}
	return true
}

// Entry is what is known of one transcript file. The numbers are hashes.
type Entry struct {
	Tree, Path, Name uint64
	Stamp            uint64 // agents.File.Stamp when it was read to its end, else 0
	Waiting          bool   // lines of it wait for the file to be idle
	Again            bool   // it is to be read from its start

	bookmark []byte // if it has changed since the offsets were saved
	at       int64
	size     uint32
	checksum uint32
}

const (
	waitingBit = 1 << iota
	againBit
)

func (e *Entry) flags() (bits byte) {
	if e.Waiting {
		bits |= waitingBit
	}
	if e.Again {
		bits |= againBit
	}
	return bits
}

// SetBookmark records where reading stopped, in a form that is the source's own.
func (e *Entry) SetBookmark(bookmark []byte) {
	e.bookmark = bookmark
	e.size = uint32(len(bookmark))
	e.checksum = crc32.ChecksumIEEE(bookmark)
}

// Offsets is the open file of offsets. Its user holds statefile.ImportLock, or never saves.
type Offsets struct {
	Summary
	Entries []Entry

	path string
	file *os.File // nil if there is none yet
}

func offsetsPath(state statefile.Dir) string { return state.HypkitPath("import", "offsets") }

// OpenOffsets reads the summary and the table. With no file, they are empty.
func OpenOffsets(state statefile.Dir) (*Offsets, error) { return openOffsets(state, true) }

func loadSummary(state statefile.Dir) (Summary, error) {
	offsets, err := openOffsets(state, false)
	if err != nil {
		return Summary{}, err
	}
	offsets.Close()
	return offsets.Summary, nil
}

func openOffsets(state statefile.Dir, withTable bool) (*Offsets, error) {
	o := &Offsets{path: offsetsPath(state)}
	o.Reports = map[string]Report{}
	o.Taken = map[string]map[string]time.Time{}
	file, err := os.Open(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	if err != nil {
		return nil, err
	}
	o.file = file
	if err := o.read(withTable); err != nil {
		o.Close()
		return nil, &statefile.Damaged{Path: o.path, Cause: err}
	}
	return o, nil
}

func (o *Offsets) read(withTable bool) error {
	head := make([]byte, headBytes)
	_, err := io.ReadFull(o.file, head)
	if err != nil || string(head[:len(offsetsMagic)]) != offsetsMagic {
		return errChecksum
	}
	summary, err := o.readSection(head[len(offsetsMagic):])
	if err != nil {
		return err
	}
	if err := json.Unmarshal(summary, &o.Summary); err != nil {
		return errChecksum
	}
	if !withTable {
		return nil
	}
	table, err := o.readSection(head[len(offsetsMagic)+8:])
	if err != nil {
		return err
	}
	at := int64(headBytes + len(summary) + len(table))
	o.Entries = make([]Entry, len(table)/entryBytes)
	for i := range o.Entries {
		row := table[i*entryBytes:]
		o.Entries[i] = Entry{
			Tree: order.Uint64(row), Path: order.Uint64(row[8:]), Name: order.Uint64(row[16:]), Stamp: order.Uint64(row[24:]),
			size: order.Uint32(row[32:]), checksum: order.Uint32(row[36:]), at: at,
			Waiting: row[40]&waitingBit != 0, Again: row[40]&againBit != 0,
		}
		at += int64(o.Entries[i].size)
	}
	return nil
}

// readSection reads the next section, whose length and checksum are in description.
func (o *Offsets) readSection(description []byte) ([]byte, error) {
	info, err := o.file.Stat()
	size := order.Uint32(description)
	if err != nil || int64(size) > info.Size() {
		return nil, errChecksum
	}
	section := make([]byte, size)
	_, err = io.ReadFull(o.file, section)
	if err != nil || crc32.ChecksumIEEE(section) != order.Uint32(description[4:]) {
		return nil, errChecksum
	}
	return section, nil
}

// ByPath returns the index of each entry, by its Path.
func (o *Offsets) ByPath() map[uint64]int {
	byPath := make(map[uint64]int, len(o.Entries))
	for i := range o.Entries {
		byPath[o.Entries[i].Path] = i
	}
	return byPath
}

// Rewind has every file read again from its start.
func (o *Offsets) Rewind() {
	for i := range o.Entries {
		o.Entries[i].Stamp = 0
		o.Entries[i].Again = true
	}
}

// Bookmark returns what SetBookmark was given. It returns nil if that is damaged, and the transcript is then
// read from its start. It is safe for concurrent use.
func (o *Offsets) Bookmark(entry *Entry) []byte {
	if entry.bookmark != nil || entry.size == 0 {
		return entry.bookmark
	}
	bookmark := make([]byte, entry.size)
	_, err := o.file.ReadAt(bookmark, entry.at)
	if err != nil || crc32.ChecksumIEEE(bookmark) != entry.checksum {
		return nil
	}
	return bookmark
}

// Save replaces the file durably. It streams the bookmarks, which may be too many to hold.
func (o *Offsets) Save() error {
	front, err := o.encodeFront()
	if err != nil {
		return err
	}
	if err := statefile.MkdirAll(filepath.Dir(o.path)); err != nil {
		return err
	}
	file, err := os.OpenFile(o.path+".tmp", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = o.write(file, front)
	if err == nil {
		err = statefile.Rename(file.Name(), o.path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return errors.Join(err, file.Close())
	}
	o.Close()
	o.file = file
	at := int64(len(front))
	for i := range o.Entries {
		entry := &o.Entries[i]
		entry.bookmark = nil
		entry.at = at
		at += int64(entry.size)
	}
	return nil
}

// encodeFront returns the head, the summary and the table.
func (o *Offsets) encodeFront() ([]byte, error) {
	summary, err := json.Marshal(o.Summary)
	if err != nil {
		return nil, err
	}
	table := make([]byte, 0, len(o.Entries)*entryBytes)
	for i := range o.Entries {
		entry := &o.Entries[i]
		for _, hash := range [...]uint64{entry.Tree, entry.Path, entry.Name, entry.Stamp} {
			table = order.AppendUint64(table, hash)
		}
		table = order.AppendUint32(table, entry.size)
		table = order.AppendUint32(table, entry.checksum)
		table = append(table, entry.flags())
	}
	front := []byte(offsetsMagic)
	for _, section := range [][]byte{summary, table} {
		front = order.AppendUint32(front, uint32(len(section)))
		front = order.AppendUint32(front, crc32.ChecksumIEEE(section))
	}
	return append(append(front, summary...), table...), nil
}

func (o *Offsets) write(file *os.File, front []byte) error {
	out := bufio.NewWriterSize(file, 64<<10)
	_, _ = out.Write(front) // Flush reports each failed write
	for rest := o.Entries; len(rest) > 0; {
		if rest[0].bookmark != nil || rest[0].size == 0 {
			_, _ = out.Write(rest[0].bookmark)
			rest = rest[1:]
			continue
		}
		start := rest[0].at
		end := start
		for len(rest) > 0 && rest[0].bookmark == nil && rest[0].at == end { // unchanged neighbours are copied as one
			end += int64(rest[0].size)
			rest = rest[1:]
		}
		copied, err := io.Copy(out, io.NewSectionReader(o.file, start, end-start))
		if err != nil {
			return err
		}
		_, _ = out.Write(make([]byte, end-start-copied)) // what was cut off will fail its checksum
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Sync()
}

// Close releases the file.
func (o *Offsets) Close() {
	if o.file != nil {
		_ = o.file.Close()
	}
}

// Repair restores the list of added clients, and sets damaged offsets aside. The caller holds
// statefile.ImportLock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	listErr := added.Repair(state, report)
	offsets, err := OpenOffsets(state)
	if err == nil {
		offsets.Close()
	}
	if _, damaged := errors.AsType[*statefile.Damaged](err); !damaged {
		return errors.Join(listErr, err)
	}
	report.Add(offsetsPath(state),
		"Set aside. The next hyp-import reads every transcript again, and records no row twice.")
	return errors.Join(listErr, statefile.Quarantine(offsetsPath(state)))
}
