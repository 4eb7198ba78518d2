package parquet

import (
	"encoding/binary"
	"errors"
)

// thriftType is the type of a value in Thrift's compact protocol.
type thriftType byte

const (
	thriftStop   thriftType = 0 // ends a struct
	thriftTrue   thriftType = 1 // a boolean field's value is its type
	thriftFalse  thriftType = 2
	thriftByte   thriftType = 3
	thriftInt16  thriftType = 4
	thriftInt32  thriftType = 5
	thriftInt64  thriftType = 6
	thriftDouble thriftType = 7
	thriftBinary thriftType = 8
	thriftList   thriftType = 9
	thriftStruct thriftType = 12
)

const maxThriftDepth = 32

var (
	errNesting  = errors.New("it nests as no Parquet metadata does")
	errField    = errors.New("a field is missing, or of the wrong type")
	errCutShort = errors.New("it is cut short")
)

// decoder walks Thrift's compact protocol. parquet-go's decoder works by reflection, which is a
// quarter of the cost of a small file, and doesn't bound nesting.
//
// After the first fault, which err holds, every read returns zero and every loop ends.
type decoder struct {
	data  []byte
	at    int
	next  thriftType // of the value to be read, or thriftStop once it has been
	depth int
	err   error
}

// newDecoder returns a decoder of the struct that begins data.
func newDecoder(data []byte) decoder { return decoder{data: data, next: thriftStruct} }

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.at = len(d.data)
}

func (d *decoder) readByte() byte {
	if d.at >= len(d.data) {
		d.fail(errCutShort)
		return 0
	}
	d.at++
	return d.data[d.at-1]
}

func (d *decoder) readBytes(length uint64) []byte {
	rest := d.data[d.at:]
	if length > uint64(len(rest)) {
		d.fail(errCutShort)
		return nil
	}
	d.at += int(length)
	return rest[:length]
}

func (d *decoder) readUnsigned() uint64 {
	if d.at < len(d.data) && d.data[d.at] < 0x80 { // most numbers take one byte
		d.at++
		return uint64(d.data[d.at-1])
	}
	value, used := binary.Uvarint(d.data[d.at:])
	if used <= 0 {
		d.fail(errCutShort)
		return 0
	}
	d.at += used
	return value
}

func (d *decoder) readSigned() int64 {
	zigzag := d.readUnsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// expect checks the type of the value that is about to be read.
func (d *decoder) expect(want thriftType) {
	if d.next != want {
		d.fail(errField)
	}
	d.next = thriftStop
}

func (d *decoder) bool() bool { return d.next == thriftTrue }

func (d *decoder) int32() int32 {
	d.expect(thriftInt32)
	value := d.readSigned()
	if value != int64(int32(value)) {
		d.fail(errField)
		return 0
	}
	return int32(value)
}

func (d *decoder) int64() int64 {
	d.expect(thriftInt64)
	return d.readSigned()
}

// binary returns a string or bytes, as a part of the decoder's data.
func (d *decoder) binary() []byte {
	d.expect(thriftBinary)
	return d.readBytes(d.readUnsigned())
}

func (d *decoder) enter(container thriftType) {
	d.expect(container)
	d.depth++
	if d.depth > maxThriftDepth {
		d.fail(errNesting)
	}
}

// fieldSet has a bit for each of some field numbers.
type fieldSet uint64

// fields calls read with the number of each field of a struct, and skips a value that read leaves.
func (d *decoder) fields(required fieldSet, read func(field int)) {
	d.enter(thriftStruct)
	field := 0
	for {
		header := d.readByte()
		if thriftType(header&15) == thriftStop {
			break
		}
		if step := int(header >> 4); step != 0 {
			field += step
		} else {
			field = int(d.readSigned())
		}
		d.next = thriftType(header & 15)
		read(field)
		if d.next != thriftStop {
			d.skip()
		}
		required &^= 1 << uint(field)
	}
	d.depth--
	if required != 0 {
		d.fail(errField)
	}
}

// items calls read for each item of a list. Each takes a byte or more, so a false count ends with the data.
func (d *decoder) items(read func()) {
	itemType, count := d.enterList()
	for ; count > 0 && d.err == nil; count-- {
		d.next = itemType
		read()
	}
	d.depth--
}

func (d *decoder) enterList() (itemType thriftType, count uint64) {
	const countFollows = 15
	d.enter(thriftList)
	header := d.readByte()
	count = uint64(header >> 4)
	if count == countFollows {
		count = d.readUnsigned()
	}
	itemType = thriftType(header & 15)
	if itemType == thriftTrue || itemType == thriftFalse { // in a list, a boolean takes a byte
		itemType = thriftByte
	}
	if itemType == thriftStop && count > 0 {
		d.fail(errField)
	}
	return itemType, count
}

// skip passes over the next value. Most of a footer is skipped, so it makes as few calls as it can.
func (d *decoder) skip() {
	switch d.next {
	case thriftTrue, thriftFalse:
	case thriftByte:
		d.readByte()
	case thriftInt16, thriftInt32, thriftInt64:
		d.skipNumber()
	case thriftDouble:
		d.readBytes(8)
	case thriftBinary:
		d.readBytes(d.readUnsigned())
	case thriftList:
		d.skipList()
	case thriftStruct:
		d.skipStruct()
	default: // a set or a map
		d.fail(errNesting)
	}
	d.next = thriftStop
}

func (t thriftType) isNumber() bool { return t >= thriftInt16 && t <= thriftInt64 }

// skipNumber passes over a number, whose last byte is the first with no high bit.
func (d *decoder) skipNumber() {
	for at := d.at; at < len(d.data); at++ {
		if d.data[at] < 0x80 {
			d.at = at + 1
			return
		}
	}
	d.fail(errCutShort)
}

func (d *decoder) skipList() {
	itemType, count := d.enterList()
	for ; count > 0 && d.err == nil; count-- {
		d.next = itemType
		d.skip()
	}
	d.depth--
}

func (d *decoder) skipStruct() {
	d.enter(thriftStruct)
	for header := d.readByte(); thriftType(header&15) != thriftStop; header = d.readByte() {
		if header>>4 == 0 { // the field's number follows
			d.skipNumber()
		}
		d.next = thriftType(header & 15)
		if d.next.isNumber() {
			d.skipNumber()
		} else {
			d.skip()
		}
	}
	d.depth--
}
