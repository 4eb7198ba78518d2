package rowfile

import (
	"bytes"
	"go/build"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/base/catalog"
	"hypkit/scripts/fakehome"
)

// generatedMessages returns the columns of messages, and rows whose text is Go's source.
func generatedMessages(b *testing.B) (columns []catalog.Column, rows [][][]byte) {
	generator, err := fakehome.NewGenerator(1, filepath.Join(build.Default.GOROOT, "src"))
	must(b, err)
	state := b.TempDir()
	must(b, generator.Generate(state, fakehome.Shape{Rows: 10_000, Files: 1}))
	paths, err := filepath.Glob(state + "/cache/datasets/*/*/table/data/*.parquet")
	must(b, err)
	lines, err := readLines(mustRead(b, paths[0]))
	must(b, err)
	dataset, _ := catalog.Lookup(catalog.Messages)
	writer := NewWriter(io.Discard, dataset.Columns)
	for _, line := range lines {
		must(b, writer.row.Parse([]byte(line), writer.place))
		var row [][]byte
		for _, value := range writer.row.Values[:len(dataset.Columns)] {
			row = append(row, bytes.Clone(value))
		}
		rows = append(rows, row)
	}
	return dataset.Columns, rows
}

// BenchmarkColumnWriters is the reason to keep File. parquet-go is given its values by column and ready
// made, writes no statistics, and is told which columns don't repeat.
func BenchmarkColumnWriters(b *testing.B) {
	columns, rows := generatedMessages(b)
	b.Run("hypkit", func(b *testing.B) {
		for b.Loop() {
			file := NewFile(io.Discard, columns)
			for _, row := range rows {
				must(b, file.Add(row))
			}
			must(b, file.Close())
		}
	})
	b.Run("parquet-go", func(b *testing.B) { benchmarkLibrary(b, columns, rows) })
}

func benchmarkLibrary(b *testing.B, columns []catalog.Column, rows [][][]byte) {
	const groupRows = 2000 // about GroupBytes
	schema := librarySchema(columns)
	options := []parquet.WriterOption{schema, parquet.Compression(&parquet.Snappy), parquet.DataPageStatistics(false)}
	values := make([][]parquet.Value, len(columns))
	for i, column := range columns {
		options = append(options, parquet.SkipPageBounds(column.Name))
		leaf, _ := schema.Lookup(column.Name)
		for _, row := range rows {
			value := parquet.NullValue().Level(0, 0, leaf.ColumnIndex)
			if row[i] != nil {
				value = leaf.Node.Type().Kind().Value(row[i]).Level(0, 1, leaf.ColumnIndex)
			}
			values[leaf.ColumnIndex] = append(values[leaf.ColumnIndex], value)
		}
	}
	for b.Loop() {
		writer := parquet.NewWriter(io.Discard, options...)
		for start := 0; start < len(rows); start += groupRows {
			for i, column := range writer.ColumnWriters() {
				_, err := column.WriteRowValues(values[i][start : start+groupRows])
				must(b, err)
			}
			must(b, writer.Flush())
		}
		must(b, writer.Close())
	}
}

func librarySchema(columns []catalog.Column) *parquet.Schema {
	distinct := []string{"content_text", "tool_args", "attributes", "part_id", "message_id", "provider_uuid"}
	types := map[format.Type]parquet.Type{
		format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type,
		format.Double: parquet.DoubleType, format.ByteArray: parquet.ByteArrayType,
	}
	group := parquet.Group{}
	for _, column := range columns {
		physical := physicalType(column.Type)
		node := parquet.Encoded(parquet.Leaf(types[physical]), &parquet.Plain)
		if physical == format.ByteArray && !slices.Contains(distinct, column.Name) {
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		group[column.Name] = parquet.Optional(node)
	}
	return parquet.NewSchema("row", group)
}
