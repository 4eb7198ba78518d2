package blob

import (
	"bytes"
	"context"
	"runtime"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/seam"
)

// putParquet encodes every object before it puts any. A refused batch comes again in halves, under
// new ids, so an object already put would hold its rows twice.
func (s *Sink) putParquet(ctx context.Context, objects []*object, batch *seam.Batch) error {
	files, err := s.encodeAll(objects, sink.LakeColumns(batch, partitionKey))
	if err != nil {
		return err
	}
	for i, file := range files {
		if err := s.store.put(ctx, objects[i].name+".parquet", file, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) encodeAll(objects []*object, columns []catalog.Column) ([][]byte, error) {
	encoder := <-s.encoders
	defer func() { s.encoders <- encoder }()
	var files [][]byte
	for _, o := range objects {
		file, err := encoder.encode(columns, o.lines)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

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
	e.file.Reset()
	if e.writer != nil && slices.Equal(e.columns, columns) {
		e.writer.Reset(&e.file)
	} else {
		e.columns = columns
		e.writer = rowfile.NewWriter(&e.file, columns)
	}
	for _, line := range lines {
		if err := e.writer.Append(line); err != nil {
			return nil, &sink.Failure{Kind: sink.BadRows, Err: err}
		}
	}
	if err := e.writer.Close(); err != nil {
		return nil, err
	}
	return bytes.Clone(e.file.Bytes()), nil
}
