package encode

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsontext"
	"hypkit/lib/format/parquet"
	"hypkit/lib/privacy/redact"
)

// Source is where one field of a line comes from.
type Source struct {
	catalog.Column
	Values   *parquet.Column // nil if the file lacks the column
	Metadata *parquet.Column // of a VARIANT
	Spread   bool            // a JSON object whose members are further fields
}

// Encoder writes the rows of one row group at a time. Like parq, it panics on a fault.
type Encoder struct {
	// Irregular is set once a line has a field that its sources don't name, or that is not of their type.
	Irregular bool

	masker  *redact.Masker
	sources []Source
	cells   []cell
	// The line is literal[0], cells[0], literal[1] and so on. Constant columns are part of the literals.
	literals []encoded
	planned  bool

	arena     []byte // literals and dictionary entries, encoded
	arenaHits []redact.Rule
	scratch   []byte
	hits      []redact.Rule
}

// encoded is a span of the arena, and of the masks made in it.
type encoded struct {
	start, end         int
	firstHit, afterHit int32
	metadata           int32 // 2 more than the VARIANT metadata entry it was decoded with; 0 if not yet encoded
}

type cell struct {
	*Source
	exempt, credential bool
	entries            []encoded // by dictionary entry
}

// NewEncoder returns an encoder for one goroutine.
func NewEncoder(redactor *redact.Redactor) *Encoder { return &Encoder{masker: redactor.Masker()} }

// Start begins a row group.
func (e *Encoder) Start(sources []Source) {
	e.sources, e.planned = sources, false
}

// plan folds every column that doesn't change from row onward into the text between the others.
func (e *Encoder) plan(row int) {
	e.planned, e.cells, e.literals = true, e.cells[:0], e.literals[:0]
	e.arena, e.arenaHits, e.hits = append(e.arena[:0], '{'), e.arenaHits[:0], e.hits[:0]
	var literal encoded
	closeLiteral := func() {
		e.arenaHits, e.hits = append(e.arenaHits, e.hits...), e.hits[:0]
		literal.end, literal.afterHit = len(e.arena), int32(len(e.arenaHits))
		e.literals = append(e.literals, literal)
		literal = encoded{start: literal.end, firstHit: literal.afterHit}
	}
	for i := range e.sources {
		source := &e.sources[i]
		c := cell{Source: source, exempt: redact.Exempt(source.Name), credential: redact.CredentialName(source.Name)}
		if !source.Spread {
			if i > 0 {
				e.arena = append(e.arena, ',')
			}
			e.arena = append(jsontext.AppendString(e.arena, []byte(source.Name)), ':')
		}
		if source.Values == nil && !source.Spread {
			e.arena = append(e.arena, "null"...)
		} else if !source.Spread && !isPayload(source.Name) && source.Values.Constant(row) && source.Metadata.Constant(row) {
			e.arena = e.appendValue(e.arena, &c, source.Values.Bytes(row), source.Metadata.Bytes(row))
		} else {
			closeLiteral()
			e.cells = slices.Grow(e.cells, 1)[:len(e.cells)+1]
			c.entries = e.cells[len(e.cells)-1].entries[:0]
			e.cells[len(e.cells)-1] = c
		}
	}
	e.arena = append(e.arena, "}\n"...)
	closeLiteral()
}

// AppendRow appends one line and returns the masks made in it, which are valid until the next call.
// Rows come in rising order. With sensitive, the row's payload is masked whole.
func (e *Encoder) AppendRow(dst []byte, row int, sensitive bool) ([]byte, []redact.Rule) {
	if !e.planned {
		e.plan(row)
	}
	e.hits = e.hits[:0]
	for i := range e.cells {
		c := &e.cells[i]
		dst = e.appendEncoded(dst, &e.literals[i])
		value, entry := c.Values.Get(row)
		switch {
		case c.Spread:
			dst = e.appendSpread(dst, value, sensitive)
		case value == nil:
			dst = append(dst, "null"...)
		case sensitive && isPayload(c.Name) && !c.isNull(value):
			dst = e.appendMask(dst, redact.SensitiveFile)
		default:
			dst = e.appendCell(dst, c, row, value, entry)
		}
	}
	return e.appendEncoded(dst, &e.literals[len(e.cells)]), e.hits
}

func (e *Encoder) appendEncoded(dst []byte, text *encoded) []byte {
	if text.firstHit != text.afterHit {
		e.hits = append(e.hits, e.arenaHits[text.firstHit:text.afterHit]...)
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
	switch known.metadata {
	case int32(metadataEntry + 2):
		return e.appendEncoded(dst, known)
	case 0:
		start, firstHit := len(dst), len(e.hits)
		dst = e.appendValue(dst, c, value, metadata)
		*known = encoded{start: len(e.arena), firstHit: int32(len(e.arenaHits)), metadata: int32(metadataEntry + 2)}
		e.arena, e.arenaHits = append(e.arena, dst[start:]...), append(e.arenaHits, e.hits[firstHit:]...)
		known.end, known.afterHit = len(e.arena), int32(len(e.arenaHits))
		return dst
	}
	return e.appendValue(dst, c, value, metadata) // the same bytes under other keys
}

func (c *cell) isNull(value []byte) bool {
	return value == nil || c.Metadata != nil && len(value) == 1 && value[0] == 0
}

func (e *Encoder) appendValue(dst []byte, c *cell, value, metadata []byte) []byte {
	switch {
	case c.isNull(value):
		return append(dst, "null"...)
	case c.Type == catalog.Boolean:
		return strconv.AppendBool(dst, value[0] != 0)
	case c.Type == catalog.Timestamp:
		out := jsontext.AppendTime(dst, int64(binary.LittleEndian.Uint64(value)))
		e.Irregular = e.Irregular || len(out)-len(dst) != len(`"2026-11-02T09:00:00.000Z"`)
		return out
	case c.credential:
		e.Irregular = true
		return e.appendMask(dst, redact.CredentialField)
	case c.Type == catalog.String:
		if !c.exempt {
			value = e.masked(e.masker.Text(value))
		}
		return jsontext.AppendString(dst, value)
	case c.Type == catalog.JSON:
		if c.Metadata != nil {
			var err error
			if e.scratch, err = jsontext.AppendVariant(e.scratch[:0], metadata, value); err != nil {
				panic(err)
			}
			value = e.scratch
		}
		if !c.exempt || bytes.IndexByte(value, '{') >= 0 { // an id or a list of ids is exempt, but no more
			value = e.masked(e.masker.JSON(value))
		}
		return append(dst, value...)
	case c.Type == catalog.Double:
		return jsontext.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)))
	case len(value) == 4:
		return jsontext.AppendInt(dst, int64(int32(binary.LittleEndian.Uint32(value))))
	}
	return jsontext.AppendInt(dst, int64(binary.LittleEndian.Uint64(value)))
}

func (e *Encoder) masked(text []byte, hits []redact.Rule, err error) []byte {
	if err != nil {
		panic(err)
	}
	e.hits = append(e.hits, hits...)
	return text
}

func (e *Encoder) appendMask(dst []byte, rule redact.Rule) []byte {
	e.hits = append(e.hits, rule)
	return append(dst, `"`+redact.Mask+`"`...)
}
