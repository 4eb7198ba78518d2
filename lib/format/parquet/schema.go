package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go"

	"hypkit/lib/base/catalog"
)

// Field is a top-level column.
type Field struct {
	Name string
	ID   int32
	Type catalog.Type // "" for a type that a Column can't read
	// Value and Metadata are for File.Column. Only a VARIANT has Metadata.
	Value, Metadata Leaf
}

// IsVariant reports whether the field has Metadata.
func (f *Field) IsVariant() bool { return f.Metadata.column != nil }

// Leaf locates a column's values.
type Leaf struct{ column *parquet.Column }

func newField(column *parquet.Column) Field {
	field := Field{Name: column.Name(), ID: int32(column.ID())}
	switch {
	case column.Repeated():
	case column.Leaf():
		field.Type = columnType(column.Type())
		field.Value = Leaf{column}
	case isUnshreddedVariant(column):
		field.Type = catalog.JSON
		field.Value = Leaf{column.Column("value")}
		field.Metadata = Leaf{column.Column("metadata")}
	}
	return field
}

// isUnshreddedVariant goes by shape, since HypAware doesn't annotate its VARIANT columns.
func isUnshreddedVariant(group *parquet.Column) bool {
	return len(group.Columns()) == 2 && isBinary(group.Column("metadata")) && isBinary(group.Column("value"))
}

func isBinary(column *parquet.Column) bool {
	return column != nil && column.Leaf() && !column.Repeated() && column.Type().Kind() == parquet.ByteArray
}

func columnType(leaf parquet.Type) catalog.Type {
	annotation := annotationOf(leaf)
	if annotation.Logical == Timestamp {
		if annotation.Unit == time.Microsecond {
			return catalog.Timestamp
		}
		return ""
	}
	switch leaf.Kind() {
	case parquet.Boolean:
		return catalog.Boolean
	case parquet.Int32:
		return catalog.Int32
	case parquet.Int64:
		return catalog.Int64
	case parquet.Double:
		return catalog.Double
	case parquet.ByteArray:
		if annotation.Logical == JSON {
			return catalog.JSON
		}
		return catalog.String
	}
	return ""
}
