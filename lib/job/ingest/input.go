package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hypkit/lib/format/rowfile"
)

const readBytes = 256 << 10

// position names a line, or a row of a Parquet file.
type position struct {
	file   string
	number int64
}

func (p position) blame(err error) error { return fmt.Errorf("%s:%d: %w", p.file, p.number, err) }

// lineFunc receives a line that is valid during the call.
type lineFunc func(at position, line []byte) error

// readInputs passes on the rows of every input, in order.
func readInputs(request *Request, yield lineFunc) error {
	buffered := bufio.NewReaderSize(nil, readBytes)
	for _, path := range request.Files {
		var err error
		if path == "-" {
			buffered.Reset(request.Stdin)
			err = readInput(request, "stdin", nil, buffered, yield)
		} else if file, openErr := os.Open(path); openErr != nil {
			err = openErr
		} else {
			buffered.Reset(file)
			err = errors.Join(readInput(request, path, file, buffered, yield), file.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readInput tells Parquet from NDJSON by content. file is what in reads, or nil.
func readInput(request *Request, name string, file *os.File, in *bufio.Reader, yield lineFunc) error {
	head, err := in.Peek(len(rowfile.Magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(head) != rowfile.Magic {
		return readLines(name, in, yield)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return readParquet(name, file, info.Size(), yield)
	}
	spool, err := newStagingFile(request.State) // Parquet is read from its end
	if err != nil {
		return err
	}
	defer spool.close()
	_ = os.Remove(spool.Name()) // now, since an interrupt doesn't wait for this goroutine
	size, err := io.Copy(spool, in)
	if err != nil {
		return err
	}
	return readParquet(name, spool, size, yield)
}

func readParquet(name string, source io.ReaderAt, size int64, yield lineFunc) error {
	at := position{name, 1}
	err := rowfile.Lines(source, size, func(line []byte) error {
		if len(line) > rowfile.MaxRowBytes {
			return rowfile.ErrTooLong
		}
		err := yield(at, line)
		at.number++
		return err
	})
	if errors.Is(err, rowfile.ErrDamaged) {
		return fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return at.blame(err)
	}
	return nil
}

func readLines(name string, encoded io.Reader, yield lineFunc) error {
	in := bufio.NewReader(transform.NewReader(encoded, unicode.BOMOverride(transform.Nop)))
	var line []byte
	for at := (position{name, 1}); ; {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		// Files joined by cat keep their byte order marks.
		row := bytes.TrimPrefix(line, []byte("\uFEFF"))
		switch {
		case len(bytes.TrimSuffix(bytes.TrimSuffix(row, []byte("\n")), []byte("\r"))) > rowfile.MaxRowBytes:
			return at.blame(rowfile.ErrTooLong)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return at.blame(err)
		}
		if row = bytes.TrimSpace(row); len(row) > 0 {
			if err := yield(at, row); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
		line, at.number = line[:0], at.number+1
	}
}
