package rowfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

// MaxRowBytes is the limit on a row's JSON text.
const MaxRowBytes = 60 << 20

// ErrTooLong refuses a row of more than MaxRowBytes.
var ErrTooLong = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)

var errNotObject = errors.New("not a JSON object")

// Row converts one line at a time. Whatever it hands out is valid until the next Parse.
type Row struct {
	Columns []catalog.Column // ends with ExtraColumn
	Values  [][]byte         // by column, in Parquet's PLAIN form less any length; nil is null

	numbers     [][8]byte // room for the values of fixed width
	text, extra []byte
	unescaped   []byte // the strings that have escapes
}

// NewRow returns a row with the given columns and ExtraColumn.
func NewRow(columns []catalog.Column) *Row {
	columns = append(slices.Clip(columns), catalog.Column{Name: ExtraColumn, Type: catalog.JSON})
	return &Row{Columns: columns, Values: make([][]byte, len(columns)), numbers: make([][8]byte, len(columns))}
}

// Parse empties the row, checks the line, and calls place for each of its fields. The fields are
// in the form that the wire sends, so a value that is judged here is the value that leaves.
func (r *Row) Parse(line []byte, place func(key, value gjson.Result) error) (err error) {
	clear(r.Values)
	r.extra = r.extra[:0]
	r.text, err = jsonscan.AppendNormal(slices.Grow(r.text[:0], len(line)), line)
	if err != nil {
		return err
	}
	if r.text[0] != '{' {
		return errNotObject
	}
	r.unescaped = r.unescaped[:0]
	members := jsonscan.New(r.text)
	for range members.Members() {
		key, _ := members.Key()
		if err = place(r.result(key), r.result(members.Value())); err != nil {
			break
		}
	}
	if len(r.extra) > 0 {
		r.extra[0] = '{' // in place of the first comma
		r.extra = append(r.extra, '}')
		r.Values[len(r.Values)-1] = r.extra
	}
	return err
}

// result is gjson.Parse, which would make two more copies of a string that has an escape.
func (r *Row) result(value jsonscan.Value) gjson.Result {
	if !value.IsString() {
		return gjson.Parse(stringView(value))
	}
	text := value[1 : len(value)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		start := len(r.unescaped)
		r.unescaped = value.AppendText(slices.Grow(r.unescaped, len(text)))
		text = r.unescaped[start:]
	}
	return gjson.Result{Type: gjson.String, Raw: stringView(value), Str: stringView(text)}
}

// AddExtra adds a field to ExtraColumn. Both key and value are JSON text.
func (r *Row) AddExtra(key, value string) {
	r.extra = slices.Grow(r.extra, len(key)+len(value)+len(",:}")) // once, since the value may be huge
	r.extra = append(r.extra, ',')
	r.extra = appendMember(r.extra, key, value)
}

// Set gives a column its value, or says why it doesn't fit.
func (r *Row) Set(i int, value gjson.Result) error {
	column := &r.Columns[i]
	if value.Type == gjson.Null {
		r.Values[i] = nil
		return nil
	}
	r.Values[i] = convert(&r.numbers[i], column.Type, &value)
	if r.Values[i] == nil {
		return fmt.Errorf("%s must be %s", column.Name, expectations[column.Type])
	}
	return nil
}

// SetTime gives a TIMESTAMP column its value.
func (r *Row) SetTime(i int, micros int64) {
	r.Values[i] = binary.LittleEndian.AppendUint64(r.numbers[i][:0], uint64(micros))
}

// The views share memory with their argument, which must not change while they are in use.
func stringView(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesView(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }
