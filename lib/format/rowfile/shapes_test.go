package rowfile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/bits"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// These tests build, byte by byte, the shapes of file that other writers make and no library here does.

// shape is a field of a schema. A leaf has its entries too.
type shape struct {
	format.SchemaElement
	children []shape

	repetitions, definitions string // a digit for each entry
	values                   []byte // PLAIN
	codec                    format.CompressionCodec
}

const (
	required = format.Required
	optional = format.Optional
	repeated = format.Repeated
)

func group(name string, repetition format.FieldRepetitionType, children ...shape) shape {
	element := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition)}
	element.NumChildren.Set(int32(len(children)))
	return shape{SchemaElement: element, children: children}
}

// leaf takes its levels as "repetitions/definitions", and its values in hex.
func leaf(name string, repetition format.FieldRepetitionType, physical format.Type, levels, values string) shape {
	s := shape{values: fromHex(values)}
	s.SchemaElement = format.SchemaElement{Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(repetition)}
	s.repetitions, s.definitions, _ = strings.Cut(levels, "/")
	return s
}

// binaries is a leaf of byte arrays, each of which is in hex.
func binaries(name string, repetition format.FieldRepetitionType, levels string, values ...string) shape {
	s := leaf(name, repetition, format.ByteArray, levels, "")
	for _, value := range values {
		s.values = binary.LittleEndian.AppendUint32(s.values, uint32(len(fromHex(value))))
		s.values = append(s.values, fromHex(value)...)
	}
	return s
}

func fromHex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func (s shape) as(converted deprecated.ConvertedType) shape {
	s.ConvertedType.Set(converted)
	return s
}

func (s shape) compressed(codec format.CompressionCodec) shape {
	s.codec = codec
	return s
}

// shapeBuilder writes one row group, with a version 2 page for each leaf.
type shapeBuilder struct {
	t      *testing.T
	data   []byte
	schema []format.SchemaElement
	group  format.RowGroup
}

func buildFile(t *testing.T, columns ...shape) []byte {
	b := &shapeBuilder{t: t, data: []byte(Magic)}
	b.add(group("row", required, columns...), 0, 0)
	// NumRows stays 0, as some writers leave it.
	metadata := format.FileMetaData{Version: 1, Schema: b.schema, RowGroups: []format.RowGroup{b.group}}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	must(t, err)
	b.data = append(b.data, footer...)
	b.data = binary.LittleEndian.AppendUint32(b.data, uint32(len(footer)))
	return append(b.data, Magic...)
}

func (b *shapeBuilder) add(s shape, maxRepetition, maxDefinition int) {
	b.schema = append(b.schema, s.SchemaElement)
	if s.RepetitionType.V != required {
		maxDefinition++
	}
	if s.RepetitionType.V == repeated {
		maxRepetition++
	}
	for _, child := range s.children {
		b.add(child, maxRepetition, maxDefinition)
	}
	if s.children == nil {
		nulls := len(s.definitions) - strings.Count(s.definitions, strconv.Itoa(maxDefinition))
		b.addPage(s, nulls, b.levels(s.repetitions, maxRepetition), b.levels(s.definitions, maxDefinition))
	}
}

func (b *shapeBuilder) levels(digits string, maxLevel int) []byte {
	if maxLevel == 0 {
		return nil
	}
	var levels []byte
	for _, digit := range []byte(digits) {
		levels = append(levels, digit-'0')
	}
	encoded, err := (&rle.Encoding{BitWidth: bits.Len(uint(maxLevel))}).EncodeLevels(nil, levels)
	must(b.t, err)
	return encoded
}

func (b *shapeBuilder) addPage(s shape, nulls int, repetitions, definitions []byte) {
	body := bytes.Join([][]byte{repetitions, definitions, b.compress(s.codec, s.values)}, nil)
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type:                 format.DataPageV2,
		CompressedPageSize:   int32(len(body)),
		UncompressedPageSize: int32(len(repetitions) + len(definitions) + len(s.values)),
		DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{
			NumValues:                  int32(len(s.definitions)),
			NumNulls:                   int32(nulls),
			RepetitionLevelsByteLength: int32(len(repetitions)),
			DefinitionLevelsByteLength: int32(len(definitions)),
		}),
	})
	must(b.t, err)
	b.group.NumRows = int64(strings.Count(s.repetitions, "0"))
	b.group.Columns = append(b.group.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
		Codec: s.codec, NumValues: int64(len(s.definitions)), DataPageOffset: int64(len(b.data)),
		TotalCompressedSize: int64(len(body)), // less the header, as some writers count
	}})
	b.data = append(b.data, header...)
	b.data = append(b.data, body...)
}

// compress writes nothing for no values, and Hadoop's frames for the older LZ4 codec.
func (b *shapeBuilder) compress(codec format.CompressionCodec, values []byte) []byte {
	switch {
	case len(values) == 0 || codec == format.Uncompressed:
		return values
	case codec == format.Snappy:
		return snappy.Encode(nil, values)
	}
	block := make([]byte, lz4.CompressBlockBound(len(values)))
	length, err := lz4.CompressBlock(values, block, nil)
	must(b.t, err)
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(values)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(length))
	return append(frame, block[:length]...)
}

