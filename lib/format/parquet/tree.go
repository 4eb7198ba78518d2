package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// maxSchemaDepth bounds recursion. A row may nest 512 levels, and a shredded list takes three of these.
const maxSchemaDepth = 2048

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

	leaf Leaf
}

// OpenTree opens a file from any writer, to be read with Stream, and returns the root of its schema.
// Unlike Open, it doesn't mind a wrong total of rows, which some writers give.
func (f *File) OpenTree(source io.ReaderAt, size int64) (*Node, error) {
	if err := f.readFooter(source, size); err != nil {
		return nil, err
	}
	builder := treeBuilder{rest: f.footer.schema[1:]}
	root := new(Node)
	if err := builder.addChildren(root, f.footer.schema[0].children, 1); err != nil {
		return nil, err
	}
	return root, nil
}

// treeBuilder turns the elements of a whole tree into nodes.
type treeBuilder struct {
	rest   []schemaElement
	leaves int
}

func (b *treeBuilder) addChildren(parent *Node, count int32, depth int) error {
	if count == 0 {
		return errors.New("the Parquet file has a group with no columns")
	}
	if depth > maxSchemaDepth {
		return fmt.Errorf("the Parquet schema is nested deeper than the limit of %d levels", maxSchemaDepth)
	}
	for range count {
		child, err := b.nextNode(parent, depth)
		if err != nil {
			return err
		}
		parent.Children = append(parent.Children, child)
	}
	return nil
}

func (b *treeBuilder) nextNode(parent *Node, depth int) (*Node, error) {
	element := &b.rest[0]
	b.rest = b.rest[1:]
	node := &Node{
		Annotation: element.Annotation,
		Name:       element.name,
		Physical:   element.physical,
		Repeated:   element.repetition == format.Repeated,
		Definition: parent.Definition + element.definitionStep(),
		Repetition: parent.Repetition,
	}
	if node.Repeated {
		node.Repetition++
	}
	if element.children > 0 || element.physical == noPhysicalType {
		return node, b.addChildren(node, element.children, depth+1)
	}
	node.leaf = Leaf{
		index:         b.leaves,
		physical:      element.physical,
		length:        element.length,
		maxDefinition: node.Definition,
		maxRepetition: node.Repetition,
	}
	b.leaves++
	return node, nil
}
