// Package encode turns a row into the line of NDJSON that leaves the machine, masking secrets on the way.
//
//	encoder := encode.New(redactor, masking)
//	line, masks, err := encoder.AppendRow(nil, row)
//	// {"content_text":"export API_KEY=[REDACTED]","attributes":{"redacted":{"credential_assignment":1}},…}
//
// It is written by hand because the speed is here: a column that is constant in a row group, and each
// entry of a dictionary, is masked and escaped once, however many rows repeat it.
package encode

import (
	"bytes"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sensitive"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/redact"
)

// Encoder writes rows. It serves one goroutine, and takes a row group's rows in rising order.
type Encoder struct {
	masker    *redact.Masker
	masking   *sessions.Masking
	memories  map[policy.SessionKey]*redact.Memory // of the families met lately
	files     sessions.FileSet
	harmless  *roaring64.Bitmap // rows of those files
	irregular bool

	// A line is literals[0], cells[0], literals[1] and so on. The keys, and the constant columns that need no
	// masking, are part of the literals.
	group      *cache.RowGroup // that the plan is for
	cells      []cell
	literals   [][2]int      // spans of the arena
	arena      []byte        // literals and dictionary entries, encoded
	arenaMasks []redact.Rule // of those entries

	// Of the current row:
	origin              *cache.Origin
	memory              *redact.Memory // the secrets of its family
	cause, messageCause sensitive.Cause
	isHarmless          bool // in its text and arguments
	content             cache.Content
	decoded             []byte // its last VARIANT, as JSON
	masks               []redact.Rule
	err                 error // its first fault
}

// encoded is a dictionary's entry as a span of the arena, and of the masks made in it. It holds for rows with the same
// VARIANT metadata and the same remembered secrets.
type encoded struct {
	start, end           int
	firstMask, afterMask int32
	metadata             int32
	memory               *redact.Memory
}

// cell is a column that is encoded row by row.
type cell struct {
	*cache.Field
	exempt, credential bool
	holds              holding
	takesCounts        bool      // it is a message's attributes
	entries            []encoded // by dictionary entry
}

func newCell(field *cache.Field) cell {
	return cell{
		Field: field, exempt: redact.Exempt(field.Name), credential: redact.CredentialName(field.Name),
		holds: holdingOf(field.Name, field.Type),
	}
}

// New returns an encoder for the rows that an index has read.
func New(redactor *redact.Redactor, masking *sessions.Masking) *Encoder {
	return &Encoder{
		masker: redactor.Masker(masking.Key()), masking: masking, memories: map[policy.SessionKey]*redact.Memory{},
	}
}

// Irregular reports whether any line so far has a field that its table doesn't name, or that is not of
// the table's type.
func (e *Encoder) Irregular() bool { return e.irregular }

// AppendRow appends one line and returns the masks made in it, which are valid until the next call. An
// error means that this row can't be encoded or masked, and must not be sent. Later rows still can.
func (e *Encoder) AppendRow(dst []byte, row *cache.Row) ([]byte, []redact.Rule, error) {
	if row.Group != e.group {
		e.plan(row)
	}
	e.startRow(row)
	line := dst
	var attributesStart, attributesEnd int
	for i := range e.cells {
		line = e.appendLiteral(line, i)
		start := len(line)
		line = e.appendCell(line, &e.cells[i], row)
		if e.cells[i].takesCounts {
			attributesStart, attributesEnd = start, len(line)
		}
	}
	line = e.appendLiteral(line, len(e.cells))
	if e.err != nil {
		return dst, nil, e.err
	}
	if len(e.masks) > 0 && attributesEnd > 0 {
		line = withCounts(line, attributesStart, attributesEnd, e.masks)
	}
	return line, e.masks, nil
}

// Field returns the JSON that AppendRow would write for one of a row's columns, and masks no other.
func (e *Encoder) Field(row *cache.Row, field *cache.Field) ([]byte, error) {
	e.startRow(row)
	c := newCell(field)
	value := c.Values.Bytes(row.Index)
	var text []byte
	if !c.isNull(value) && e.causeFor(c.holds) != sensitive.None {
		text = e.appendHidden(nil, &c, row)
	} else {
		text = e.appendValue(nil, &c, value, c.Metadata.Bytes(row.Index))
	}
	return text, e.err
}

// startRow asks the index what other rows say about this one.
func (e *Encoder) startRow(row *cache.Row) {
	e.err = nil
	e.masks = e.masks[:0]
	e.cause, e.messageCause = e.masking.Causes(row)
	if files := sessions.FileSetOf(row); files != e.files {
		e.files = files
		e.harmless = e.masking.Harmless(files)
	}
	if row.Origin != e.origin {
		e.startOrigin(row.Origin)
	}
	e.isHarmless = !e.masker.MayMaskMore() && e.harmless.Contains(row.Key)
}

// startOrigin tries again with the next row if it fails.
func (e *Encoder) startOrigin(origin *cache.Origin) {
	e.origin = origin
	e.memory, e.err = e.memoryOf(sessions.KeyOfRows(origin))
	e.masker.Remember(e.memory)
	if e.err != nil {
		e.origin = nil
	}
}

