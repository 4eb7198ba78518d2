package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	smallFileBytes = 128 << 10 // one read of it all costs less than one for each column
	readAheadBytes = 16 << 10  // small columns lie side by side
)

// window reads a file, and keeps the last bytes that it read, so that small reads share a system call.
type window struct {
	file   io.ReaderAt
	size   int64
	data   []byte
	offset int64 // of data
}

func (w *window) reset(file io.ReaderAt, size int64) {
	*w = window{file: file, size: size, data: w.data[:0]}
}

// ReadAt is for parquet-go.
func (w *window) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) > readAheadBytes && w.size > smallFileBytes {
		return w.file.ReadAt(p, offset)
	}
	data, err := w.peek(offset, len(p))
	if err == nil && len(data) < len(p) {
		err = io.EOF
	}
	return copy(p, data), err
}

// peek returns length bytes, or fewer at the end of the file. They are valid until the next call.
func (w *window) peek(offset int64, length int) ([]byte, error) {
	if offset < 0 || offset > w.size {
		return nil, errors.New("a Parquet page lies outside the file")
	}
	end := min(offset+int64(length), w.size)
	if offset < w.offset || end > w.offset+int64(len(w.data)) {
		if err := w.load(offset, end); err != nil {
			return nil, err
		}
	}
	return w.data[offset-w.offset : end-w.offset], nil
}

func (w *window) load(start, end int64) error {
	end = min(max(end, start+readAheadBytes), w.size)
	start = min(start, end-readAheadBytes) // one read then gets a footer with its length
	if w.size <= smallFileBytes {
		start, end = 0, w.size
	}
	w.offset = start
	w.data = slices.Grow(w.data[:0], int(end-start))[:end-start]
	if n, err := w.file.ReadAt(w.data, start); n < len(w.data) {
		w.data = w.data[:0]
		return fmt.Errorf("the Parquet file can't be read to its end: %w", err)
	}
	return nil
}
