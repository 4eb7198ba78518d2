package rowfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/base/catalog"
)

// Magic begins and ends every Parquet file.
const Magic = "PAR1"

// File writes a Parquet file of flat, optional columns, from either Add or WriteGroup. parquet-go
// supplies the encodings; its own writer keeps an index of every page until it closes.
type File struct {
	out      io.Writer
	err      error
	columns  []catalog.Column
	metadata []format.KeyValue
	open     *Group // the rows from Add that are not yet written

	offset, rows int64
	groups       int32
	footer       []byte // the row groups, in Thrift: a tenth of their size as structs
}

// NewFile starts a file.
func NewFile(out io.Writer, columns []catalog.Column) *File {
	return startFile(out, columns, NewGroup(columns))
}

func startFile(out io.Writer, columns []catalog.Column, open *Group) *File {
	f := &File{out: out, columns: columns, open: open}
	f.write([]byte(Magic), nil)
	return f
}

// SetMetadata adds to the file's key-value metadata.
func (f *File) SetMetadata(key, value string) {
	f.metadata = append(f.metadata, format.KeyValue{Key: key, Value: value})
}

// Add copies a row, given as Row.Values gives it.
func (f *File) Add(values [][]byte) error {
	if f.open.Add(values); f.open.size < GroupBytes {
		return nil
	}
	return f.flush()
}

func (f *File) flush() error {
	if f.open.rows == 0 {
		return f.err
	}
	f.err = errors.Join(f.err, f.open.Encode())
	return f.WriteGroup(f.open)
}

// WriteGroup writes an encoded group, and leaves it empty for reuse.
func (f *File) WriteGroup(g *Group) error {
	if g.rows == 0 {
		return f.err
	}
	group := format.RowGroup{Columns: g.metadata, NumRows: int64(g.rows), Ordinal: int16(f.groups)}
	for i := range group.Columns {
		meta := &group.Columns[i].MetaData
		if meta.DataPageOffset += f.offset; slices.Contains(meta.Encoding, format.RLEDictionary) {
			meta.DictionaryPageOffset += f.offset
		}
		group.TotalByteSize += meta.TotalUncompressedSize
	}
	described, err := marshal(&group)
	f.write(g.encoded, err)
	f.footer, f.groups, f.rows = append(f.footer, described...), f.groups+1, f.rows+group.NumRows
	g.rows, g.size = 0, 0
	return f.err
}

// footerHead and footerTail are the fields of FileMetaData before and after its row groups. Thrift
// gives each field's id as a step from the one before, so the tail counts from 1.
type (
	footerHead struct {
		Version int32                  `thrift:"1,required"`
		Schema  []format.SchemaElement `thrift:"2,required"`
		Rows    int64                  `thrift:"3,required"`
	}
	footerTail struct {
		Metadata  []format.KeyValue `thrift:"1,optional"`
		CreatedBy string            `thrift:"2,required"`
	}
)

// Close writes the footer. It doesn't close the underlying writer.
func (f *File) Close() error {
	if err := f.flush(); err != nil {
		return err
	}
	schema := []format.SchemaElement{{Name: "row", NumChildren: thrift.New(int32(len(f.columns)))}}
	for _, column := range f.columns {
		schema = append(schema, schemaElement(column))
	}
	start := f.offset
	head, err := marshal(&footerHead{1, schema, f.rows})
	if err != nil {
		return err
	}
	const nextFieldIsList = 1<<4 | byte(thrift.LIST)
	head[len(head)-1] = nextFieldIsList // in place of the struct's end
	opening := bytes.NewBuffer(head)
	err = new(thrift.CompactProtocol).NewWriter(opening).WriteList(thrift.List{Size: f.groups, Type: thrift.STRUCT})
	f.write(opening.Bytes(), err)
	f.write(f.footer, nil)
	f.write(marshal(&footerTail{f.metadata, "hypkit"}))
	f.write(append(binary.LittleEndian.AppendUint32(nil, uint32(f.offset-start)), Magic...), nil)
	return f.err
}

// write writes data unless making it, or anything before, failed.
func (f *File) write(data []byte, err error) {
	if f.err = errors.Join(f.err, err); f.err == nil {
		_, f.err = f.out.Write(data)
		f.offset += int64(len(data))
	}
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), value) }

func schemaElement(column catalog.Column) format.SchemaElement {
	e := format.SchemaElement{Name: column.Name, RepetitionType: thrift.New(format.Optional)}
	annotate := func(physical format.Type, converted deprecated.ConvertedType, logical format.LogicalTypeValue) {
		e.Type, e.ConvertedType, e.LogicalType.Value = thrift.New(physical), thrift.New(converted), logical
	}
	switch column.Type {
	case catalog.Boolean:
		e.Type.Set(format.Boolean)
	case catalog.Int32:
		e.Type.Set(format.Int32)
	case catalog.Int64:
		e.Type.Set(format.Int64)
	case catalog.Double:
		e.Type.Set(format.Double)
	case catalog.Timestamp:
		annotate(format.Int64, deprecated.TimestampMicros, &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}})
	case catalog.String:
		annotate(format.ByteArray, deprecated.UTF8, &format.StringType{})
	case catalog.JSON:
		annotate(format.ByteArray, deprecated.Json, &format.JsonType{})
	}
	return e
}
