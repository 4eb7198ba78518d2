package sink

import (
	"iter"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/seam"
)

// Columns returns the names and types of all of a batch's fields as they leave.
func Columns(batch *seam.Batch) []catalog.Column {
	columns, isExact := declaredColumns(batch)
	if isExact {
		return columns
	}
	return rowfile.Infer(linesOf(batch), columns)
}

// LakeColumns returns columns for a batch whose files must read as one table with those of any other
// batch. A field outside the schema gets none of the reserved names.
func LakeColumns(batch *seam.Batch, reserved ...string) []catalog.Column {
	columns, isExact := declaredColumns(batch)
	if isExact {
		return columns
	}
	return rowfile.InferMergeable(linesOf(batch), columns, reserved...)
}

// declaredColumns returns what is known of a batch's fields without reading its lines.
func declaredColumns(batch *seam.Batch) (columns []catalog.Column, isExact bool) {
	columns, isExact = batch.Columns()
	timeColumn := batch.Dataset().TimeColumn
	if !isExact && columns == nil && timeColumn != "" {
		columns = []catalog.Column{{Name: timeColumn, Type: catalog.Timestamp}}
	}
	return columns, isExact
}

func linesOf(batch *seam.Batch) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, line := range batch.Lines() {
			if !yield(line) {
				return
			}
		}
	}
}
