package sink

import (
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/seam"
)

// Columns returns the names and types of a batch's fields as they leave.
func Columns(batch *seam.Batch) []catalog.Column {
	known, exact := batch.Columns()
	if exact {
		return known
	}
	if dataset := batch.Dataset(); known == nil && dataset.TimeColumn != "" {
		known = []catalog.Column{{Name: dataset.TimeColumn, Type: catalog.Timestamp}}
	}
	return rowfile.Infer(func(yield func([]byte) bool) {
		for _, line := range batch.Lines() {
			if !yield(line) {
				return
			}
		}
	}, known)
}
