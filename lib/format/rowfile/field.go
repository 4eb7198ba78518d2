package rowfile

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/parquet"
)

// field is a node of a Parquet schema, with the streams from which its values are rebuilt.
type field struct {
	*parquet.Node
	column   string // the top-level one, to name in errors
	key      []byte // the name as a JSON string
	children []*field
	byKey    map[string]*field // the children
	leaves   []*field          // at or below this field
	stream   *parquet.Stream   // of a leaf

	// The children that a VARIANT, or a shredded part of one, may have.
	metadata, encoded, typed *field
}

func newField(node *parquet.Node, column string) (*field, error) {
	f := &field{Node: node, column: column, key: jsonwrite.AppendString(nil, []byte(node.Name))}
	if node.Children == nil {
		f.stream = new(parquet.Stream)
		f.leaves = []*field{f}
		return f, nil
	}
	f.byKey = map[string]*field{}
	for _, child := range node.Children {
		if err := f.addChild(child); err != nil {
			return nil, err
		}
	}
	f.metadata = f.byKey[`"metadata"`]
	f.encoded = f.byKey[`"value"`]
	f.typed = f.byKey[`"typed_value"`]
	if f.isShapedLikeVariant() {
		f.Logical = parquet.Variant
	}
	return f, nil
}

func (f *field) addChild(node *parquet.Node) error {
	column := f.column
	if column == "" {
		column = node.Name
	}
	child, err := newField(node, column)
	if err != nil {
		return err
	}
	if f.byKey[string(child.key)] != nil { // a JSON object could keep only one of their values
		return fmt.Errorf("column %.100s: two fields have the name %.100s", column, child.key)
	}
	f.byKey[string(child.key)] = child
	f.children = append(f.children, child)
	f.leaves = append(f.leaves, child.leaves...)
	return nil
}

// isShapedLikeVariant finds the VARIANT columns of writers that don't annotate them, as HypAware doesn't.
func (f *field) isShapedLikeVariant() bool {
	hasNoOthers := len(f.children) == 2 || len(f.children) == 3 && f.typed != nil
	return hasNoOthers && f.metadata.isBinary() && f.encoded.isBinary() &&
		f.metadata.Logical == parquet.Unannotated && f.encoded.Logical == parquet.Unannotated
}

func (f *field) isBinary() bool {
	return f != nil && f.stream != nil && f.Physical == format.ByteArray && !f.Repeated
}

// repeatedChild returns the one child of a list or a map, or nil if the field is not of that shape.
func (f *field) repeatedChild() *field {
	if len(f.children) == 1 && f.children[0].Repeated {
		return f.children[0]
	}
	return nil
}

// listElement returns the field that holds each element of a list, or nil in the older, two-level form,
// where the repeated child is itself the element.
func (f *field) listElement() *field {
	repeated := f.repeatedChild()
	if len(repeated.children) != 1 || repeated.Name == "array" || repeated.Name == f.Name+"_tuple" {
		return nil
	}
	return repeated.children[0]
}
