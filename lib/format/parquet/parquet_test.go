package parquet

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"slices"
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
	forDoubles  = []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.ByteStreamSplit}
	forIntegers = append([]encoding.Encoding{&parquet.DeltaBinaryPacked}, forDoubles...)
	forStrings  = []encoding.Encoding{
		&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaLengthByteArray, &parquet.DeltaByteArray,
	}
	forBooleans = []encoding.Encoding{&parquet.Plain, &parquet.RLE}
	doubles     = rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64)

	kinds = []kind{
		{parquet.String(), catalog.String, rapid.String().AsAny(), forStrings},
		{parquet.Leaf(parquet.Int32Type), catalog.Int32, rapid.Int32().AsAny(), forIntegers},
		{parquet.Leaf(parquet.Int64Type), catalog.Int64, rapid.Int64().AsAny(), forIntegers},
		{parquet.Timestamp(parquet.Microsecond), catalog.Timestamp, rapid.Int64().AsAny(), forIntegers},
		{parquet.Leaf(parquet.DoubleType), catalog.Double, doubles.AsAny(), forDoubles},
		{parquet.Leaf(parquet.BooleanType), catalog.Boolean, rapid.Bool().AsAny(), forBooleans},
	}
	codecs = []compress.Codec{
		&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli,
	}
)

// write has parquet-go write one column, in which nil is null.
func write(t fataler, node parquet.Node, values []any, options ...parquet.WriterOption) []byte {
	var out bytes.Buffer
	schema := parquet.NewSchema("t", parquet.Group{"c": parquet.FieldID(node, 7)})
	writer := parquet.NewWriter(&out, append(options, schema)...)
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
				values = append(values, bytes.Clone(column.Bytes(row)))
				if len(values) > 1<<16 {
					return values, file.Err() // a few bytes may rightly hold millions of nulls
				}
			}
		}
	}
	return values, file.Err()
}

// drawColumn returns runs of values, and a file that has them as its one column.
func drawColumn(t *rapid.T, kind kind) (values []any, data []byte) {
	node := parquet.Encoded(kind.node, rapid.SampledFrom(kind.encodings).Draw(t, "encoding"))
	pool := rapid.SliceOfN(kind.values, 1, 20).Draw(t, "pool")
	if rapid.Bool().Draw(t, "optional") {
		node = parquet.Optional(node)
		pool = append([]any{nil}, pool...)
	}
	for range rapid.IntRange(0, 30).Draw(t, "runs") {
		value := rapid.SampledFrom(pool).Draw(t, "value")
		for range rapid.IntRange(1, 40).Draw(t, "run") {
			values = append(values, value)
		}
	}
	return values, write(t, node, values,
		parquet.Compression(rapid.SampledFrom(codecs).Draw(t, "codec")),
		parquet.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "version")),
		parquet.PageBufferSize(rapid.SampledFrom([]int{64, 700, 1 << 16}).Draw(t, "page size")),
		parquet.MaxRowsPerRowGroup(rapid.SampledFrom([]int64{1 << 20, 100}).Draw(t, "group size")),
		parquet.DictionaryMaxBytes(rapid.SampledFrom([]int64{0, 40}).Draw(t, "dictionary size")),
		parquet.DataPageStatistics(rapid.Bool().Draw(t, "statistics")))
}

func wantValue(t *rapid.T, got []byte, value any) {
	want := parquet.ValueOf(value)
	if (got == nil) != want.IsNull() || !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("got %x, want %v", got, value)
	}
}

func TestColumnReadsWhatParquetGoWrites(t *testing.T) {
	var file File // reused, as a scan does
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		values, data := drawColumn(t, kind)
		must(t, file.Open(bytes.NewReader(data), int64(len(data))))
		field := file.Fields[0]
		if field.Name != "c" || field.ID != 7 || field.Type != kind.want || file.Rows() != int64(len(values)) {
			t.Fatalf("got %+v and %d rows", field, file.Rows())
		}
		step := rapid.SampledFrom([]int{1, 3, 90}).Draw(t, "step") // the larger ones skip pages
		for group := range file.Groups() {
			rows := file.GroupRows(group)
			column := file.Column(group, field.Value)
			for row := 0; row < rows; row += step {
				wantValue(t, column.Bytes(row), values[row])
				differs := func(later any) bool { return later != values[row] }
				if column.Constant(row) && slices.ContainsFunc(values[row:rows], differs) {
					t.Fatalf("group %d is not constant from row %d", group, row)
				}
				if until := column.SameUntil(row); until <= row || slices.ContainsFunc(values[row:until], differs) {
					t.Fatalf("group %d is not the same from row %d until %d", group, row, until)
				}
			}
			values = values[rows:]
		}
		must(t, file.Err())
	})
}

func TestStreamReadsWhatParquetGoWrites(t *testing.T) {
	ids := rapid.Map(rapid.SliceOfN(rapid.Byte(), 16, 16), func(id []byte) any { return [16]byte(id) })
	streamKinds := append([]kind{
		{node: parquet.Leaf(parquet.FloatType), values: rapid.Float32().AsAny(), encodings: forDoubles},
		{node: parquet.UUID(), values: ids, encodings: append([]encoding.Encoding{&parquet.DeltaByteArray}, forDoubles...)},
	}, kinds...)
	var file File
	var stream Stream
	rapid.Check(t, func(t *rapid.T) {
		values, data := drawColumn(t, rapid.SampledFrom(streamKinds).Draw(t, "kind"))
		root, err := file.OpenTree(bytes.NewReader(data), int64(len(data)))
		must(t, err)
		for group := range file.Groups() {
			stream.Start(&file, group, root.Children[0])
			for stream.Peek() != nil {
				wantValue(t, stream.Peek().Value, values[0])
				stream.Advance()
				values = values[1:]
			}
		}
		if len(values) > 0 || file.Err() != nil {
			t.Fatalf("%d values are left: %v", len(values), file.Err())
		}
	})
}

func TestALongPageIsReadInAnyOrder(t *testing.T) {
	var values []any
	for i := range 5000 {
		values = append(values, []any{nil, "a", fmt.Sprint(i % 7)}[i*i%11%3])
	}
	for _, encoding := range forStrings {
		data := write(t, parquet.Optional(parquet.Encoded(parquet.String(), encoding)), values)
		var file File
		must(t, file.Open(bytes.NewReader(data), int64(len(data))))
		column := file.Column(0, file.Fields[0].Value)
		rapid.Check(t, func(t *rapid.T) {
			row := rapid.IntRange(0, len(values)-1).Draw(t, "row")
			wantValue(t, column.Bytes(row), values[row])
		})
	}
}

func TestTypesThatWouldBeMisreadHaveNone(t *testing.T) {
	for _, node := range []parquet.Node{
		parquet.Timestamp(parquet.Millisecond), parquet.Timestamp(parquet.Nanosecond),
		parquet.Leaf(parquet.FloatType), parquet.UUID(), parquet.Repeated(parquet.String()),
		parquet.List(parquet.String()), parquet.Group{"a": parquet.String(), "b": parquet.String()},
		parquet.Group{"metadata": parquet.String(), "value": parquet.String(), "typed_value": parquet.String()},
	} {
		var file File
		if _, err := readAll(&file, write(t, node, nil)); err != nil || file.Fields[0].Type != "" {
			t.Errorf("%v: got %+v, %v", node, file.Fields, err)
		}
	}
}

func TestMisuseIsAFaultAndNotANullOrAPanic(t *testing.T) {
	var values []any
	for i := range 200 {
		values = append(values, fmt.Sprint(i))
	}
	data := write(t, parquet.String(), values, parquet.PageBufferSize(64))
	for name, misuse := range map[string]func(*File, *Column){
		"an earlier page":  func(_ *File, column *Column) { column.Bytes(0) },
		"past the end":     func(_ *File, column *Column) { column.Bytes(200) },
		"text as a number": func(_ *File, column *Column) { column.Int64(199) },
		"no such group":    func(file *File, _ *Column) { file.Column(1, file.Fields[0].Value).Bytes(0) },
		"no such leaf":     func(file *File, _ *Column) { file.Column(0, Leaf{}).Bytes(0) },
	} {
		file := new(File)
		must(t, file.Open(bytes.NewReader(data), int64(len(data))))
		column := file.Column(0, file.Fields[0].Value)
		column.Bytes(199)
		must(t, file.Err())
		misuse(file, column)
		if file.Err() == nil {
			t.Errorf("%s: no fault", name)
		}
	}
}
