package fakehome

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/variant"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
)

// Row holds values by column: string, int, float64, bool, time.Time, or anything for JSON.
type Row map[string]any

// rowGroupBytes is where a row group closes, as after HypAware's compaction.
const rowGroupBytes = 128 << 20

// HypAware's writer gives no dictionary to a column whose values are mostly distinct.
var distinct = []string{
	"content_text", "part_id", "message_id", "previous_message_id", "provider_uuid", "parent_uuid",
	"tool_call_id", "tool_result_for", "tool_args", "attributes",
}

func (t *Table) schema() *parquet.Schema {
	group := parquet.Group{}
	for i, column := range t.columns {
		text := parquet.String()
		if !slices.Contains(distinct, column.Name) {
			text = parquet.Encoded(text, &parquet.RLEDictionary)
		} else {
			text = parquet.Encoded(text, &parquet.Plain)
		}
		node := map[catalog.Type]parquet.Node{
			catalog.String:    text,
			catalog.Int32:     parquet.Leaf(parquet.Int32Type),
			catalog.Int64:     parquet.Leaf(parquet.Int64Type),
			catalog.Double:    parquet.Leaf(parquet.DoubleType),
			catalog.Boolean:   parquet.Leaf(parquet.BooleanType),
			catalog.Timestamp: parquet.Timestamp(parquet.Microsecond),
			catalog.JSON:      variantNode(text),
		}[column.Type]
		group[column.Name] = parquet.FieldID(parquet.Optional(node), i+1)
	}
	return parquet.NewSchema("table", group)
}

// variantGroup is parquet.Variant with encodings of its own.
type variantGroup struct{ parquet.Group }

func (variantGroup) Type() parquet.Type { return parquet.Variant().Type() }

func variantNode(like parquet.Node) parquet.Node {
	bytes := parquet.Leaf(parquet.ByteArrayType)
	return variantGroup{parquet.Group{
		"metadata": parquet.Encoded(bytes, &parquet.RLEDictionary),
		"value":    parquet.Optional(parquet.Encoded(bytes, like.Encoding())),
	}}
}

// Write writes a data file, for Add.
func (t *Table) Write(rows iter.Seq[Row]) (File, error) {
	schema := t.schema()
	return t.writeFile(schema, func(writer *parquet.GenericWriter[any]) (count int64, err error) {
		var values parquet.Row
		var size int
		for row := range rows {
			values, err = appendValues(values[:0], schema, row)
			if err != nil {
				return count, err
			}
			if _, err := writer.WriteRows([]parquet.Row{values}); err != nil {
				return count, err
			}
			text, _ := row["content_text"].(string)
			count++
			size += len(text)
			if size >= rowGroupBytes {
				size = 0
				if err := writer.Flush(); err != nil {
					return count, err
				}
			}
		}
		return count, nil
	})
}

// WriteDeletes writes a Parquet file of position deletes against a data file, for Add.
func (t *Table) WriteDeletes(from File, positions ...int64) (File, error) {
	schema := parquet.NewSchema("deletes", parquet.Group{
		"file_path": parquet.FieldID(parquet.Encoded(parquet.String(), &parquet.Plain), 2147483546),
		"pos":       parquet.FieldID(parquet.Leaf(parquet.Int64Type), 2147483545),
	})
	file, err := t.writeFile(schema, func(writer *parquet.GenericWriter[any]) (int64, error) {
		var rows []parquet.Row
		for _, position := range positions {
			path := parquet.ValueOf(from.Path).Level(0, 0, 0)
			rows = append(rows, parquet.Row{path, parquet.ValueOf(position).Level(0, 0, 1)})
		}
		count, err := writer.WriteRows(rows)
		return int64(count), err
	})
	file.Content = 1
	return file, err
}

// fillFunc writes a file's rows, and returns how many.
type fillFunc func(*parquet.GenericWriter[any]) (int64, error)

func (t *Table) writeFile(schema *parquet.Schema, fill fillFunc) (File, error) {
	name := "data/" + uuid.NewString() + ".parquet"
	out, err := os.Create(filepath.Join(t.Dir, name))
	if err != nil {
		return File{}, err
	}
	writer := parquet.NewGenericWriter[any](out, schema, parquet.Compression(&parquet.Snappy),
		parquet.PageBufferSize(1<<20), parquet.SkipPageBounds("content_text"), parquet.DataPageStatistics(false))
	rows, err := fill(writer)
	err = errors.Join(err, writer.Close())
	size, _ := out.Seek(0, io.SeekCurrent)
	return File{Path: location + "/" + name, Format: "PARQUET", Rows: rows, Size: size}, errors.Join(err, out.Close())
}

// Variant is a JSON value that is encoded once, for use in many rows.
type Variant struct{ metadata, value []byte }

// NewVariant encodes a value.
func NewVariant(value any) (v Variant, err error) {
	v.metadata, v.value, err = variant.Marshal(value)
	return v, err
}

func variantOf(value any) (Variant, error) {
	if encoded, ok := value.(Variant); ok {
		return encoded, nil
	}
	return NewVariant(value)
}

func appendValues(values parquet.Row, schema *parquet.Schema, row Row) (parquet.Row, error) {
	add := func(value any) {
		if value == nil {
			values = append(values, parquet.NullValue().Level(0, 0, len(values)))
		} else {
			values = append(values, parquet.ValueOf(value).Level(0, 1, len(values)))
		}
	}
	for _, field := range schema.Fields() {
		value := row[field.Name()]
		switch {
		case !field.Leaf() && value == nil:
			add(nil)
			add(nil)
		case !field.Leaf():
			encoded, err := variantOf(value)
			if err != nil {
				return nil, err
			}
			add(encoded.metadata)
			values = append(values, parquet.ValueOf(encoded.value).Level(0, 2, len(values)))
		default:
			add(physical(value, field.Type().Kind()))
		}
	}
	return values, nil
}

func physical(value any, kind parquet.Kind) any {
	switch v := value.(type) {
	case time.Time:
		return v.UnixMicro()
	case int:
		if kind == parquet.Int32 {
			return int32(v)
		}
	}
	return value
}

// Seq is the column of a row's sequence number.
const Seq = cache.SeqColumn
