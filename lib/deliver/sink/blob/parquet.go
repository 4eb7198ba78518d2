package blob

import (
	"bytes"
	"runtime"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/format/rowfile"
)

// parquetEncoder keeps a writer's buffers from one object to the next.
type parquetEncoder struct {
	columns []catalog.Column
	writer  *rowfile.Writer
	file    bytes.Buffer
}

// newParquetEncoders returns as many as can work at once. More would only hold memory.
func newParquetEncoders() chan *parquetEncoder {
	idle := make(chan *parquetEncoder, min(runtime.GOMAXPROCS(0), 3))
	for range cap(idle) {
		idle <- new(parquetEncoder)
	}
	return idle
}

func (e *parquetEncoder) encode(columns []catalog.Column, lines [][]byte) ([]byte, error) {
	if e.file.Reset(); e.writer != nil && slices.Equal(e.columns, columns) {
		e.writer.Reset(&e.file)
	} else {
		e.columns, e.writer = columns, rowfile.NewWriter(&e.file, columns)
	}
	for _, line := range lines {
		if err := e.writer.Append(line); err != nil {
			return nil, &sink.Failure{Blame: sink.Refused, Err: err}
		}
	}
	err := e.writer.Close()
	return bytes.Clone(e.file.Bytes()), err
}
