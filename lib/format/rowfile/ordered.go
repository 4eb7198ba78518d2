package rowfile

import (
	"bytes"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsontext"
)

// orderedRow converts lines as export writes them: compact, with every column in order and no other
// field. A value that the line before had too, such as a system prompt, costs only a comparison.
type orderedRow struct {
	fields []orderedField
	values [][]byte // as Row.Values
}

type orderedField struct {
	kind      catalog.Type
	key       []byte // with the punctuation around it
	raw, text []byte // the last value as JSON, and unescaped
	room      [8]byte
}

func newOrderedRow(columns []catalog.Column) *orderedRow {
	r := &orderedRow{make([]orderedField, len(columns)), make([][]byte, len(columns)+1)}
	opener := byte('{')
	for i, column := range columns {
		key := append(jsontext.AppendString([]byte{opener}, []byte(column.Name)), ':')
		r.fields[i], opener = orderedField{kind: column.Type, key: key, text: []byte{}}, ','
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
		if n := len(f.raw); n > 0 && n < len(rest) && (rest[n] == ',' || rest[n] == '}') && bytes.Equal(rest[:n], f.raw) {
			line = rest[n:]
		} else if r.values[i], line, ok = f.cut(rest); !ok {
			f.raw = f.raw[:0]
			return false
		}
	}
	return len(r.fields) > 0 && (string(line) == "}\n" || string(line) == "}")
}

func (f *orderedField) cut(doc []byte) (value, rest []byte, ok bool) {
	if f.kind == catalog.String {
		if f.text, rest, ok = jsontext.CutString(f.text[:0], doc); ok {
			f.raw = append(f.raw[:0], doc[:len(doc)-len(rest)]...)
			return f.text, rest, true
		}
	}
	if value, rest, ok = jsontext.CutValue(doc, 1); !ok {
		return nil, nil, false
	}
	f.raw = append(f.raw[:0], value...)
	parsed := gjson.Parse(stringView(f.raw))
	if parsed.Type == gjson.Null {
		return nil, rest, true
	}
	value = convert(&f.room, f.kind, &parsed)
	return value, rest, value != nil
}
