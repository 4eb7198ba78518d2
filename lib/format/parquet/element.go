package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// Logical says what a column's stored values stand for.
type Logical int

// The logical types. Unannotated also covers those that change nothing for a reader, and unknown ones.
const (
	Unannotated Logical = iota
	Text
	JSON
	UUID
	Date
	Time
	Timestamp
	Decimal
	Float16
	Unsigned
	List
	Map
	Variant
)

// Annotation is a logical type with its parameters.
type Annotation struct {
	Logical Logical
	Unit    time.Duration // of a Time or a Timestamp; 0 if it is not known
	Scale   int           // of a Decimal
}

// schemaElement is one node of the schema tree.
type schemaElement struct {
	Annotation
	name       string
	id         int32
	physical   format.Type
	length     int32 // of a FIXED_LEN_BYTE_ARRAY
	repetition format.FieldRepetitionType
	children   int32
}

// noPhysicalType is that of a group.
const noPhysicalType format.Type = -1

func (e *schemaElement) decode(d *decoder) {
	const (
		physicalType   = 1
		typeLength     = 2
		repetitionType = 3
		name           = 4
		numChildren    = 5
		convertedType  = 6
		scale          = 7
		fieldID        = 9
		logicalType    = 10
	)
	*e = schemaElement{physical: noPhysicalType}
	d.fields(1<<name, func(field int) {
		switch field {
		case physicalType:
			e.physical = format.Type(d.int32())
		case typeLength:
			e.length = d.int32()
		case repetitionType:
			e.repetition = format.FieldRepetitionType(d.int32())
		case name:
			e.name = string(d.binary())
		case numChildren:
			e.children = d.int32()
		case convertedType:
			e.setConvertedType(deprecated.ConvertedType(d.int32()))
		case scale:
			e.Scale = int(d.int32())
		case fieldID:
			e.id = d.int32()
		case logicalType:
			e.decodeLogicalType(d)
		}
	})
}

// setConvertedType reads the older form of annotation, which a LogicalType then replaces.
func (a *Annotation) setConvertedType(converted deprecated.ConvertedType) {
	switch converted {
	case deprecated.UTF8, deprecated.Enum:
		a.Logical = Text
	case deprecated.Json:
		a.Logical = JSON
	case deprecated.Map, deprecated.MapKeyValue:
		a.Logical = Map
	case deprecated.List:
		a.Logical = List
	case deprecated.Decimal:
		a.Logical = Decimal
	case deprecated.Date:
		a.Logical = Date
	case deprecated.TimeMillis:
		*a = Annotation{Logical: Time, Unit: time.Millisecond}
	case deprecated.TimeMicros:
		*a = Annotation{Logical: Time, Unit: time.Microsecond}
	case deprecated.TimestampMillis:
		*a = Annotation{Logical: Timestamp, Unit: time.Millisecond}
	case deprecated.TimestampMicros:
		*a = Annotation{Logical: Timestamp, Unit: time.Microsecond}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		a.Logical = Unsigned
	}
}

// The members of the LogicalType union.
const (
	logicalString    = 1
	logicalMap       = 2
	logicalList      = 3
	logicalEnum      = 4
	logicalDecimal   = 5
	logicalDate      = 6
	logicalTime      = 7
	logicalTimestamp = 8
	logicalInteger   = 10
	logicalJSON      = 12
	logicalUUID      = 14
	logicalFloat16   = 15
	logicalVariant   = 16
)

var logicalTypes = [...]Logical{
	logicalString: Text, logicalMap: Map, logicalList: List, logicalEnum: Text, logicalDecimal: Decimal,
	logicalDate: Date, logicalTime: Time, logicalTimestamp: Timestamp, logicalJSON: JSON, logicalUUID: UUID,
	logicalFloat16: Float16, logicalVariant: Variant,
}

func (a *Annotation) decodeLogicalType(d *decoder) {
	d.fields(0, func(member int) {
		*a = Annotation{}
		if member >= 0 && member < len(logicalTypes) {
			a.Logical = logicalTypes[member]
		}
		switch member {
		case logicalDecimal:
			a.decodeDecimal(d)
		case logicalTime, logicalTimestamp:
			a.decodeUnit(d)
		case logicalInteger:
			a.decodeInteger(d)
		}
	})
}

func (a *Annotation) decodeDecimal(d *decoder) {
	const scale = 1
	d.fields(1<<scale, func(field int) {
		if field == scale {
			a.Scale = int(d.int32())
		}
	})
}

func (a *Annotation) decodeInteger(d *decoder) {
	const isSigned = 2
	d.fields(1<<isSigned, func(field int) {
		if field == isSigned && !d.bool() {
			a.Logical = Unsigned
		}
	})
}

// decodeUnit reads a TimeType or a TimestampType.
func (a *Annotation) decodeUnit(d *decoder) {
	const unit = 2
	const ( // the members of the TimeUnit union
		millis = 1
		micros = 2
		nanos  = 3
	)
	d.fields(1<<unit, func(field int) {
		if field != unit {
			return
		}
		d.fields(0, func(member int) {
			switch member {
			case millis:
				a.Unit = time.Millisecond
			case micros:
				a.Unit = time.Microsecond
			case nanos:
				a.Unit = time.Nanosecond
			}
		})
	})
}

// definitionStep is how much the element adds to the definition level of the values below it.
func (e *schemaElement) definitionStep() int32 {
	if e.repetition == format.Required {
		return 0
	}
	return 1
}
