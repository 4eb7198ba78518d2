package rowfile

import (
	"bytes"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
)

// orderedRow converts lines as export writes them: compact, with every column in order and no other
// field. A value that the line before had too, such as a system prompt, costs only a comparison.
type orderedRow struct {
	fields []orderedField
	values [][]byte // as Row.Values
}

type orderedField struct {
	kind catalog.Type
	key  []byte // with the punctuation around it
	raw  []byte // the last value, as JSON
	text []byte // the last string, unescaped
	room [8]byte
}

func newOrderedRow(columns []catalog.Column) *orderedRow {
	r := &orderedRow{values: make([][]byte, len(columns)+1)}
	opener := "{"
	for _, column := range columns {
		key := jsonwrite.AppendString([]byte(opener), []byte(column.Name))
		key = append(key, ':')
		r.fields = append(r.fields, orderedField{kind: column.Type, key: key, text: []byte{}})
		opener = ","
	}
	return r
}

// parse reports whether the line is of that form and fits the columns. If not, it is for Row to judge.
func (r *orderedRow) parse(line []byte) bool {
	for i := range r.fields {
		f := &r.fields[i]
		rest, ok := bytes.CutPrefix(line, f.key)
		if !ok {
			return false
		}
		if f.repeatsAt(rest) {
			line = rest[len(f.raw):]
			continue
		}
		r.values[i], line, ok = f.cut(rest)
		if !ok {
			f.raw = f.raw[:0]
			return false
		}
	}
	return len(r.fields) > 0 && (string(line) == "}\n" || string(line) == "}")
}

// repeatsAt reports whether doc begins with the whole of the field's last value.
func (f *orderedField) repeatsAt(doc []byte) bool {
	n := len(f.raw)
	return n > 0 && n < len(doc) && (doc[n] == ',' || doc[n] == '}') && bytes.Equal(doc[:n], f.raw)
}

// cut converts the value that begins doc.
func (f *orderedField) cut(doc []byte) (value, rest []byte, ok bool) {
	f.raw, ok = jsonscan.CutNormal(f.raw[:0], doc)
	if !ok {
		return nil, nil, false
	}
	rest = doc[len(f.raw):]
	if raw := jsonscan.Value(f.raw); f.kind == catalog.String && raw.IsString() {
		f.text = raw.AppendText(f.text[:0])
		return f.text, rest, true
	}
	parsed := gjson.Parse(stringView(f.raw))
	if parsed.Type == gjson.Null {
		return nil, rest, true
	}
	value = convert(&f.room, f.kind, &parsed)
	return value, rest, value != nil
}
