package rowfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/base/catalog"
)

// Magic begins and ends every Parquet file.
const Magic = "PAR1"

// File writes a Parquet file of flat, optional columns, from either Add or WriteGroup. After an error
// it writes no more, and every later call that writes returns that error.
type File struct {
	out      io.Writer
	err      error
	columns  []catalog.Column
	metadata []format.KeyValue
	open     *Group // the rows from Add that are not yet written

	offset     int64
	rows       int64
	groupCount int32
	groups     []byte // their descriptions, in Thrift: a tenth of their size as structs
}

// NewFile starts a file.
func NewFile(out io.Writer, columns []catalog.Column) *File {
	return startFile(out, columns, NewGroup(columns))
}

func startFile(out io.Writer, columns []catalog.Column, open *Group) *File {
	f := &File{out: out, columns: columns, open: open}
	f.write([]byte(Magic))
	return f
}

// SetMetadata adds to the file's key-value metadata.
func (f *File) SetMetadata(key, value string) {
	f.metadata = append(f.metadata, format.KeyValue{Key: key, Value: value})
}

// Add copies a row, given as Row.Values gives it.
func (f *File) Add(values [][]byte) error {
	f.open.Add(values)
	if f.open.size < GroupBytes {
		return nil
	}
	return f.flush()
}

func (f *File) flush() error {
	if f.open.rows == 0 {
		return f.err
	}
	f.fail(f.open.Encode())
	return f.WriteGroup(f.open)
}

// WriteGroup writes an encoded group, and leaves it empty for reuse.
func (f *File) WriteGroup(g *Group) error {
	if g.rows == 0 {
		return f.err
	}
	group := format.RowGroup{Columns: g.metadata, NumRows: int64(g.rows), Ordinal: int16(f.groupCount)}
	for i := range group.Columns {
		meta := &group.Columns[i].MetaData
		meta.DataPageOffset += f.offset
		if slices.Contains(meta.Encoding, format.RLEDictionary) {
			meta.DictionaryPageOffset += f.offset
		}
		group.TotalByteSize += meta.TotalUncompressedSize
	}
	description, err := marshal(&group)
	f.fail(err)
	f.write(g.encoded)
	f.groups = append(f.groups, description...)
	f.groupCount++
	f.rows += group.NumRows
	g.empty()
	return f.err
}

// Close writes the footer. It doesn't close the underlying writer.
func (f *File) Close() error {
	if err := f.flush(); err != nil {
		return err
	}
	head, err := f.footerHead()
	if err != nil {
		return err
	}
	tail, err := f.footerTail()
	if err != nil {
		return err
	}
	length := len(head) + len(f.groups) + len(tail)
	tail = binary.LittleEndian.AppendUint32(tail, uint32(length))
	tail = append(tail, Magic...)
	f.write(head)
	f.write(f.groups)
	f.write(tail)
	return f.err
}

// footerHead returns the FileMetaData up to the first item of row_groups, which is its field 4.
func (f *File) footerHead() ([]byte, error) {
	schema := []format.SchemaElement{{Name: "row", NumChildren: thrift.New(int32(len(f.columns)))}}
	for _, column := range f.columns {
		schema = append(schema, schemaElement(column))
	}
	head, err := marshal(&struct {
		Version int32                  `thrift:"1,required"`
		Schema  []format.SchemaElement `thrift:"2,required"`
		NumRows int64                  `thrift:"3,required"`
	}{1, schema, f.rows})
	if err != nil {
		return nil, err
	}
	const nextFieldIsList = 1<<4 | byte(thrift.LIST)
	head[len(head)-1] = nextFieldIsList // in place of the struct's end
	out := bytes.NewBuffer(head)
	err = new(thrift.CompactProtocol).NewWriter(out).WriteList(thrift.List{Size: f.groupCount, Type: thrift.STRUCT})
	return out.Bytes(), err
}

// footerTail returns fields 5 and 6 of the FileMetaData. Thrift writes each field's number as a step
// from the one before, so here they count from 1.
func (f *File) footerTail() ([]byte, error) {
	return marshal(&struct {
		KeyValueMetadata []format.KeyValue `thrift:"1,optional"`
		CreatedBy        string            `thrift:"2,required"`
	}{f.metadata, "hypkit"})
}

func (f *File) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *File) write(data []byte) {
	if f.err != nil {
		return
	}
	_, f.err = f.out.Write(data)
	f.offset += int64(len(data))
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), value) }

func physicalType(kind catalog.Type) format.Type {
	switch kind {
	case catalog.Boolean:
		return format.Boolean
	case catalog.Int32:
		return format.Int32
	case catalog.Int64, catalog.Timestamp:
		return format.Int64
	case catalog.Double:
		return format.Double
	}
	return format.ByteArray
}

// schemaElement annotates a column in both the older and the newer way, for readers of either.
func schemaElement(column catalog.Column) format.SchemaElement {
	element := format.SchemaElement{
		Name:           column.Name,
		Type:           thrift.New(physicalType(column.Type)),
		RepetitionType: thrift.New(format.Optional),
	}
	switch column.Type {
	case catalog.Timestamp:
		unit := format.TimeUnit{Value: &format.MicroSeconds{}}
		element.ConvertedType.Set(deprecated.TimestampMicros)
		element.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: true, Unit: unit}
	case catalog.String:
		element.ConvertedType.Set(deprecated.UTF8)
		element.LogicalType.Value = &format.StringType{}
	case catalog.JSON:
		element.ConvertedType.Set(deprecated.Json)
		element.LogicalType.Value = &format.JsonType{}
	}
	return element
}
