package parq

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

type thriftDecoder struct {
	reader  boundedReader
	decoder *thrift.Decoder
}

// decode returns the number of bytes read. Strings in into may alias data.
func (d *thriftDecoder) decode(data []byte, into any) (int, error) {
	if d.decoder == nil {
		d.reader.BytesReader = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
		d.decoder = thrift.NewDecoder(&d.reader)
	}
	d.reader.ResetBytes(data)
	d.reader.size, d.reader.open = len(data), append(d.reader.open[:0], 1)
	err := d.decoder.Decode(into)
	return d.reader.BytesRead(), err
}

// boundedReader stops a damaged length from becoming a huge allocation, and nesting from
// overflowing the stack, which can't be recovered from.
type boundedReader struct {
	thrift.BytesReader
	size int
	open []int32 // for each level of nesting, the structs yet to end
}

var errNesting = errors.New("it nests as no Parquet metadata does")

func (r *boundedReader) enter(structs int32) error {
	if r.open = append(r.open, structs); len(r.open) > 32 {
		return errNesting
	}
	return nil
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case field.Type == thrift.STOP:
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	case field.Type == thrift.STRUCT:
		err = r.enter(1)
	case field.Type == thrift.MAP, field.Type == thrift.SET:
		err = errNesting
	}
	return field, err
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	switch {
	case err != nil, list.Size == 0:
	case int(list.Size) > r.size-r.BytesRead():
		err = io.ErrUnexpectedEOF
	case list.Type == thrift.STRUCT:
		err = r.enter(list.Size)
	case list.Type == thrift.LIST, list.Type == thrift.MAP, list.Type == thrift.SET:
		err = errNesting
	}
	return list, err
}

// Discard is how the decoder skips a string in place.
func (r *boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
