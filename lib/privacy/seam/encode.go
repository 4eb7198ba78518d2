package seam

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/encode"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
	"hypkit/lib/redact"
)

// A batch closes at either limit.
const (
	batchRows  = 5000
	batchBytes = 4 << 20
)

// Output receives what Encode makes.
type Output struct {
	// Batch is called with each batch, and releases it when it is done with it.
	Batch func(*Batch) error
	// Unencodable is called for a row that can't be encoded or masked, and so is in no batch.
	Unencodable func(key uint64, cause error)
	// Serial has both called from one goroutine, and not from several.
	Serial bool
	// OneBatch keeps the rows together whatever their size, as those of an earlier batch must be.
	OneBatch bool
}

// masking is what is needed to mask any row of a snapshot.
type masking struct {
	redactor *redact.Redactor
	known    *sessions.Masking
}

func newMasking(snap *snapshot.Snapshot) (*masking, error) {
	redactor, err := newRedactor(snap)
	if err != nil {
		return nil, err
	}
	known, err := snap.Index.Masking()
	return &masking{redactor, known}, err
}

func (m *masking) newEncoder() *encode.Encoder { return encode.New(m.redactor, m.known) }

func newRedactor(snap *snapshot.Snapshot) (*redact.Redactor, error) {
	machine := snap.Machine
	patterns := slices.Concat(machine.Central.Redaction.CustomPatterns, machine.Local.Redaction.CustomPatterns)
	redactor, err := redact.New(patterns)
	if err == nil {
		return redactor, nil
	}
	if inLayer := CheckPatterns(snap); inLayer != nil {
		return nil, inLayer
	}
	return nil, err
}

// CheckPatterns fails if a custom pattern can't be obeyed, and names its config layer. That stops
// sending, but unlike other damage it holds up no capture and no opt-out.
func CheckPatterns(snap *snapshot.Snapshot) error {
	machine := snap.Machine
	if _, err := redact.New(machine.Local.Redaction.CustomPatterns); err != nil {
		return fault.New(fault.Damaged, "%s is damaged: %w", machine.LocalLayerPath(), err)
	}
	if _, err := redact.New(machine.Central.Redaction.CustomPatterns); err != nil {
		return fault.New(fault.Damaged, "the org's config can't be obeyed: %w", err)
	}
	return nil
}

// Verify finds the faults that would otherwise show only when a row is encoded or judged.
func Verify(snap *snapshot.Snapshot) error {
	return errors.Join(CheckPatterns(snap), snap.Index.Verify())
}

// Encode makes batches of those of the wanted rows that may leave. Each row is judged again as it is
// encoded, so no mistake in wanted can let one out.
func (c *Classification) Encode(ctx context.Context, wanted *roaring64.Bitmap, output Output) error {
	if err := c.snap.Damage; err != nil {
		return err
	}
	masking, err := c.masking()
	if err != nil {
		return err
	}
	files := c.filesWith(wanted)
	fillers := make([]*batchFiller, workersFor(files, output))
	for i := range fillers {
		fillers[i] = &batchFiller{
			from: c, output: output, verdictOf: c.newVerdicts(), encoder: masking.newEncoder(),
		}
	}
	err = c.table.Scan(ctx, files, len(fillers), func(worker int, row *cache.Row) error {
		if !wanted.Contains(row.Key) {
			return nil
		}
		return fillers[worker].add(row)
	})
	for _, filler := range fillers {
		if err == nil {
			err = filler.flush()
		}
	}
	return err
}

func workersFor(files []*cache.File, output Output) int {
	const small = 256 << 10 // one batch is then better than two
	var size int64
	for _, file := range files {
		size += file.Size
	}
	if output.Serial || output.OneBatch || size < small {
		return 1
	}
	return cache.WorkersFor(files)
}

// batchFiller fills one worker's batches.
type batchFiller struct {
	from      *Classification
	output    Output
	verdictOf verdicts
	encoder   *encode.Encoder
	batch     *Batch // nil between batches
}

func (f *batchFiller) add(row *cache.Row) error {
	verdict, err := f.verdictOf(row)
	if err != nil || !f.from.purpose.Admits(verdict) {
		return err
	}
	if f.batch == nil {
		f.batch = newBatch(f.from)
	}
	unencodable := f.batch.add(f.encoder, row)
	if err := row.Err(); err != nil { // a value that couldn't be read was taken for null, so this batch must not leave
		return err
	}
	if unencodable != nil {
		f.output.Unencodable(row.Key, unencodable)
	}
	if f.output.OneBatch || f.batch.Len() < batchRows && len(f.batch.body) < batchBytes {
		return nil
	}
	return f.flush()
}

func (f *batchFiller) flush() error {
	batch := f.batch
	f.batch = nil
	if batch == nil {
		return nil
	}
	if batch.Len() == 0 {
		batch.Release()
		return nil
	}
	return f.output.Batch(batch)
}

// Show calls show with each wanted row as it would leave, whatever its verdict, in one goroutine. It is
// for the owner's own screen, and makes no Batch, so nothing that it gives can reach a destination.
// line is nil for a row that can't be masked. It and the masks made in it are valid only during the call.
func (c *Classification) Show(
	ctx context.Context, wanted *roaring64.Bitmap, show func(row *cache.Row, line []byte, masks []redact.Rule),
) error {
	masking, err := c.masking()
	if err != nil {
		return err
	}
	encoder := masking.newEncoder()
	var line []byte
	return c.table.Scan(ctx, c.filesWith(wanted), 1, func(_ int, row *cache.Row) error {
		if !wanted.Contains(row.Key) {
			return nil
		}
		var masks []redact.Rule
		var unencodable error
		line, masks, unencodable = encoder.AppendRow(line[:0], row)
		if err := row.Err(); err != nil {
			return err
		}
		if unencodable != nil {
			line = nil
		}
		show(row, line, masks)
		return nil
	})
}

// FieldMasker gives single columns as they would leave. Like Show, it is for the owner's own screen.
type FieldMasker struct {
	encoders []*encode.Encoder // by worker
}

// NewFieldMasker returns a masker for any row of the snapshot.
func NewFieldMasker(snap *snapshot.Snapshot) (*FieldMasker, error) {
	masking, err := newMasking(snap)
	if err != nil {
		return nil, err
	}
	m := &FieldMasker{}
	for range cache.Workers() {
		m.encoders = append(m.encoders, masking.newEncoder())
	}
	return m, nil
}

// Mask returns a column of the row that a scan's worker is at, as JSON. An error means that it can't be masked.
func (m *FieldMasker) Mask(worker int, row *cache.Row, field *cache.Field) ([]byte, error) {
	return m.encoders[worker].Field(row, field)
}
