package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decoder walks Thrift structures with parquet-go's reader. The library's own decoder works by
// reflection, which is a quarter of the cost of a small file, and doesn't bound nesting.
type decoder struct {
	reader thrift.BytesReader
	next   thrift.Type // of the value to be read, or STOP once it has been
	depth  int
}

var (
	errNesting = errors.New("it nests as no Parquet metadata does")
	errField   = errors.New("a field is missing, or of the wrong type")
)

// decode returns the number of bytes read. Strings in into alias data.
func (d *decoder) decode(data []byte, into interface{ decode(*decoder) }) (used int, err error) {
	defer Recover(&err)
	if d.reader == nil {
		d.reader = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
	}
	d.reader.ResetBytes(data)
	d.next, d.depth = thrift.STRUCT, 0
	into.decode(d)
	return d.reader.BytesRead(), nil
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (d *decoder) take(kind thrift.Type) thrift.BytesReader {
	if d.next != kind {
		panic(errField)
	}
	d.next = thrift.STOP
	return d.reader
}

func (d *decoder) int32() int32   { return orPanic(d.take(thrift.I32).ReadInt32()) }
func (d *decoder) int64() int64   { return orPanic(d.take(thrift.I64).ReadInt64()) }
func (d *decoder) string() string { return orPanic(d.take(thrift.BINARY).ReadString()) }

func (d *decoder) enter(kind thrift.Type) {
	d.take(kind)
	if d.depth++; d.depth > 32 {
		panic(errNesting)
	}
}

// fields calls read with the id of each field of a struct, and skips a value that read leaves.
// required has a bit for each id that must occur.
func (d *decoder) fields(required uint32, read func(id int16)) {
	d.enter(thrift.STRUCT)
	for id := int16(0); ; {
		field := orPanic(d.reader.ReadField())
		if field.Type == thrift.STOP {
			break
		} else if !field.Delta {
			id = 0
		}
		id, d.next = id+field.ID, field.Type
		read(id)
		d.skip()
		required &^= 1 << uint16(id)
	}
	if d.depth--; required != 0 {
		panic(errField)
	}
}

// items calls read for each item of a list. Each takes a byte or more, so a false size ends at the data's end.
func (d *decoder) items(read func()) {
	d.enter(thrift.LIST)
	list := orPanic(d.reader.ReadList())
	if list.Type == thrift.TRUE || list.Type == thrift.FALSE { // only a field's boolean is part of its type
		list.Type = thrift.I8
	} else if list.Type == thrift.STOP && list.Size > 0 {
		panic(errField)
	}
	for range list.Size {
		d.next = list.Type
		read()
	}
	d.depth--
}

func (d *decoder) skip() {
	switch d.next {
	case thrift.STOP, thrift.TRUE, thrift.FALSE:
	case thrift.I8:
		orPanic(d.reader.ReadInt8())
	case thrift.I16, thrift.I32, thrift.I64:
		orPanic(d.reader.ReadInt64())
	case thrift.DOUBLE:
		orPanic(d.reader.ReadFloat64())
	case thrift.BINARY:
		d.string()
	case thrift.LIST:
		d.items(d.skip)
	case thrift.STRUCT:
		d.fields(0, func(int16) {})
	default:
		panic(errNesting)
	}
	d.next = thrift.STOP
}
