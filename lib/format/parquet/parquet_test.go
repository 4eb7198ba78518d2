package parquet

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"pgregory.net/rapid"

	"hypkit/lib/base/catalog"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	_ = flag.Set("rapid.nofailfile", "true")
}

type fataler interface{ Fatal(...any) }

func must(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

type kind struct {
	node      parquet.Node
	want      catalog.Type
	values    *rapid.Generator[any]
	encodings []encoding.Encoding
}

var (
	forIntegers = []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaBinaryPacked, &parquet.ByteStreamSplit}
	kinds       = []kind{
		{parquet.String(), catalog.String, rapid.String().AsAny(), []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaLengthByteArray, &parquet.DeltaByteArray}},
		{parquet.Leaf(parquet.Int32Type), catalog.Int32, rapid.Int32().AsAny(), forIntegers},
		{parquet.Leaf(parquet.Int64Type), catalog.Int64, rapid.Int64().AsAny(), forIntegers},
		{parquet.Timestamp(parquet.Microsecond), catalog.Timestamp, rapid.Int64().AsAny(), forIntegers},
		{parquet.Leaf(parquet.DoubleType), catalog.Double, rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).AsAny(), []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.ByteStreamSplit}},
		{parquet.Leaf(parquet.BooleanType), catalog.Boolean, rapid.Bool().AsAny(), []encoding.Encoding{&parquet.Plain, &parquet.RLE}},
	}
	codecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli}
)

// write has parquet-go write one column, in which nil is null.
func write(t fataler, node parquet.Node, values []any, options ...parquet.WriterOption) []byte {
	var out bytes.Buffer
	writer := parquet.NewWriter(&out, append(options, parquet.NewSchema("t", parquet.Group{"c": parquet.FieldID(node, 7)}))...)
	for _, value := range values {
		level := 0
		if value != nil && node.Optional() {
			level = 1
		}
		_, err := writer.WriteRows([]parquet.Row{{parquet.ValueOf(value).Level(0, level, 0)}})
		must(t, err)
	}
	must(t, writer.Close())
	return out.Bytes()
}

// readAll returns every value of every column that can be read, a column at a time within each group.
func readAll(file *File, data []byte) (values [][]byte, err error) {
	defer Recover(&err)
	if err := file.Open(bytes.NewReader(data), int64(len(data))); err != nil {
		return nil, err
	}
	for group := range file.Groups() {
		for _, field := range file.Fields {
			if field.Type == "" {
				continue
			}
			column := file.Column(group, field.Value)
			for row := range file.GroupRows(group) {
				if values = append(values, bytes.Clone(column.Bytes(row))); len(values) > 1<<16 {
					return values, nil // a few bytes may rightly hold millions of nulls
				}
			}
		}
	}
	return values, nil
}

func TestReadsWhatParquetGoWrites(t *testing.T) {
	var file File // reused, as a scan does
	rapid.Check(t, func(t *rapid.T) {
		kind, optional := rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.Bool().Draw(t, "optional")
		node, pool := parquet.Encoded(kind.node, rapid.SampledFrom(kind.encodings).Draw(t, "encoding")), rapid.SliceOfN(kind.values, 1, 20).Draw(t, "pool")
		if optional {
			node, pool = parquet.Optional(node), append([]any{nil}, pool...)
		}
		var values []any
		for range rapid.IntRange(0, 30).Draw(t, "runs") {
			value := rapid.SampledFrom(pool).Draw(t, "value")
			for range rapid.IntRange(1, 40).Draw(t, "run") {
				values = append(values, value)
			}
		}
		data := write(t, node, values,
			parquet.Compression(rapid.SampledFrom(codecs).Draw(t, "codec")),
			parquet.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "version")),
			parquet.PageBufferSize(rapid.SampledFrom([]int{64, 700, 1 << 16}).Draw(t, "page size")),
			parquet.MaxRowsPerRowGroup(rapid.SampledFrom([]int64{1 << 20, 100}).Draw(t, "group size")),
			parquet.DictionaryMaxBytes(rapid.SampledFrom([]int64{0, 40}).Draw(t, "dictionary size")),
			parquet.DataPageStatistics(rapid.Bool().Draw(t, "statistics")))
		must(t, file.Open(bytes.NewReader(data), int64(len(data))))
		if field := file.Fields[0]; field.Name != "c" || field.ID != 7 || field.Type != kind.want || file.Rows() != int64(len(values)) {
			t.Fatalf("got %+v and %d rows", field, file.Rows())
		}
		step := rapid.SampledFrom([]int{1, 3, 90}).Draw(t, "step") // the larger ones skip pages
		for group := range file.Groups() {
			rows, column := file.GroupRows(group), file.Column(group, file.Fields[0].Value)
			for row := 0; row < rows; row += step {
				got, want := column.Bytes(row), parquet.ValueOf(values[row])
				if (got == nil) != want.IsNull() || !bytes.Equal(got, want.Bytes()) {
					t.Fatalf("group %d, row %d: got %x, want %v", group, row, got, values[row])
				}
				for later := row; column.Constant(row) && later < rows; later++ {
					if values[later] != values[row] {
						t.Fatalf("group %d is not constant from row %d", group, row)
					}
				}
			}
			values = values[rows:]
		}
	})
}

func TestTypesThatWouldBeMisreadHaveNone(t *testing.T) {
	for _, node := range []parquet.Node{
		parquet.Timestamp(parquet.Millisecond), parquet.Timestamp(parquet.Nanosecond), parquet.Leaf(parquet.FloatType), parquet.UUID(),
		parquet.Repeated(parquet.String()), parquet.List(parquet.String()), parquet.Group{"a": parquet.String(), "b": parquet.String()},
		parquet.Group{"metadata": parquet.String(), "value": parquet.String(), "typed_value": parquet.String()},
	} {
		var file File
		if _, err := readAll(&file, write(t, node, nil)); err != nil || file.Fields[0].Type != "" {
			t.Errorf("%v: got %+v, %v", node, file.Fields, err)
		}
	}
}

func TestGoingBackIsAFaultAndNotANull(t *testing.T) {
	var values []any
	for i := range 200 {
		values = append(values, fmt.Sprint("value ", i))
	}
	var file File
	_, err := readAll(&file, write(t, parquet.String(), values, parquet.PageBufferSize(64)))
	must(t, err)
	column := file.Column(0, file.Fields[0].Value)
	func() {
		defer Recover(&err)
		column.Bytes(199)
		column.Bytes(0)
	}()
	if err == nil {
		t.Error("an earlier page was read")
	}
}