func (e *Encoder) memoryOf(session policy.SessionKey) (*redact.Memory, error) {
	const mostKept = 1024
	if memory, isKnown := e.memories[session]; isKnown {
		return memory, nil
	}
	if len(e.memories) > mostKept {
		clear(e.memories)
	}
	memory, family, err := e.masking.Secrets(session)
	for _, member := range family {
		e.memories[member] = memory
	}
	return memory, err
}

// plan folds the columns that are written alike from this row onward into the text between the others.
func (e *Encoder) plan(row *cache.Row) {
	e.group = row.Group
	e.cells = e.cells[:0]
	e.literals = e.literals[:0]
	e.arena = append(e.arena[:0], '{')
	e.arenaMasks = e.arenaMasks[:0]
	for i := range row.Group.Fields {
		field := &row.Group.Fields[i]
		if !field.Spread {
			if i > 0 {
				e.arena = append(e.arena, ',')
			}
			e.arena = append(jsonwrite.AppendString(e.arena, []byte(field.Name)), ':')
		}
		c := newCell(field)
		c.takesCounts = field.Name == "attributes" && row.Group.Table.Dataset.Name == catalog.Messages
		if c.isWrittenAlike(row.Index) {
			e.arena = e.appendValue(e.arena, &c, c.Values.Bytes(row.Index), nil)
		} else {
			e.addCell(c)
		}
	}
	e.arena = append(e.arena, "}\n"...)
	e.endLiteral()
}

// isWrittenAlike reports whether the column is constant from a row onward, and is one in which nothing is masked.
func (c *cell) isWrittenAlike(row int) bool {
	isCostlyToAsk := c.holds.isPayload() && c.Values != nil // and seldom constant
	if c.Spread || c.takesCounts || isCostlyToAsk || !c.Values.Constant(row) {
		return false
	}
	return c.isNeverMasked() || c.Values.Bytes(row) == nil
}

func (e *Encoder) addCell(c cell) {
	e.endLiteral()
	e.cells = slices.Grow(e.cells, 1)[:len(e.cells)+1]
	c.entries = e.cells[len(e.cells)-1].entries[:0] // an earlier plan's buffer
	e.cells[len(e.cells)-1] = c
}

func (e *Encoder) endLiteral() {
	start := 0
	if len(e.literals) > 0 {
		start = e.literals[len(e.literals)-1][1]
	}
	e.literals = append(e.literals, [2]int{start, len(e.arena)})
}

func (e *Encoder) appendLiteral(dst []byte, i int) []byte {
	return append(dst, e.arena[e.literals[i][0]:e.literals[i][1]]...)
}

func (e *Encoder) appendCell(dst []byte, c *cell, row *cache.Row) []byte {
	value, entry := c.Values.Get(row.Index)
	switch {
	case c.Spread:
		return e.appendSpread(dst, value, row)
	case c.isNull(value):
		return append(dst, "null"...)
	case e.causeFor(c.holds) != sensitive.None:
		return e.appendHidden(dst, c, row)
	}
	metadata, metadataEntry := c.Metadata.Get(row.Index)
	if entry < 0 || metadata != nil && metadataEntry < 0 {
		return e.appendValue(dst, c, value, metadata)
	}
	if entry >= len(c.entries) {
		c.entries = append(c.entries, make([]encoded, entry+1-len(c.entries))...)
	}
	known := &c.entries[entry]
	isCurrent := known.end > 0 && known.metadata == int32(metadataEntry) && (known.memory == e.memory || c.isNeverMasked())
	if isCurrent {
		e.masks = append(e.masks, e.arenaMasks[known.firstMask:known.afterMask]...)
		return append(dst, e.arena[known.start:known.end]...)
	}
	start, firstMask := len(dst), len(e.masks)
	dst = e.appendValue(dst, c, value, metadata)
	if e.err == nil {
		e.keep(known, dst[start:], e.masks[firstMask:], metadataEntry)
	}
	return dst
}

func (c *cell) isNeverMasked() bool {
	return !c.credential && c.Type != catalog.JSON && (c.exempt || c.Type != catalog.String)
}

// keep saves how an entry was encoded for the current row. It keeps one text for each entry, so that the arena is no
// larger than the dictionaries.
func (e *Encoder) keep(known *encoded, text []byte, masks []redact.Rule, metadata int) {
	if known.end == 0 {
		known.start, known.firstMask = len(e.arena), int32(len(e.arenaMasks))
		e.arena = append(e.arena, text...)
		e.arenaMasks = append(e.arenaMasks, masks...)
		known.end, known.afterMask = len(e.arena), int32(len(e.arenaMasks))
	} else if !bytes.Equal(text, e.arena[known.start:known.end]) || len(masks) != int(known.afterMask-known.firstMask) {
		return
	}
	known.metadata = int32(metadata)
	known.memory = e.memory
}
