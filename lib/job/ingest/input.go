package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache/segment"
	"hypkit/lib/format/rowfile"
)

const readBytes = 256 << 10

// position names a line, or a row of a Parquet file.
type position struct {
	file   string
	number int64
}

func (p position) blame(err error) error {
	return fault.New(fault.BadInput, "%s:%d: %w", p.file, p.number, err)
}

// lineFunc receives a line that is valid during the call.
type lineFunc func(at position, line []byte) error

// inputs reads a request's files.
type inputs struct {
	*Request
	in    *bufio.Reader
	yield lineFunc
}

// readInputs passes on the rows of every input, in order.
func readInputs(request *Request, yield lineFunc) error {
	all := inputs{Request: request, in: bufio.NewReaderSize(nil, readBytes), yield: yield}
	for _, path := range request.Files {
		if err := all.readPath(path); err != nil {
			return err
		}
	}
	return nil
}

func (r *inputs) readPath(path string) error {
	if path == "-" {
		r.in.Reset(r.Stdin)
		return r.read("stdin", nil)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	r.in.Reset(file)
	return r.read(path, file)
}

// read tells Parquet from NDJSON by content. file is what r.in reads, or nil for stdin.
func (r *inputs) read(name string, file *os.File) error {
	head, err := r.in.Peek(len(rowfile.Magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(head) != rowfile.Magic {
		return r.readLines(name)
	}
	if file == nil {
		return r.readPipedParquet(name)
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return r.readPipedParquet(name)
	}
	fields, err := pathFields(name, r.Dataset)
	if err != nil {
		return err
	}
	return r.readParquet(name, file, info.Size(), fields)
}

// readPipedParquet copies the input to a file first, since Parquet is read from its end.
func (r *inputs) readPipedParquet(name string) error {
	spool, err := segment.ScratchFile(r.State, r.DryRun)
	if err != nil {
		return err
	}
	defer spool.Close() //nolint:errcheck // it is thrown away
	size, err := io.Copy(spool, r.in)
	if err != nil {
		return err
	}
	return r.readParquet(name, spool, size, nil)
}

func (r *inputs) readParquet(name string, source io.ReaderAt, size int64, fields []pathField) error {
	at := position{name, 1}
	var whole []byte
	err := rowfile.Lines(source, size, func(line []byte) error {
		if len(fields) > 0 {
			whole = appendWithFields(whole[:0], line, fields)
			line = whole
		}
		if len(line) > rowfile.MaxRowBytes {
			return rowfile.ErrTooLong
		}
		err := r.yield(at, line)
		at.number++
		return err
	})
	switch {
	case errors.Is(err, rowfile.ErrDamaged):
		return fault.New(fault.BadInput, "%s: %w", name, err)
	case err != nil:
		return at.blame(err)
	}
	return nil
}

func (r *inputs) readLines(name string) error {
	in := bufio.NewReader(transform.NewReader(r.in, unicode.BOMOverride(transform.Nop)))
	var line []byte
	at := position{name, 1}
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		row := bytes.TrimPrefix(line, []byte("\uFEFF")) // files joined by cat keep their byte order marks
		row = bytes.TrimSuffix(bytes.TrimSuffix(row, []byte("\n")), []byte("\r"))
		switch {
		case len(row) > rowfile.MaxRowBytes:
			return at.blame(rowfile.ErrTooLong)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return at.blame(err)
		}
		row = bytes.TrimSpace(row)
		if len(row) > 0 {
			if err := r.yield(at, row); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
		line = line[:0]
		at.number++
	}
}
