package cache

import (
	"math"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsontext"
	"hypkit/lib/format/parquet"
	"hypkit/lib/privacy/encode"
)

// Unnumbered is the lowest key of a row with no sequence number. Such a key is made from the row's
// place, and lasts only until its file is rewritten.
const Unnumbered = 1 << 63

// Undated is the time of a row that has none.
const Undated = math.MinInt64

// Row is the current row of a scan. A column is read only when a method asks for it.
type Row struct {
	Key   uint64 // its sequence number
	Group *Group
	Index int // within Group

	origins                         [5]*parquet.Column
	seen                            [5]string
	origin                          *Origin
	constant                        bool // origin holds for the rest of the group
	time, partID, callID, resultFor *parquet.Column
	arguments                       encode.Source
	scratch                         []byte
}

// Group is a row group.
type Group struct {
	Dataset *catalog.Dataset
	File    *File
	Sources []encode.Source
}

// Origin holds the values by which the rules judge a row. Null and empty are alike.
type Origin struct {
	Client  string // in the form of catalog.ClientID
	Source  string // Client, or Claude Desktop
	Cwd     string
	Session string
	Remote  string
}

// Origin returns the same pointer for a run of rows with equal values.
func (r *Row) Origin() *Origin {
	if r.constant {
		return r.origin
	}
	changed := r.origin == nil
	if changed {
		r.constant = true
		for _, column := range r.origins {
			r.constant = r.constant && column.Constant(r.Index)
		}
	}
	for i, column := range r.origins {
		if value := column.Bytes(r.Index); string(value) != r.seen[i] {
			r.seen[i], changed = string(value), true
		}
	}
	if changed {
		client := catalog.ClientID(r.seen[0])
		r.origin = &Origin{Client: client, Source: catalog.Source(client, r.seen[1]), Cwd: r.seen[2], Session: r.seen[3], Remote: r.seen[4]}
	}
	return r.origin
}

// Time returns the row's date in microseconds, or Undated.
func (r *Row) Time() int64 {
	if micros, ok := r.time.Int64(r.Index); ok {
		return micros
	}
	return Undated
}

// PartID returns the row's part_id, or nil.
func (r *Row) PartID() []byte { return r.partID.Bytes(r.Index) }

// Fingerprint tells this row from another that has the same number in a rebuilt cache. It leaves
// out part_id, which HypAware's compaction can change.
func (r *Row) Fingerprint() uint64 {
	return xxh3.HashStringSeed(r.Origin().Session, uint64(r.Time()))
}

// Calls identifies the tool call that the row makes or answers; 0 stands for none.
func (r *Row) Calls() (own, answered uint64) {
	return r.callKey(r.callID.Bytes(r.Index)), r.callKey(r.resultFor.Bytes(r.Index))
}

func (r *Row) callKey(id []byte) uint64 {
	const shortestUnique = 16 // a shorter id, such as call_1, recurs in other sessions
	switch {
	case len(id) == 0:
		return 0
	case len(id) < shortestUnique:
		return xxh3.HashSeed(id, xxh3.HashString(r.Origin().Session))
	}
	return xxh3.Hash(id)
}

// ToolArguments returns the row's tool_args as JSON or text, or nil.
func (r *Row) ToolArguments() []byte {
	value := r.arguments.Values.Bytes(r.Index)
	switch {
	case value == nil:
		return nil
	case r.arguments.Spread:
		return []byte(gjson.GetBytes(value, "tool_args").Raw)
	case r.arguments.Metadata == nil:
		return value
	}
	var err error
	if r.scratch, err = jsontext.AppendVariant(r.scratch[:0], r.arguments.Metadata.Bytes(r.Index), value); err != nil {
		panic(err)
	}
	return r.scratch
}

// SourceIn returns the client that answers for the row, or "" if no single one does.
func (o *Origin) SourceIn(dataset *catalog.Dataset) string {
	if o.Source == "" && len(dataset.Owners) == 1 {
		return dataset.Owners[0]
	}
	return o.Source
}
