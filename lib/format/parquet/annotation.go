package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go"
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

func annotationOf(of parquet.Type) Annotation {
	logical := of.LogicalType()
	if logical == nil {
		return Annotation{}
	}
	switch t := logical.Value.(type) {
	case *format.StringType, *format.EnumType:
		return Annotation{Logical: Text}
	case *format.JsonType:
		return Annotation{Logical: JSON}
	case *format.UUIDType:
		return Annotation{Logical: UUID}
	case *format.DateType:
		return Annotation{Logical: Date}
	case *format.TimeType:
		return Annotation{Logical: Time, Unit: durationOf(t.Unit)}
	case *format.TimestampType:
		return Annotation{Logical: Timestamp, Unit: durationOf(t.Unit)}
	case *format.DecimalType:
		return Annotation{Logical: Decimal, Scale: int(t.Scale)}
	case *format.Float16Type:
		return Annotation{Logical: Float16}
	case *format.IntType:
		if !t.IsSigned {
			return Annotation{Logical: Unsigned}
		}
	case *format.ListType:
		return Annotation{Logical: List}
	case *format.MapType:
		return Annotation{Logical: Map}
	case *format.VariantType:
		return Annotation{Logical: Variant}
	}
	return Annotation{}
}

func durationOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return 0
}
