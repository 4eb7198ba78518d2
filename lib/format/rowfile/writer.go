// Package rowfile turns JSON rows into typed Parquet columns, and Parquet files back into JSON rows.
// Its errors name columns and never quote values.
package rowfile

import (
	"io"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
)

// ExtraColumn holds, as one JSON object, the fields that a file's other columns lack.
const ExtraColumn = "_hyp_extra"

// Writer writes JSON rows to a Parquet file.
type Writer struct {
	file    *File
	row     *Row
	ordered *orderedRow
	index   map[string]int
}

// NewWriter starts a file with the given columns and ExtraColumn.
func NewWriter(w io.Writer, columns []catalog.Column) *Writer {
	row := NewRow(columns)
	index := make(map[string]int, len(columns))
	for i, column := range columns {
		index[column.Name] = i
	}
	return &Writer{file: NewFile(w, row.Columns), row: row, ordered: newOrderedRow(columns), index: index}
}

// Reset starts another file with the same columns, and keeps the memory.
func (w *Writer) Reset(out io.Writer) {
	w.file.open.empty()
	w.file = startFile(out, w.file.columns, w.file.open)
}

// Append adds one JSON object. A line that is refused leaves the file as it was.
func (w *Writer) Append(line []byte) error {
	if w.ordered.parse(line) {
		return w.file.Add(w.ordered.values)
	}
	err := w.row.Parse(line, func(key, value gjson.Result) error {
		if i, known := w.index[key.Str]; known {
			return w.row.Set(i, value)
		}
		w.row.AddExtra(key.Raw, value.Raw)
		return nil
	})
	if err != nil {
		return err
	}
	return w.file.Add(w.row.Values)
}

// Close finishes the file. It doesn't close the underlying writer.
func (w *Writer) Close() error { return w.file.Close() }
