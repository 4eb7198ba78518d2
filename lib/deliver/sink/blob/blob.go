// Package blob writes batches as objects in a directory or on S3, for query engines to read as a table.
//
// A batch becomes one object for each day on which it has rows. With the id 5f0c and the destination
// s3://lake/agents, a batch of messages from two days is put as:
//
//	s3://lake/agents/ai_gateway_messages/date=2026-11-01/5f0c.ndjson.zst
//	s3://lake/agents/ai_gateway_messages/date=2026-11-02/5f0c.ndjson.zst
//
// The id is random and is recorded before the first attempt, so a rerun replaces the same objects and
// another machine never does. Nothing in a row but its day reaches a name.
//
// The AWS SDK reads the AWS settings, finds credentials and signs requests. This package adds the rules
// that the SDK lacks: follow no redirect, and never fall back to another identity or to Amazon.
package blob

import (
	"bytes"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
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
	store    store
	encoders chan *parquetEncoder // the idle ones; nil for NDJSON
}

// New returns the sink of a checked destination. It reads no setting, and touches neither disk nor network.
func New(destination enrol.Destination, transport *sink.Transport) *Sink {
	location, _ := url.Parse(destination.URL) // the check has parsed it
	s := &Sink{store: directory(location.Path)}
	if location.Scheme != "file" {
		s.store = newBucket(location, transport)
	}
	if destination.Format == enrol.Parquet {
		s.encoders = newParquetEncoders()
	}
	return s
}

// object is the rows of one day in a batch.
type object struct {
	name       string // less its extension
	lines      [][]byte
	start, end int // of the part of the batch's body that runs from its first line to its last
}

// Send writes the batch's objects.
func (s *Sink) Send(ctx context.Context, id string, batch *seam.Batch) error {
	objects := splitByDay(id, batch)
	if s.encoders != nil {
		return s.putParquet(ctx, objects, batch)
	}
	for _, o := range objects {
		if err := s.putNDJSON(ctx, o, batch); err != nil {
			return err
		}
	}
	return nil
}

// partitionKey names the directories of days. Query engines make a column of it.
const partitionKey = "date"

func splitByDay(id string, batch *seam.Batch) []*object {
	days := map[string]*object{}
	offset := 0
	for date, line := range batch.Lines() {
		day := dayOf(date)
		o := days[day]
		if o == nil {
			o = &object{name: url.PathEscape(batch.Dataset().Name) + "/" + partitionKey + "=" + day + "/" + id, start: offset}
			days[day] = o
		}
		offset += len(line)
		o.lines = append(o.lines, line)
		o.end = offset
	}
	return slices.SortedFunc(maps.Values(days), func(a, b *object) int { return strings.Compare(a.name, b.name) })
}

// dayOf puts rows with no usable date under 1970-01-01, which keeps the partition's type a date.
func dayOf(date time.Time) string {
	if date.Year() <= 1 || date.Year() > 9999 {
		return "1970-01-01"
	}
	return date.Format(time.DateOnly)
}

func (s *Sink) putNDJSON(ctx context.Context, o *object, batch *seam.Batch) error {
	packed, release, err := sink.Compress(sink.Zstd, o.text(batch))
	if err != nil {
		return err
	}
	defer release()
	return s.store.put(ctx, o.name+".ndjson.zst", packed, batch)
}

// text returns the object's lines as one text. They mostly lie together in the batch, and then need no copy.
func (o *object) text(batch *seam.Batch) []byte {
	length := 0
	for _, line := range o.lines {
		length += len(line)
	}
	if length == o.end-o.start {
		return batch.Body()[o.start:o.end]
	}
	return bytes.Join(o.lines, nil)
}
