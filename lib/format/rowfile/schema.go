package rowfile

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"hypkit/lib/base/catalog"
)

// orderedGroup keeps its fields in the order given, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g *orderedGroup) Fields() []parquet.Field { return g.fields }

func schemaOf(columns []catalog.Column) *parquet.Schema {
	root := &orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		node := parquet.Optional(nodeOf(column))
		root.Group[column.Name] = node
		root.fields = append(root.fields, parquet.Group{column.Name: node}.Fields()...)
	}
	return parquet.NewSchema("row", root)
}

// nodeOf gives text a dictionary unless it seldom repeats, since readers work once for each entry.
func nodeOf(column catalog.Column) parquet.Node {
	leaf := leafOf(column.Type)
	seldomRepeats := column.Name == ExtraColumn || slices.Contains(catalog.SeldomRepeated, column.Name)
	if leaf.Type().Kind() != parquet.ByteArray || seldomRepeats {
		return parquet.Encoded(leaf, &parquet.Plain)
	}
	return parquet.Encoded(leaf, &parquet.RLEDictionary)
}

func leafOf(kind catalog.Type) parquet.Node {
	switch kind {
	case catalog.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case catalog.Int32:
		return parquet.Leaf(parquet.Int32Type)
	case catalog.Int64:
		return parquet.Leaf(parquet.Int64Type)
	case catalog.Double:
		return parquet.Leaf(parquet.DoubleType)
	case catalog.Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	case catalog.JSON:
		return parquet.JSON()
	}
	return parquet.String()
}
