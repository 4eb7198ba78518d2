package lines

import (
	"encoding/json"
	"os"
	"syscall"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"

	"github.com/zeebo/xxh3"
)

// bookmark is where the next run starts in a file, and all that it needs of the lines before.
type bookmark struct {
	position                 // of the first line whose rows are not all recorded
	Inode    uint64          `json:"inode"`
	Tail     uint64          `json:"tail"`    // the hash of the bytes just before the position
	Counted  int64           `json:"counted"` // the lines before this offset are in the client's totals
	Client   string          `json:"client,omitempty"`
	Unplaced bool            `json:"unplaced,omitempty"` // it has been counted as such
	Reader   json.RawMessage `json:"reader,omitempty"`
	History  agents.History  `json:"history"`
}

// SavedState returns the Reader's State in a bookmark, whether or not the file still fits that.
func SavedState(bookmark jsonscan.Value) jsonscan.Value { return bookmark.Get("reader") }

// atStart returns a bookmark at the start of the file, which remembers what has been counted.
func (b *bookmark) atStart() bookmark {
	return bookmark{Counted: b.Counted, Client: b.Client, Unplaced: b.Unplaced}
}

const (
	tailBytes = 4 << 10
	// A file shorter than this is cheap enough to check in full.
	quickCheckFrom = 1 << 20
)

// resume moves to the saved bookmark and returns it, if the file still begins with what was read. If
// not, it moves to the start and returns an empty bookmark.
//
// A large file that is still the same file is checked by its last bytes. Any other is read up to the
// bookmark and checked by its CRC, so it may have been moved, copied or compressed.
func (r *file) resume(from agents.Start) (bookmark, error) {
	var mark bookmark
	if err := json.Unmarshal(from.Bookmark, &mark); err != nil {
		return bookmark{}, nil
	}
	if from.Again {
		return mark.atStart(), nil
	}
	inode, tail := r.identify(mark.Offset)
	if mark.Offset >= quickCheckFrom && tail != 0 && inode == mark.Inode && tail == mark.Tail {
		return mark, r.seek(mark.position)
	}
	if err := r.readTo(mark.Offset); err != nil {
		return bookmark{}, err
	}
	if r.at == mark.position {
		return mark, nil
	}
	return bookmark{}, r.seek(position{})
}

// identify returns the file's inode and the hash of the bytes before an offset, or zeros.
func (r *file) identify(offset int64) (inode, tail uint64) {
	if r.decoder != nil || offset < quickCheckFrom {
		return 0, 0
	}
	info, err := r.file.Stat()
	if err != nil {
		return 0, 0
	}
	text := make([]byte, tailBytes)
	if _, err := r.file.ReadAt(text, offset-tailBytes); err != nil {
		return 0, 0
	}
	return inodeOf(info), xxh3.Hash(text)
}

func inodeOf(info os.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
