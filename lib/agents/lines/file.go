package lines

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/compress/zstd"

	"hypkit/lib/format/rowfile"
)

const (
	readBytes = 256 << 10
	maxLine   = rowfile.MaxRowBytes + len("\r\n")
	// edgeBytes is how much is kept of each end of a line that is too long.
	edgeBytes = 32 << 10
)

var errCompressed = errors.New("its compressed data is damaged or cut short")

// position is a place in a transcript's text, with a checksum of all that comes before it.
type position struct {
	Offset int64  `json:"offset"`
	CRC    uint32 `json:"crc"`
}

func (p *position) advance(text []byte) {
	p.Offset += int64(len(text))
	p.CRC = crc32.Update(p.CRC, crc32.IEEETable, text)
}

// line is valid until the next one is read.
type line struct {
	text    []byte // with its LF; of a line that is too long, only the two ends
	torn    bool   // it has no LF
	tooLong bool
}

// file reads a transcript, which may be compressed, by lines of any length. Only LF ends one.
type file struct {
	file    *os.File
	decoder *zstd.Decoder // nil for a plain file
	at      position      // just past the last line returned

	room   []byte // the usual buffer
	buffer []byte // room, or more for a long line
	unread []byte // within buffer
	atEnd  bool
}

// rooms holds the buffers of closed files.
var rooms = sync.Pool{New: func() any { return new([readBytes]byte) }}

func open(path string) (*file, error) {
	opened, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may since have become a pipe
	if err != nil {
		return nil, err
	}
	room := rooms.Get().(*[readBytes]byte)[:]
	r := &file{file: opened, room: room, buffer: room}
	if strings.HasSuffix(path, ".zst") {
		r.decoder, err = zstd.NewReader(opened,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(128<<20))
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return r, nil
}

func (r *file) close() {
	if r.decoder != nil {
		r.decoder.Close()
	}
	_ = r.file.Close() // only read
	rooms.Put((*[readBytes]byte)(r.room))
}

// seek goes to a position that is known to be right. In a compressed file only the start is.
func (r *file) seek(to position) error {
	r.at = to
	r.unread = nil
	r.atEnd = false
	if _, err := r.file.Seek(to.Offset, io.SeekStart); err != nil {
		return err
	}
	if r.decoder != nil {
		return r.decoder.Reset(r.file)
	}
	return nil
}

// readTo reads on to an offset, or to the end if that comes first.
func (r *file) readTo(offset int64) error {
	for r.at.Offset < offset && (len(r.unread) > 0 || !r.atEnd) {
		if len(r.unread) == 0 {
			if err := r.fill(); err != nil {
				return err
			}
		}
		r.take(int(min(int64(len(r.unread)), offset-r.at.Offset)))
	}
	return nil
}

func (r *file) take(size int) []byte {
	text := r.unread[:size]
	r.unread = r.unread[size:]
	r.at.advance(text)
	return text
}

// fill moves what is unread to the front of the buffer, and reads more after it.
func (r *file) fill() error {
	kept := len(r.unread)
	if kept < len(r.room)/2 {
		r.buffer = r.room
	}
	if kept > 0 && &r.unread[0] != &r.buffer[0] {
		copy(r.buffer, r.unread)
	}
	var source io.Reader = r.file
	if r.decoder != nil {
		source = r.decoder
	}
	n, err := source.Read(r.buffer[kept:min(kept+readBytes, len(r.buffer))])
	r.unread = r.buffer[:kept+n]
	r.atEnd = errors.Is(err, io.EOF)
	_, isSystems := errors.AsType[*os.PathError](err)
	switch {
	case err == nil || r.atEnd || n > 0: // a failure comes again at the next read
		return nil
	case isSystems:
		return err
	}
	return errCompressed
}

// next returns the next line, or io.EOF.
func (r *file) next() (line, error) {
	searched := 0
	for {
		if i := bytes.IndexByte(r.unread[searched:], '\n'); i >= 0 {
			return line{text: r.take(searched + i + 1)}, nil
		}
		searched = len(r.unread)
		switch {
		case r.atEnd && searched == 0:
			return line{}, io.EOF
		case r.atEnd:
			return line{text: r.take(searched), torn: true}, nil
		case searched == len(r.buffer):
			grown := r.grow()
			if !grown {
				return r.skipLine()
			}
		}
		if err := r.fill(); err != nil {
			return line{}, err
		}
	}
}

// grow makes room for the line that fills the buffer, unless it is too long. A plain file is first
// searched for the line's end, so that a huge line takes its own size in memory, or nothing.
func (r *file) grow() bool {
	size := 4 * len(r.buffer)
	if r.decoder == nil {
		size = r.measureLine()
	} else if len(r.buffer) < maxLine {
		size = min(size, maxLine)
	}
	if size > maxLine {
		return false
	}
	r.buffer = make([]byte, size)
	return true
}

// shrink goes back to the usual buffer, if what is unread fits.
func (r *file) shrink() {
	if len(r.unread) <= len(r.room) {
		r.buffer = r.room
		r.unread = r.room[:copy(r.room, r.unread)]
	}
}

// measureLine returns a size that holds the line in the buffer, or one above maxLine.
func (r *file) measureLine() int {
	ahead := make([]byte, 32<<10)
	size := len(r.unread)
	for size <= maxLine {
		n, err := r.file.ReadAt(ahead, r.at.Offset+int64(size))
		if i := bytes.IndexByte(ahead[:n], '\n'); i >= 0 {
			return size + i + 1
		}
		size += n
		if err != nil {
			return size + 1 // so that a read can find the end of the file
		}
	}
	return size
}

// skipLine passes over a line that is too long, and keeps its ends.
func (r *file) skipLine() (line, error) {
	head := bytes.Clone(r.unread[:edgeBytes])
	for {
		end := bytes.IndexByte(r.unread, '\n') + 1
		if end > 0 || r.atEnd {
			torn := end == 0
			if torn {
				end = len(r.unread)
			}
			tail := r.take(end)
			return line{text: append(head, tail[max(end-edgeBytes, 0):]...), torn: torn, tooLong: true}, nil
		}
		r.take(max(len(r.unread)-edgeBytes, 0))
		if err := r.fill(); err != nil {
			return line{}, err
		}
	}
}
