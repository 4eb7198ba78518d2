package cache

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/parquet"
	"hypkit/lib/format/timetext"
	"hypkit/lib/format/variant"
)

// Unnumbered is the lowest key of a row with no sequence number. Such a key is made from the row's
// place, and lasts only until its file is rewritten.
const Unnumbered = 1 << 63

// Undated is the time of a row that has none.
const Undated = math.MinInt64

// Row is the current row of a scan. But for its origin, a column is read only when a method asks for it.
type Row struct {
	Key    uint64  // its sequence number
	Origin *Origin // the same pointer for a run of rows with equal values
	Group  *RowGroup
	Index  int // within Group

	file *parquet.File
	originReader
	time, ownTime       *parquet.Column
	partID              *parquet.Column
	messageID, parentID *parquet.Column
	threads             [2]*parquet.Column
	callID, resultFor   *parquet.Column
	arguments           *Field
	extra               *parquet.Column
	scratch             []byte
}

// RowGroup is the part of a file that a row lies in.
type RowGroup struct {
	Table  *Table
	File   *File
	Fields []Field // those that leave, in order
}

// Field is where one field of a row comes from.
type Field struct {
	catalog.Column
	Values   *parquet.Column // nil if the file lacks the column
	Metadata *parquet.Column // of a VARIANT
	Spread   bool            // a JSON object whose members are further fields
}

// Field returns the named field, or nil if the dataset has no such column.
func (g *RowGroup) Field(name string) *Field {
	for i := range g.Fields {
		if g.Fields[i].Name == name {
			return &g.Fields[i]
		}
	}
	return nil
}

// Err returns the fault, if a value of this row or of an earlier one in its file could not be read.
func (r *Row) Err() error { return r.file.Err() }

// Time returns the row's date in microseconds, or Undated. A segment gives a row that has no date of
// its own the time at which it was recorded.
func (r *Row) Time() int64 {
	if micros, ok := r.time.Int64(r.Index); ok {
		return micros
	}
	return Undated
}

// HasOwnTime reports whether Time is a date that the row itself gives.
func (r *Row) HasOwnTime() bool {
	if _, present := r.ownTime.Int64(r.Index); present {
		return true
	}
	for key, member := range jsonscan.Value(r.extra.Bytes(r.Index)).Members() {
		if slices.Contains(catalog.AnyTimeFields, strings.ToLower(string(key))) {
			if micros, isTime := timetext.ParseValue(gjson.ParseBytes(member)); isTime && micros == r.Time() {
				return true
			}
		}
	}
	return false
}

// extraField returns a field that a segment's dataset has no column for, however its name is cased.
func (r *Row) extraField(name string) gjson.Result {
	for key, member := range jsonscan.Value(r.extra.Bytes(r.Index)).Members() {
		if strings.EqualFold(string(key), name) {
			return gjson.ParseBytes(member)
		}
	}
	return gjson.Result{}
}

// PartID returns the row's part_id, or nil.
func (r *Row) PartID() []byte {
	if r.partID == nil && r.extra != nil {
		return []byte(r.extraField("part_id").String())
	}
	return r.partID.Bytes(r.Index)
}

// MessageID returns the id of the message that the row is a part of, or nil.
func (r *Row) MessageID() []byte { return r.messageID.Bytes(r.Index) }

// ParentMessageID returns the id of the message that this one follows, or nil.
func (r *Row) ParentMessageID() []byte { return r.parentID.Bytes(r.Index) }

// Threads returns the row's conversation_id and parent_thread_id. Either may be nil.
func (r *Row) Threads() (own, parent []byte) {
	return r.threads[0].Bytes(r.Index), r.threads[1].Bytes(r.Index)
}

// Calls identifies the tool call that the row makes and the one that it answers. 0 stands for none.
func (r *Row) Calls() (own, answered uint64) {
	return r.callKey(r.callID.Bytes(r.Index)), r.callKey(r.resultFor.Bytes(r.Index))
}

func (r *Row) callKey(id []byte) uint64 {
	const shortestUnique = 16 // a shorter id, such as call_1, recurs in other sessions
	switch {
	case len(id) == 0:
		return 0
	case len(id) < shortestUnique:
		return xxh3.HashSeed(id, xxh3.HashString(r.Origin.Session))
	}
	return xxh3.Hash(id)
}

// ToolArguments returns the row's tool_args as JSON or text, or nil. It is valid until the next call.
func (r *Row) ToolArguments() ([]byte, error) {
	if r.arguments == nil {
		return []byte(r.extraField("tool_args").Raw), nil
	}
	return r.Value(r.arguments)
}

// Value returns a field of the row in its stored form, or as JSON for a VARIANT. It is nil for null,
// and valid until the next call.
func (r *Row) Value(field *Field) (value []byte, err error) {
	value = field.Values.Bytes(r.Index)
	if value == nil || field.Metadata == nil {
		return value, nil
	}
	r.scratch, err = variant.AppendJSON(r.scratch[:0], field.Metadata.Bytes(r.Index), value)
	return r.scratch, err
}
