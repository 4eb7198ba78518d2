// Package blob writes batches as objects under <dataset>/date=YYYY-MM-DD/, in a directory or on S3.
package blob

import (
	"bytes"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

// store puts a whole object or none of it. It checks the batch at the last moment.
type store interface {
	put(ctx context.Context, name string, data []byte, batch *seam.Batch) error
}

// Sink is a blob destination. It doesn't deduplicate rows, so it can't replay.
type Sink struct {
	store   store
	parquet chan *parquetEncoder // the idle ones; nil for NDJSON
}

// New returns the sink of a checked destination. It touches neither disk nor network.
func New(destination enrol.Destination, transport *sink.Transport) *Sink {
	location, _ := url.Parse(destination.URL)
	s := &Sink{store: directory(location.Path)}
	if location.Scheme != "file" {
		s.store = newBucket(location, transport)
	}
	if destination.Format == enrol.Parquet {
		s.parquet = newParquetEncoders()
	}
	return s
}

// object is the rows of one day in a batch.
type object struct {
	name  string // less its extension
	lines [][]byte
}

// Send writes one object for each day in the batch. Each is named by the batch's id, which is random
// and was recorded first, so a rerun replaces it and another machine never does.
func (s *Sink) Send(ctx context.Context, id string, batch *seam.Batch) error {
	days := map[string][][]byte{}
	for date, line := range batch.Lines() {
		day := dayOf(date)
		days[day] = append(days[day], line)
	}
	var objects []object
	for _, day := range slices.Sorted(maps.Keys(days)) {
		objects = append(objects, object{url.PathEscape(batch.Dataset().Name) + "/date=" + day + "/" + id, days[day]})
	}
	if s.parquet != nil {
		return s.putParquet(ctx, objects, batch)
	}
	for _, o := range objects {
		if err := s.putNDJSON(ctx, o, batch); err != nil {
			return err
		}
	}
	return nil
}

// dayOf is all that a row adds to a path. Rows with no usable date go under 1970-01-01, which
// keeps the partition's type a date.
func dayOf(date time.Time) string {
	if date.Year() <= 1 || date.Year() > 9999 {
		return "1970-01-01"
	}
	return date.Format(time.DateOnly)
}

func (s *Sink) putNDJSON(ctx context.Context, o object, batch *seam.Batch) error {
	body := batch.Body()
	if len(o.lines) < batch.Len() {
		body = bytes.Join(o.lines, nil)
	}
	packed, release, err := sink.Compress(sink.Zstd, body)
	if err != nil {
		return err
	}
	defer release()
	return s.store.put(ctx, o.name+".ndjson.zst", packed, batch)
}

// putParquet encodes every object before it puts any. A refused batch comes again in halves, under
// new ids, so an object already put would hold its rows twice.
func (s *Sink) putParquet(ctx context.Context, objects []object, batch *seam.Batch) (err error) {
	columns, files := sink.Columns(batch), make([][]byte, len(objects))
	encoder := <-s.parquet
	for i := 0; i < len(objects) && err == nil; i++ {
		files[i], err = encoder.encode(columns, objects[i].lines)
	}
	s.parquet <- encoder
	for i := 0; i < len(objects) && err == nil; i++ {
		err = s.store.put(ctx, objects[i].name+".parquet", files[i], batch)
	}
	return err
}
