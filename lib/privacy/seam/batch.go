package seam

import (
	"iter"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/journal"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/encode"
	"hypkit/lib/privacy/redact"
)

// Batch is rows of one partition that passed the seam, redacted, as NDJSON.
type Batch struct {
	survey            *Survey
	body              []byte
	lines             []line
	masks             []redact.Rule
	pooled, irregular bool
}

type line struct {
	key          uint64
	time         int64
	source       string
	bytes, masks int
}

// idle keeps buffers through garbage collections, which would empty a sync.Pool.
var idle struct {
	sync.Mutex
	batches []*Batch
}

func (s *Survey) newBatch() *Batch {
	idle.Lock()
	defer idle.Unlock()
	if last := len(idle.batches) - 1; last >= 0 {
		b := idle.batches[last]
		idle.batches, b.survey = idle.batches[:last], s
		return b
	}
	return &Batch{survey: s, body: make([]byte, 0, batchBytes+batchBytes/16), pooled: true}
}

// Release ends the use of a batch and of its parts.
func (b *Batch) Release() {
	if b.pooled && cap(b.body) <= 2*batchBytes {
		idle.Lock()
		defer idle.Unlock()
		idle.batches = append(idle.batches, &Batch{body: b.body[:0], lines: b.lines[:0], masks: b.masks[:0], pooled: true})
	}
	*b = Batch{}
}

func (b *Batch) add(encoder *encode.Encoder, row *cache.Row, source string, sensitive bool) {
	start := len(b.body)
	body, masks := encoder.AppendRow(b.body, row.Index, sensitive)
	b.body, b.masks = body, append(b.masks, masks...)
	b.irregular = encoder.Irregular
	b.lines = append(b.lines, line{row.Key, row.Time(), source, len(body) - start, len(masks)})
}

// Check returns ErrStale if policy has changed since the rows were judged. A destination calls it
// at the last moment before each attempt to send them.
func (b *Batch) Check() error {
	if b.survey.view.Stale() {
		return ErrStale
	}
	return nil
}

// Dataset returns the rows' dataset.
func (b *Batch) Dataset() *catalog.Dataset { return b.survey.Dataset }

// Columns returns the fields that every line has. If exact, lines have no others and the types hold.
func (b *Batch) Columns() (columns []catalog.Column, exact bool) {
	return b.survey.table.Columns, !b.irregular
}

// Body returns the lines.
func (b *Batch) Body() []byte { return b.body }

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.lines) }

// Lines yields each row's date, which is zero if it has none, and its line.
func (b *Batch) Lines() iter.Seq2[time.Time, []byte] {
	return func(yield func(time.Time, []byte) bool) {
		rest := b.body
		for _, l := range b.lines {
			var date time.Time
			if l.time != cache.Undated {
				date = time.UnixMicro(l.time).UTC()
			}
			if !yield(date, rest[:l.bytes]) {
				return
			}
			rest = rest[l.bytes:]
		}
	}
}

// Keys returns the rows' keys.
func (b *Batch) Keys() *roaring64.Bitmap {
	keys := roaring64.New()
	for _, l := range b.lines {
		keys.Add(l.key)
	}
	return keys
}

// Totals counts the batch.
func (b *Batch) Totals() journal.Totals {
	totals, run := journal.NewTotals(), journal.Share{Dataset: b.Dataset().Name}
	for i, l := range b.lines {
		run.Source, run.Rows, run.Bytes = l.source, run.Rows+1, run.Bytes+int64(l.bytes)
		if i+1 == len(b.lines) || b.lines[i+1].source != l.source {
			totals.AddShare(run)
			run.Rows, run.Bytes = 0, 0
		}
	}
	for _, rule := range b.masks {
		totals.Masks[rule.String()]++
	}
	return totals
}

// Halves splits a batch of two rows or more. They last until the batch is released.
func (b *Batch) Halves() [2]*Batch {
	var bytes, masks int
	middle := len(b.lines) / 2
	for _, l := range b.lines[:middle] {
		bytes, masks = bytes+l.bytes, masks+l.masks
	}
	return [2]*Batch{
		{survey: b.survey, irregular: b.irregular, body: b.body[:bytes], lines: b.lines[:middle], masks: b.masks[:masks]},
		{survey: b.survey, irregular: b.irregular, body: b.body[bytes:], lines: b.lines[middle:], masks: b.masks[masks:]},
	}
}
