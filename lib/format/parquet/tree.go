package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// Node is a field of a schema, at any depth.
type Node struct {
	Annotation
	Name     string
	Physical format.Type // of a leaf
	Repeated bool
	// Definition is the least definition level at which the field is present, and Repetition is the
	// level with which each of its repeats after the first begins.
	Definition, Repetition int32
	Children               []*Node // nil for a leaf

	column *parquet.Column
}

// OpenTree opens a file from any writer, to be read with Stream, and returns the root of its schema.
// Unlike Open, it doesn't mind a wrong total of rows, which some writers give.
func (f *File) OpenTree(source io.ReaderAt, size int64) (*Node, error) {
	if err := f.readFooter(source, size); err != nil {
		return nil, err
	}
	if f.file.Root().Leaf() {
		return nil, errEmptyGroup
	}
	root, _, err := newNode(f.file.Root(), f.file.Metadata().Schema)
	return root, err
}

var errEmptyGroup = errors.New("the Parquet file has a group with no columns")

// newNode is given the schema's elements from the column's own on, and returns those after its tree.
func newNode(column *parquet.Column, elements []format.SchemaElement) (*Node, []format.SchemaElement, error) {
	node := &Node{
		Annotation: annotationOf(column.Type()),
		Name:       column.Name(),
		Physical:   elements[0].Type.V,
		Repeated:   column.Repeated(),
		Definition: int32(column.MaxDefinitionLevel()),
		Repetition: int32(column.MaxRepetitionLevel()),
		column:     column,
	}
	if elements[0].ConvertedType.V == deprecated.MapKeyValue { // which old writers put in place of MAP
		node.Logical = Map
	}
	if !column.Leaf() && len(column.Columns()) == 0 {
		return nil, nil, errEmptyGroup
	}
	elements = elements[1:]
	for _, below := range column.Columns() {
		child, rest, err := newNode(below, elements)
		if err != nil {
			return nil, nil, err
		}
		node.Children = append(node.Children, child)
		elements = rest
	}
	return node, elements, nil
}
