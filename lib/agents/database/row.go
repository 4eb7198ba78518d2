package database

import (
	"slices"
	"unsafe"

	"hypkit/lib/format/jsonscan"
)

// Row is a row of a query. A column that is null, absent or of another type reads as a zero.
type Row struct {
	names  []string
	values []any
}

// Exists reports whether the query found a row.
func (r Row) Exists() bool { return r.values != nil }

func (r Row) value(column string) any {
	if i := slices.Index(r.names, column); i >= 0 {
		return r.values[i]
	}
	return nil
}

// IsNull reports whether a column has no value.
func (r Row) IsNull(column string) bool { return r.value(column) == nil }

// IsBlob reports whether a column holds bytes, and not text.
func (r Row) IsBlob(column string) bool {
	_, isBlob := r.value(column).([]byte)
	return isBlob
}

// Oversized reports whether a Bounded column was left unread.
func (r Row) Oversized(column string) bool { return r.Int(column) == -1 }

// Text returns a text, or a blob as one.
func (r Row) Text(column string) string {
	if text, isText := r.value(column).(string); isText {
		return text
	}
	return string(r.Bytes(column))
}

// Bytes returns a blob or a text, which must not be changed.
func (r Row) Bytes(column string) []byte {
	switch value := r.value(column).(type) {
	case []byte:
		return value
	case string:
		return unsafe.Slice(unsafe.StringData(value), len(value))
	}
	return nil
}

// JSON returns the value of a column that holds JSON, or nil if it is not sound.
func (r Row) JSON(column string) jsonscan.Value { return jsonscan.Parse(r.Bytes(column)) }

// Int returns a whole number.
func (r Row) Int(column string) int64 {
	if whole, isWhole := r.value(column).(int64); isWhole {
		return whole
	}
	return int64(r.Float(column))
}

// Float returns any number.
func (r Row) Float(column string) float64 {
	switch value := r.value(column).(type) {
	case float64:
		return value
	case int64:
		return float64(value)
	}
	return 0
}

// size returns the bytes of the row's texts and blobs.
func (r Row) size() (bytes int) {
	for _, value := range r.values {
		switch value := value.(type) {
		case []byte:
			bytes += len(value)
		case string:
			bytes += len(value)
		}
	}
	return bytes
}
