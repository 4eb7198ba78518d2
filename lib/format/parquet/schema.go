package parquet

import (
	"errors"
	"time"

	"github.com/parquet-go/parquet-go/format"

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
func (f *Field) IsVariant() bool { return f.Metadata.physical == format.ByteArray }

// Leaf locates a column's values, and says how they are stored.
type Leaf struct {
	index         int
	physical      format.Type
	length        int32 // of a FIXED_LEN_BYTE_ARRAY
	maxDefinition int32 // the level of a value that is present
	maxRepetition int32
}

var errSchema = errors.New("the Parquet schema is not a whole tree")

// countLeaves checks that the elements make exactly one tree.
func countLeaves(schema []schemaElement) (int, error) {
	if len(schema) == 0 {
		return 0, errSchema
	}
	elements, leaves := measureTree(schema)
	if elements != len(schema) {
		return 0, errSchema
	}
	if len(schema) == 1 { // a root alone is no leaf
		return 0, nil
	}
	return leaves, nil
}

// measureTree counts the tree that begins schema. It finds no elements in a tree that is not whole.
func measureTree(schema []schemaElement) (elements, leaves int) {
	for awaited := 1; awaited > 0; elements++ {
		if elements == len(schema) || schema[elements].children < 0 {
			return 0, 0
		}
		children := int(schema[elements].children)
		awaited += children - 1
		if children == 0 {
			leaves++
		}
	}
	return elements, leaves
}

// findFields fills Fields, and makes a Column for each leaf.
func (f *File) findFields() {
	nextLeaf := 0
	for rest := f.footer.schema[1:]; len(rest) > 0; {
		elements, leaves := measureTree(rest)
		f.Fields = append(f.Fields, newField(rest[:elements], nextLeaf))
		rest = rest[elements:]
		nextLeaf += leaves
	}
	for len(f.columns) < nextLeaf {
		f.columns = append(f.columns, new(Column))
	}
}

func newField(tree []schemaElement, firstLeaf int) Field {
	top := &tree[0]
	field := Field{Name: top.name, ID: top.id}
	switch {
	case top.repetition == format.Repeated:
	case len(tree) == 1:
		field.Type = top.columnType()
		field.Value = Leaf{index: firstLeaf, physical: top.physical, length: top.length, maxDefinition: top.definitionStep()}
	case isUnshreddedVariant(tree):
		field.Type = catalog.JSON
		for i, child := range tree[1:] {
			leaf := Leaf{index: firstLeaf + i, physical: child.physical}
			leaf.maxDefinition = top.definitionStep() + child.definitionStep()
			if child.name == "value" {
				field.Value = leaf
			} else {
				field.Metadata = leaf
			}
		}
	}
	return field
}

// isUnshreddedVariant goes by shape, since HypAware doesn't annotate its VARIANT columns.
func isUnshreddedVariant(tree []schemaElement) bool {
	if len(tree) != 3 {
		return false
	}
	for _, child := range tree[1:] {
		if child.children != 0 || child.physical != format.ByteArray || child.repetition == format.Repeated {
			return false
		}
	}
	first, second := tree[1].name, tree[2].name
	return first == "metadata" && second == "value" || first == "value" && second == "metadata"
}

func (e *schemaElement) columnType() catalog.Type {
	if e.Logical == Timestamp {
		if e.physical == format.Int64 && e.Unit == time.Microsecond {
			return catalog.Timestamp
		}
		return ""
	}
	switch e.physical {
	case format.Boolean:
		return catalog.Boolean
	case format.Int32:
		return catalog.Int32
	case format.Int64:
		return catalog.Int64
	case format.Double:
		return catalog.Double
	case format.ByteArray:
		if e.Logical == JSON {
			return catalog.JSON
		}
		return catalog.String
	}
	return ""
}
