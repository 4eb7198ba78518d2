package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// This file checks what parquet-go takes on trust. Without it, one wrong number in a page's header has the library
// allocate 2 GiB, and a footer of 8 MB of nested structs overflows the stack, which no recover can catch.

const (
	magic          = "PAR1"
	maxFooterBytes = 64 << 20
	maxHeaderBytes = 16 << 20 // statistics can hold whole values
	maxPageBytes   = 1 << 30
	maxPageValues  = 1 << 25
	// Thrift of this size can't claim or nest enough to matter. Most footers are no larger, and are decoded once.
	harmlessBytes = 16 << 10
)

// ErrLimit is wrapped by the error for a page that may be sound, but is too large to read.
var ErrLimit = errors.New("a Parquet page is larger than the limit")

var (
	errNotParquet = errors.New("not a Parquet file, or cut short or encrypted")
	errNesting    = errors.New("a Parquet footer or header is nested too deeply")
	errHeader     = errors.New("unreadable Parquet page header")
	errCount      = errors.New("a Parquet page holds other values than its header counts")
)

func checkFooter(source *window) error {
	const trailerBytes = 8 // the footer's length, and then magic
	end := source.size - trailerBytes
	if end < 0 {
		return errNotParquet
	}
	trailer, err := source.peek(end, trailerBytes)
	if err != nil {
		return err
	}
	if string(trailer[4:]) != magic {
		return errNotParquet
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if length > min(end-int64(len(magic)), maxFooterBytes) {
		return errors.New("the Parquet footer's length is wrong")
	}
	if length <= harmlessBytes {
		return nil
	}
	footer := make([]byte, length)
	if _, err := source.ReadAt(footer, end-length); err != nil {
		return err
	}
	if err := checkNesting(footer); err != nil {
		return fmt.Errorf("unreadable Parquet footer: %w", err)
	}
	return checkSchemaDepth(footer)
}

// checkSchemaDepth comes before parquet-go's own check, which first spends memory on the square of the depth.
func checkSchemaDepth(footer []byte) error {
	var metadata struct {
		Schema []struct {
			Children int32 `thrift:"5,optional"`
		} `thrift:"2,required"`
	}
	if err := thrift.NewDecoder(compact.NewReaderFromBytes(footer)).Decode(&metadata); err != nil {
		return fmt.Errorf("unreadable Parquet footer: %.300w", err)
	}
	var awaited []int32 // the children still to come, for each group above the element
	for _, element := range metadata.Schema {
		for len(awaited) > 0 && awaited[len(awaited)-1] <= 0 {
			awaited = awaited[:len(awaited)-1]
		}
		if len(awaited) > parquet.MaxColumnDepth {
			return errNesting
		}
		if len(awaited) > 0 {
			awaited[len(awaited)-1]--
		}
		awaited = append(awaited, element.Children)
	}
	return nil
}

var compact thrift.CompactProtocol

// checkNesting checks that the struct which begins data is shallow, and has every item that its lists count.
func checkNesting(data []byte) error {
	const maxDepth = 32
	return skipValue(compact.NewReaderFromBytes(data), thrift.STRUCT, maxDepth)
}

func skipValue(r thrift.Reader, kind thrift.Type, depthLeft int) (err error) {
	if depthLeft == 0 {
		return errNesting
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = skipValue(r, list.Type, depthLeft-1)
		}
	case thrift.STRUCT:
		err = skipFields(r, depthLeft-1)
	default:
		err = errors.New("it has a type that Parquet doesn't use")
	}
	return err
}

func skipFields(r thrift.Reader, depthLeft int) error {
	for {
		field, err := r.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		if field.Type == thrift.TRUE || field.Type == thrift.FALSE { // the type is the value
			continue
		}
		if err := skipValue(r, field.Type, depthLeft); err != nil {
			return err
		}
	}
}

// header has the fields of a PageHeader by which parquet-go allocates.
type header struct {
	Type         format.PageType `thrift:"1,required"`
	Uncompressed int32           `thrift:"2,required"`
	Compressed   int32           `thrift:"3,required"`
	V1           count           `thrift:"5,optional"`
	Dictionary   count           `thrift:"7,optional"`
	V2           count           `thrift:"8,optional"`
}

type count struct {
	Values int32 `thrift:"1,required"`
}

// check holds the page to the bytes and values that its chunk has left, and to the footer's size of the whole chunk.
func (h *header) check(bytesLeft, valuesLeft, chunkBytes int64) error {
	const harmlessPage = 4 << 20 // some writers get a chunk's size a little wrong
	values := max(h.V1.Values, h.V2.Values)
	switch {
	case h.Compressed < 0 || int64(h.Compressed) > bytesLeft:
		return errHeader
	case int64(h.Uncompressed) > max(chunkBytes, harmlessPage):
		return errHeader
	case int64(values) > valuesLeft || int64(h.Dictionary.Values) > 8*int64(h.Uncompressed):
		return errCount
	case h.Uncompressed > maxPageBytes:
		return fmt.Errorf("%w of %d MiB", ErrLimit, maxPageBytes>>20)
	case max(values, h.Dictionary.Values) > maxPageValues:
		return fmt.Errorf("%w of %d values", ErrLimit, maxPageValues)
	}
	return nil
}

// headerReader reads one header after another with no allocation.
type headerReader struct {
	header
	input   thrift.BytesReader
	decoder *thrift.Decoder
}

// read decodes the header at an offset, and returns the offset of the page's body.
func (r *headerReader) read(source *window, offset int64) (body int64, err error) {
	if r.decoder == nil {
		r.input = compact.NewReaderFromBytes(nil)
		r.decoder = thrift.NewDecoder(r.input)
	}
	for length := 256; length <= maxHeaderBytes; length *= 16 { // the true length is not stored
		data, err := source.peek(offset, length)
		if err != nil {
			return 0, err
		}
		err = r.decode(data)
		if err == nil {
			return offset + int64(r.input.BytesRead()), nil
		}
		if len(data) < length || errors.Is(err, errNesting) {
			break
		}
	}
	return 0, errHeader
}

func (r *headerReader) decode(data []byte) error {
	if len(data) > harmlessBytes {
		if err := checkNesting(data); err != nil {
			return err
		}
	}
	r.header = header{}
	r.input.ResetBytes(data)
	return r.decoder.Decode(&r.header)
}
