package blob

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/freelist"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/seam"
)

// putParquet encodes every object before it puts any. A refused batch comes again in halves, under
// new ids, so an object already put would hold its rows twice.
func (s *Sink) putParquet(ctx context.Context, objects []*object, batch *seam.Batch) error {
	files := fileBuffers.Get()
	defer fileBuffers.Put(files)
	files.Reset()
	sizes, err := s.encodeAll(files, objects, sink.LakeColumns(batch, partitionKey))
	if err != nil {
		return err
	}
	for i, size := range sizes {
		if err := s.store.put(ctx, objects[i].name+".parquet", files.Next(size), batch); err != nil {
			return err
		}
	}
	return nil
}

var fileBuffers freelist.List[bytes.Buffer]

// encodeAll appends a file for each object to files.
func (s *Sink) encodeAll(files *bytes.Buffer, objects []*object, columns []catalog.Column) (sizes []int, err error) {
	encoder := <-s.encoders
	defer func() { s.encoders <- encoder }()
	for _, o := range objects {
		start := files.Len()
		if err := encoder.encode(files, columns, o.lines); err != nil {
			return nil, err
		}
		sizes = append(sizes, files.Len()-start)
	}
	return sizes, nil
}

// parquetEncoder keeps a writer's buffers from one object to the next.
type parquetEncoder struct {
	columns []catalog.Column
	writer  *rowfile.Writer
}

// newParquetEncoders returns as many as can work at once. More would only hold memory.
func newParquetEncoders() chan *parquetEncoder {
	idle := make(chan *parquetEncoder, min(runtime.GOMAXPROCS(0), 2))
	for range cap(idle) {
		idle <- new(parquetEncoder)
	}
	return idle
}

func (e *parquetEncoder) encode(out io.Writer, columns []catalog.Column, lines [][]byte) error {
	if e.writer != nil && slices.Equal(e.columns, columns) {
		e.writer.Reset(out)
	} else {
		e.columns = columns
		e.writer = rowfile.NewWriter(out, columns)
	}
	for _, line := range lines {
		if err := e.writer.Append(line); err != nil {
			return &sink.Failure{Kind: sink.BadRows, Err: err}
		}
	}
	return e.writer.Close()
}
