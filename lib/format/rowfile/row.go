package rowfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsontext"
	"hypkit/lib/format/timetext"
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
	if r.text, err = jsontext.AppendJSON(slices.Grow(r.text[:0], len(line)), line); err != nil {
		return err
	}
	if r.text[0] != '{' {
		return errNotObject
	}
	gjson.Parse(stringView(r.text)).ForEach(func(key, value gjson.Result) bool {
		err = place(key, value)
		return err == nil
	})
	if len(r.extra) > 0 {
		r.extra[0] = '{' // in place of the first comma
		r.extra = append(r.extra, '}')
		r.Values[len(r.Values)-1] = r.extra
	}
	return err
}

// AddExtra adds a field to ExtraColumn. Both key and value are JSON text.
func (r *Row) AddExtra(key, value string) {
	r.extra = append(append(append(append(r.extra, ','), key...), ':'), value...)
}

// Set gives a column its value, or says why it doesn't fit.
func (r *Row) Set(i int, value gjson.Result) error {
	column := &r.Columns[i]
	if value.Type == gjson.Null {
		r.Values[i] = nil
	} else if r.Values[i] = convert(&r.numbers[i], column.Type, &value); r.Values[i] == nil {
		return fmt.Errorf("%s must be %s", column.Name, expectations[column.Type])
	}
	return nil
}

// SetTime gives a TIMESTAMP column its value.
func (r *Row) SetTime(i int, micros int64) {
	r.Values[i] = binary.LittleEndian.AppendUint64(r.numbers[i][:0], uint64(micros))
}

var expectations = map[catalog.Type]string{
	catalog.String:    "a string",
	catalog.Int32:     "a whole number that fits in 32 bits",
	catalog.Int64:     "a whole number that fits in 64 bits",
	catalog.Double:    "a number that fits in a double",
	catalog.Boolean:   "true or false",
	catalog.Timestamp: "an RFC 3339 time with an offset, such as 2026-11-02T09:00:00Z; without one a time is ambiguous",
}

// convert returns the PLAIN form of a value that is not null, or nil if it doesn't fit the type.
func convert(room *[8]byte, to catalog.Type, value *gjson.Result) []byte {
	var bits int64
	var fits bool
	width := 8
	switch to {
	case catalog.String:
		if value.Type == gjson.String && value.Str != "" {
			return bytesView(value.Str)
		}
		fits, width = value.Type == gjson.String, 0
	case catalog.JSON:
		return bytesView(value.Raw)
	case catalog.Boolean:
		if fits, width = value.IsBool(), 1; value.Type == gjson.True {
			bits = 1
		}
	case catalog.Int32:
		bits, fits = integer(value)
		fits, width = fits && value.Type == gjson.Number && bits == int64(int32(bits)), 4
	case catalog.Int64:
		bits, fits = integer(value)
	case catalog.Double:
		bits, fits = double(value)
	case catalog.Timestamp:
		bits, fits = timetext.Parse(value.Str)
	}
	if !fits {
		return nil
	}
	binary.LittleEndian.PutUint64(room[:], uint64(bits))
	return room[:width]
}

const maxExactInteger = 1<<53 - 1

// integer takes a whole number, or the decimal string that stands for a large one.
func integer(value *gjson.Result) (int64, bool) {
	if value.Type == gjson.Number {
		return int64(value.Num), value.Num == math.Trunc(value.Num) && math.Abs(value.Num) <= maxExactInteger
	}
	n, err := strconv.ParseInt(value.Str, 10, 64)
	return n, err == nil
}

// double takes a number, or the string that Parse makes of an integer past 2^53.
func double(value *gjson.Result) (bits int64, fits bool) {
	number := value.Num
	if value.Type != gjson.Number {
		if number, _ = strconv.ParseFloat(value.Str, 64); math.Abs(number) <= maxExactInteger {
			return 0, false
		}
	}
	return int64(math.Float64bits(number)), !math.IsInf(number, 0) && !math.IsNaN(number)
}

// The views share memory with their argument, which must not change while they are in use.
func stringView(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesView(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }
