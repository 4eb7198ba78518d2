// Package encode turns a row into the line of NDJSON that leaves the machine, masking secrets on the way.
//
//	encoder := encode.New(redactor)
//	line, masks, err := encoder.AppendRow(nil, row, encode.Ordinary)
//	// {"session_id":"7c1e","content_text":"export API_KEY=[REDACTED]",…}
//
// It is written by hand because the speed is here: a column that is constant in a row group, and each
// entry of a dictionary, is masked and escaped once, however many rows repeat it.
package encode

import (
	"slices"

	"hypkit/lib/cache"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/redact"
)

// Encoder writes rows. It serves one goroutine, and takes a row group's rows in rising order.
type Encoder struct {
	masker    *redact.Masker
	irregular bool
	err       error // the first fault in the current row

	// A line is literals[0], cells[0], literals[1] and so on. Constant columns are part of the literals.
	group    *cache.RowGroup // that the plan is for
	cells    []cell
	literals []encoded

	arena      []byte // literals and dictionary entries, encoded
	arenaMasks []redact.Rule
	decoded    []byte        // the last VARIANT, as JSON
	masks      []redact.Rule // of the current row
}

// encoded is a span of the arena, and of the masks made in it.
type encoded struct {
	start, end           int
	firstMask, afterMask int32
	// metadata is 2 more than the entry of VARIANT metadata that it was decoded with, or 0 if it is not yet encoded.
	metadata int32
}

// cell is a column that is encoded row by row.
type cell struct {
	*cache.Field
	exempt, credential bool
	hiddenFrom         Secrecy   // the least secrecy at which the value is masked whole
	entries            []encoded // by dictionary entry
}

func newCell(field *cache.Field) cell {
	return cell{
		Field: field, exempt: redact.Exempt(field.Name), credential: redact.CredentialName(field.Name),
		hiddenFrom: hiddenFrom(field.Name, field.Type),
	}
}

// New returns an encoder.
func New(redactor *redact.Redactor) *Encoder { return &Encoder{masker: redactor.Masker(redact.Key{})} }

// Irregular reports whether any line so far has a field that its table doesn't name, or that is not of
// the table's type.
func (e *Encoder) Irregular() bool { return e.irregular }

// AppendRow appends one line and returns the masks made in it, which are valid until the next call. An
// error means that this row can't be encoded or masked, and must not be sent. Later rows still can.
func (e *Encoder) AppendRow(dst []byte, row *cache.Row, secrecy Secrecy) ([]byte, []redact.Rule, error) {
	e.err = nil
	if row.Group != e.group {
		e.plan(row)
	}
	e.masks = e.masks[:0]
	line := dst
	for i := range e.cells {
		c := &e.cells[i]
		line = e.appendEncoded(line, &e.literals[i])
		value, entry := c.Values.Get(row.Index)
		switch {
		case c.Spread:
			line = e.appendSpread(line, value, secrecy)
		case c.isNull(value):
			line = append(line, "null"...)
		case secrecy >= c.hiddenFrom:
			line = e.appendHidden(line, c, row)
		default:
			line = e.appendCell(line, c, row.Index, value, entry)
		}
	}
	line = e.appendEncoded(line, &e.literals[len(e.cells)])
	if e.err != nil {
		return dst, nil, e.err
	}
	return line, e.masks, nil
}

// Field returns the JSON that AppendRow would write for one of a row's columns, and reads no other.
func (e *Encoder) Field(row *cache.Row, field *cache.Field, secrecy Secrecy) ([]byte, error) {
	e.err = nil
	e.masks = e.masks[:0]
	c := newCell(field)
	value := c.Values.Bytes(row.Index)
	var text []byte
	if !c.isNull(value) && secrecy >= c.hiddenFrom {
		text = e.appendHidden(nil, &c, row)
	} else {
		text = e.appendValue(nil, &c, value, c.Metadata.Bytes(row.Index))
	}
	return text, e.err
}

// plan folds every column that doesn't change from this row onward into the text between the others.
func (e *Encoder) plan(row *cache.Row) {
	e.group = row.Group
	e.cells = e.cells[:0]
	e.literals = e.literals[:0]
	e.arena = append(e.arena[:0], '{')
	e.arenaMasks = e.arenaMasks[:0]
	e.masks = e.masks[:0]
	for i := range row.Group.Fields {
		field := &row.Group.Fields[i]
		if !field.Spread {
			if i > 0 {
				e.arena = append(e.arena, ',')
			}
			e.arena = append(jsonwrite.AppendString(e.arena, []byte(field.Name)), ':')
		}
		c := newCell(field)
		if !e.planConstant(&c, row.Index) {
			e.addCell(c)
		}
	}
	e.arena = append(e.arena, "}\n"...)
	e.endLiteral()
}

// planConstant appends a column's value to the current literal, if every row gets the same text for it.
func (e *Encoder) planConstant(c *cell, row int) bool {
	if c.Spread || c.Values != nil && isPayload(c.Name) { // a payload is seldom constant, and costly to ask
		return false
	}
	if !c.Values.Constant(row) || !c.Metadata.Constant(row) {
		return false
	}
	value := c.Values.Bytes(row)
	if c.hiddenFrom != never && !c.isNull(value) {
		return false
	}
	masksBefore := len(e.masks)
	arena := e.appendValue(e.arena, c, value, c.Metadata.Bytes(row))
	if e.err != nil { // each row will meet the fault for itself
		e.err = nil
		e.masks = e.masks[:masksBefore]
		return false
	}
	e.arena = arena
	return true
}

func (e *Encoder) addCell(c cell) {
	e.endLiteral()
	e.cells = slices.Grow(e.cells, 1)[:len(e.cells)+1]
	c.entries = e.cells[len(e.cells)-1].entries[:0] // an earlier plan's buffer
	e.cells[len(e.cells)-1] = c
}

func (e *Encoder) endLiteral() {
	var previous encoded
	if len(e.literals) > 0 {
		previous = e.literals[len(e.literals)-1]
	}
	e.arenaMasks = append(e.arenaMasks, e.masks...)
	e.masks = e.masks[:0]
	e.literals = append(e.literals, encoded{
		start: previous.end, end: len(e.arena), firstMask: previous.afterMask, afterMask: int32(len(e.arenaMasks)),
	})
}

func (e *Encoder) appendEncoded(dst []byte, text *encoded) []byte {
	if text.firstMask != text.afterMask {
		e.masks = append(e.masks, e.arenaMasks[text.firstMask:text.afterMask]...)
	}
	return append(dst, e.arena[text.start:text.end]...)
}

// appendCell encodes and masks a dictionary entry only the first time that it is used.
func (e *Encoder) appendCell(dst []byte, c *cell, row int, value []byte, entry int) []byte {
	metadata, metadataEntry := c.Metadata.Get(row)
	if entry < 0 || metadata != nil && metadataEntry < 0 {
		return e.appendValue(dst, c, value, metadata)
	}
	if entry >= len(c.entries) {
		c.entries = append(c.entries, make([]encoded, entry+1-len(c.entries))...)
	}
	known := &c.entries[entry]
	if known.metadata == int32(metadataEntry+2) {
		return e.appendEncoded(dst, known)
	}
	start, firstMask := len(dst), len(e.masks)
	dst = e.appendValue(dst, c, value, metadata)
	if known.metadata != 0 || e.err != nil { // the same bytes under other keys, or a fault
		return dst
	}
	*known = encoded{start: len(e.arena), firstMask: int32(len(e.arenaMasks)), metadata: int32(metadataEntry + 2)}
	e.arena = append(e.arena, dst[start:]...)
	e.arenaMasks = append(e.arenaMasks, e.masks[firstMask:]...)
	known.end = len(e.arena)
	known.afterMask = int32(len(e.arenaMasks))
	return dst
}
