// Package blob writes batches as objects under <dataset>/date=YYYY-MM-DD/, in a directory or on S3.
package blob

import (
	"bytes"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"hypkit/lib/enrol"
	"hypkit/lib/rowfile"
	"hypkit/lib/seam"
	"hypkit/lib/sink"
)

// store puts a whole object or none of it. It checks the batch at the last moment.
type store interface {
	put(ctx context.Context, name string, data []byte, batch *seam.Batch) error
}

// Sink is a blob destination. It doesn't deduplicate rows, so it can't replay.
type Sink struct {
	store  store
	format string
}

// New returns the sink of a checked destination. It touches neither disk nor network.
func New(destination enrol.Destination, transport *sink.Transport) (*Sink, error) {
	location, err := url.Parse(destination.URL)
	if err != nil {
		return nil, err
	}
	if location.Scheme == "file" {
		return &Sink{directory(location.Path), destination.Format}, nil
	}
	return &Sink{newBucket(location, transport), destination.Format}, nil
}

// Send writes one object for each day in the batch. Each is named by the batch's id, which is random
// and was recorded first, so a rerun replaces it and another machine never does.
func (s *Sink) Send(ctx context.Context, id string, batch *seam.Batch) error {
	days := map[string][][]byte{}
	for date, line := range batch.Lines() {
		day := dayOf(date)
		days[day] = append(days[day], line)
	}
	put := s.putNDJSON
	if s.format == enrol.Parquet {
		put = s.parquetWriter(batch)
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		if err := put(ctx, url.PathEscape(batch.Dataset().Name)+"/date="+day+"/"+id, days[day], batch); err != nil {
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

func (s *Sink) putNDJSON(ctx context.Context, name string, lines [][]byte, batch *seam.Batch) error {
	body := batch.Body()
	if len(lines) < batch.Len() {
		body = bytes.Join(lines, nil)
	}
	packed, release, err := sink.Compress(sink.Zstd, body)
	if err != nil {
		return err
	}
	defer release()
	return s.store.put(ctx, name+".ndjson.zst", packed, batch)
}

func (s *Sink) parquetWriter(batch *seam.Batch) func(context.Context, string, [][]byte, *seam.Batch) error {
	columns := sink.Columns(batch)
	return func(ctx context.Context, name string, lines [][]byte, batch *seam.Batch) error {
		var file bytes.Buffer
		writer := rowfile.NewWriter(&file, columns)
		for _, line := range lines {
			if err := writer.Append(line); err != nil {
				return &sink.Failure{Blame: sink.Refused, Err: err}
			}
		}
		if err := writer.Close(); err != nil {
			return err
		}
		return s.store.put(ctx, name+".parquet", file.Bytes(), batch)
	}
}
