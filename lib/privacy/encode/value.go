package encode

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/variant"
	"hypkit/lib/privacy/sensitive"
	"hypkit/lib/redact"
)

// isNull also knows a VARIANT that holds null.
func (c *cell) isNull(value []byte) bool {
	return value == nil || c.Metadata != nil && len(value) == 1 && value[0] == 0
}

// appendValue masks and encodes one value, which is in Parquet's plain form.
func (e *Encoder) appendValue(dst []byte, c *cell, value, metadata []byte) []byte {
	switch {
	case c.isNull(value):
		return append(dst, "null"...)
	case c.Type == catalog.Boolean:
		return strconv.AppendBool(dst, value[0] != 0)
	case c.Type == catalog.Timestamp:
		out := jsonwrite.AppendTime(dst, int64(binary.LittleEndian.Uint64(value)))
		e.irregular = e.irregular || len(out)-len(dst) != len(`"2026-11-02T09:00:00.000Z"`)
		return out
	case c.credential:
		e.irregular = true
		return e.appendMask(dst, redact.CredentialField)
	case c.Type == catalog.String && (c.exempt || e.isKnownHarmless(c)):
		return jsonwrite.AppendString(dst, value)
	case c.Type == catalog.String:
		return jsonwrite.AppendString(dst, e.masked(e.masker.Text(value)))
	case c.Type == catalog.JSON:
		return e.appendJSON(dst, c, value, metadata)
	case c.Type == catalog.Double:
		return jsonwrite.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)))
	case len(value) == 4:
		return jsonwrite.AppendInt(dst, int64(int32(binary.LittleEndian.Uint32(value))))
	}
	return jsonwrite.AppendInt(dst, int64(binary.LittleEndian.Uint64(value)))
}

func (e *Encoder) appendJSON(dst []byte, c *cell, value, metadata []byte) []byte {
	if c.Metadata != nil {
		var err error
		e.decoded, err = variant.AppendJSON(e.decoded[:0], metadata, value)
		if err != nil {
			e.fail(err)
			return dst
		}
		value = e.decoded
	}
	isExempt := c.exempt && bytes.IndexByte(value, '{') < 0 // an id or a list of ids is, but no more
	if isExempt || e.isKnownHarmless(c) {
		return append(dst, value...)
	}
	return append(dst, e.masked(e.masker.JSON(value))...)
}

// isKnownHarmless reports whether the index has run all the rules that apply on this value, and found nothing.
func (e *Encoder) isKnownHarmless(c *cell) bool { return e.isHarmless && c.holds.isPayload() }

// masked takes a Masker's results, and returns its text.
func (e *Encoder) masked(text []byte, masks []redact.Rule, err error) []byte {
	if err != nil {
		e.fail(err)
		return nil
	}
	e.masks = append(e.masks, masks...)
	return text
}

func (e *Encoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *Encoder) appendMask(dst []byte, rule redact.Rule) []byte {
	e.masks = append(e.masks, rule)
	return append(dst, `"`+redact.Mask+`"`...)
}

// appendSpread appends an object's members as further fields of the line.
func (e *Encoder) appendSpread(dst, object []byte, row *cache.Row) []byte {
	if len(object) <= len("{}") {
		return dst
	}
	e.irregular = true
	if e.messageCause != sensitive.None {
		object = e.hideFields(object, row)
	}
	object = e.masked(e.masker.Fields(object))
	if e.err != nil {
		return dst
	}
	if len(e.group.Fields) > 1 {
		dst = append(dst, ',')
	}
	return append(dst, object[1:len(object)-1]...)
}
