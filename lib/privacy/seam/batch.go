package seam

import (
	"iter"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/freelist"
	"hypkit/lib/base/journal"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/encode"
	"hypkit/lib/privacy/snapshot"
	"hypkit/lib/redact"
)

// ErrStale is what Batch.Check returns once the policy has changed.
var ErrStale = snapshot.ErrStale

// Batch is rows of one partition that passed the seam, masked, as NDJSON.
type Batch struct {
	from      *Classification
	body      []byte
	lines     []line
	masks     []redact.Rule
	irregular bool
	isPart    bool // of another batch, whose buffers it shares
}

type line struct {
	key          uint64
	time         int64
	origin       *cache.Origin
	bytes, masks int
}

var idleBatches freelist.List[Batch]

func newBatch(from *Classification) *Batch {
	b := idleBatches.Get()
	b.from = from
	if b.body == nil {
		b.body = make([]byte, 0, batchBytes+batchBytes/16)
	}
	return b
}

// Release ends the use of a batch and of its halves.
func (b *Batch) Release() {
	if !b.isPart && cap(b.body) <= 2*batchBytes { // one that a huge row made grow is not worth keeping
		idleBatches.Put(&Batch{body: b.body[:0], lines: b.lines[:0], masks: b.masks[:0]})
	}
	*b = Batch{}
}

// add leaves the batch as it was if the row can't be encoded.
func (b *Batch) add(encoder *encode.Encoder, row *cache.Row) error {
	body, masks, err := encoder.AppendRow(b.body, row)
	if err != nil {
		return err
	}
	b.lines = append(b.lines, line{row.Key, row.Time(), row.Origin, len(body) - len(b.body), len(masks)})
	b.body = body
	b.masks = append(b.masks, masks...)
	b.irregular = encoder.Irregular()
	return nil
}

// Check returns ErrStale if the policy has changed since the rows were judged. It is called at the last
// moment before each attempt to send them.
func (b *Batch) Check() error {
	if b.from.snap.Stale() {
		return ErrStale
	}
	return nil
}

// Dataset returns the rows' dataset.
func (b *Batch) Dataset() *catalog.Dataset { return b.from.Dataset }

// Columns returns the fields that every line has. If exact, lines have no others and the types hold.
func (b *Batch) Columns() (columns []catalog.Column, exact bool) {
	return b.from.table.Columns, !b.irregular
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
	keys := make([]uint64, len(b.lines))
	for i, l := range b.lines {
		keys[i] = l.key
	}
	return roaring64.BitmapOf(keys...)
}

// Runs yields each run of rows that have one origin, with its share of the batch.
func (b *Batch) Runs() iter.Seq2[cache.Origin, journal.Share] {
	return func(yield func(cache.Origin, journal.Share) bool) {
		var share journal.Share
		for i, l := range b.lines {
			share.Rows++
			share.Bytes += int64(l.bytes)
			if i+1 < len(b.lines) && b.lines[i+1].origin == l.origin {
				continue
			}
			share.Dataset = b.Dataset().Name
			share.Source = l.origin.SourceIn(b.Dataset())
			if !yield(*l.origin, share) {
				return
			}
			share = journal.Share{}
		}
	}
}

// Totals counts the batch.
func (b *Batch) Totals() journal.Totals {
	totals := journal.NewTotals()
	for _, share := range b.Runs() {
		totals.AddShare(share)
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
		bytes += l.bytes
		masks += l.masks
	}
	return [2]*Batch{
		{b.from, b.body[:bytes], b.lines[:middle], b.masks[:masks], b.irregular, true},
		{b.from, b.body[bytes:], b.lines[middle:], b.masks[masks:], b.irregular, true},
	}
}
