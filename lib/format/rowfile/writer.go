// Package rowfile turns JSON rows into typed Parquet columns, and any Parquet file back into JSON rows.
// Its errors name columns and never quote values.
//
// A Row converts a line into values. A GroupWriter gathers rows into a row group, and a File writes groups.
// A Writer does all three for lines that are ready to leave. Lines goes the other way.
// parquet-go does the encoding.
package rowfile

import (
	"io"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
)

// ExtraColumn holds, as one JSON object, the fields that a file's other columns don't hold exactly.
const ExtraColumn = "_hyp_extra"

// Writer writes JSON rows to a Parquet file, and keeps every value whatever the columns are.
//
// A field with no column goes into ExtraColumn, and so does a value that is not of its column's type.
// That column is then null, except that a STRING column shows the value's JSON text.
type Writer struct {
	file    *File
	row     *Row
	ordered *orderedRow
	index   map[string]int
}

// NewWriter starts a file with the given columns and ExtraColumn.
func NewWriter(out io.Writer, columns []catalog.Column) *Writer {
	row := NewRow(columns)
	index := make(map[string]int, len(columns))
	for i, column := range columns {
		index[column.Name] = i
	}
	const pageVersion = 1 // which every query engine reads
	return &Writer{file: newFile(out, row.Columns, pageVersion), row: row, ordered: newOrderedRow(columns), index: index}
}

// Reset starts another file with the same columns, and keeps the memory.
func (w *Writer) Reset(out io.Writer) { w.file.reset(out) }

// Append adds one JSON object. A line that is refused leaves the file as it was.
func (w *Writer) Append(line []byte) error {
	if w.ordered.parse(line) {
		return w.file.Add(w.ordered.values)
	}
	if err := w.row.Parse(line, w.place); err != nil {
		return err
	}
	return w.file.Add(w.row.Values)
}

func (w *Writer) place(key, value gjson.Result) error {
	i, hasColumn := w.index[key.Str]
	if hasColumn {
		if err := w.row.Set(i, value); err == nil {
			return nil
		}
		if w.row.Columns[i].Type == catalog.String {
			w.row.Values[i] = bytesView(value.Raw)
		}
	}
	w.row.AddExtra(key.Raw, value.Raw)
	return nil
}

// Close finishes the file. It doesn't close the underlying writer.
func (w *Writer) Close() error { return w.file.Close() }