// keysAB is VARIANT metadata whose keys are "a" and "b".
const keysAB = "01 02 000102 6162"

// unshredded is a VARIANT column of one row.
func unshredded(value string) shape {
	return group("c", required, binaries("metadata", required, "0/0", keysAB), binaries("value", required, "0/0", value))
}

// shredded is an object whose member "a" has a column of integers, and whose other members are encoded.
func shredded(levelOfA, valueOfA, encoded string) shape {
	return group("c", required,
		binaries("metadata", required, "0/0", keysAB),
		binaries("value", optional, "0/1", encoded),
		group("typed_value", optional, group("a", required,
			binaries("value", optional, "0/1"),
			leaf("typed_value", optional, format.Int32, "0/"+levelOfA, valueOfA))))
}

func mapOf(fields ...shape) shape {
	return group("c", required, group("key_value", repeated, fields...)).as(deprecated.Map)
}

func TestOtherWritersShapesAreRead(t *testing.T) {
	oneTwoThree := leaf("value", required, format.Int32, "011/111", "01000000 02000000 03000000")
	const aIs7AndBIs8 = "02 02 0001 000204 0c07 0c08"
	for _, c := range []struct {
		name   string
		column shape
		want   string // the column's values
	}{
		{"a compressed page of nulls", leaf("c", optional, format.Float, "00/00", "").compressed(format.Snappy), "null null"},
		{"Hadoop's LZ4", leaf("c", required, format.Int32, "0/0", "07000000").compressed(format.Lz4), "7"},
		{"padding after the values", leaf("c", required, format.Int32, "0/0", "07000000 0000000000000000"), "7"},
		{"bytes", binaries("c", required, "00/00", "6869", "fffe"), `"hi" {"base64":"//4="}`},
		{"a large unsigned", leaf("c", required, format.Int32, "0/0", "ffffffff").as(deprecated.Uint32), "4294967295"},
		{
			"Spark's far year", leaf("c", required, format.Int96, "0/0", "0060b9c76ee2ffff a8abb0f9"),
			`"+290000-12-30T23:00:00.000Z"`,
		},
		{"a VARIANT's microseconds", unshredded("30 01e1f50500000000"), `"1970-01-01T00:01:40.000001Z"`},
		{"a VARIANT's bytes", unshredded("3c 02000000 fffe"), `{"base64":"//4="}`},
		{"a VARIANT's repeated key", unshredded("02 02 0000 000204 0c07 0c08"), `{"a":8}`},
		{"a member both shredded and not", shredded("2", "01000000", aIs7AndBIs8), `{"a":1,"b":8}`},
		{"a member that its column lacks", shredded("1", "", aIs7AndBIs8), `{"b":8}`},
		{"a map's repeated key", mapOf(binaries("key", required, "011/111", "61", "62", "61"), oneTwoThree), `{"b":2,"a":3}`},
		{
			"keys that become one",
			mapOf(binaries("key", required, "011/111", "ff", "fe", "61").as(deprecated.UTF8), oneTwoThree),
			"{\"\uFFFD\":2,\"a\":3}",
		},
		{"a map with no values", mapOf(oneTwoThree), "[1,2,3]"},
		{
			"a list of two levels",
			group("c", required, leaf("array", repeated, format.Int32, "010/110", "01000000 02000000")).as(deprecated.List),
			"[1,2] []",
		},
	} {
		lines, err := readLines(buildFile(t, c.column))
		want := `{"c":` + strings.ReplaceAll(c.want, " ", `} {"c":`) + "}"
		if got := strings.Join(lines, " "); err != nil || got != want {
			t.Errorf("%s: got %s, %v", c.name, got, err)
		}
	}
}

func TestShapesThatWouldLoseAValueAreRefused(t *testing.T) {
	one := leaf("a", required, format.Int32, "0/0", "01000000")
	extra := binaries(ExtraColumn, required, "0/0", hex.EncodeToString([]byte(`{"a":2}`))).as(deprecated.Json)
	for _, c := range []struct {
		want    string
		columns []shape
	}{
		{`column c: two fields have the name "a"`, []shape{group("c", required, one, one)}},
		{`column a: two fields have the name "a"`, []shape{one, one}},
		{"column a: it has another value in " + ExtraColumn, []shape{one, extra}},
		{"column c: " + errShredding.Error(), []shape{shredded("2", "01000000", "0c07")}},
	} {
		if lines, err := readLines(buildFile(t, c.columns...)); err == nil || err.Error() != c.want {
			t.Errorf("got %q, %v; want %s", lines, err, c.want)
		}
	}
}

func TestColumnsOfUnequalLengthAreDamage(t *testing.T) {
	short := leaf("a", optional, format.Int32, "0/0", "")
	long := leaf("b", optional, format.Int32, "00/00", "")
	for _, data := range [][]byte{buildFile(t, short, long), buildFile(t, long, short)} {
		if _, err := readLines(data); !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}
