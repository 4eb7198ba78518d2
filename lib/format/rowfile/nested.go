package rowfile

import (
	"cmp"
	"errors"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/lib/format/jsontext"
)

// node is a field of a Parquet schema. It rebuilds nested values from its leaves' levels.
type node struct {
	name, top              string // top is the column to name in errors
	key                    []byte // the name as JSON, with its colon
	repeated               bool
	definition, repetition int
	logical                format.LogicalTypeValue
	children               []*node
	leaves                 []*cursor
}

func newNode(column *parquet.Column, top string) *node {
	n := &node{
		name: column.Name(), top: top, repeated: column.Repeated(),
		key:        append(jsontext.AppendString(nil, []byte(column.Name())), ':'),
		definition: column.MaxDefinitionLevel(), repetition: column.MaxRepetitionLevel(),
	}
	if logical := column.Type().LogicalType(); logical != nil {
		n.logical = logical.Value
	}
	if column.Leaf() {
		n.leaves = []*cursor{{}}
	}
	for _, field := range column.Columns() {
		child := newNode(field, cmp.Or(top, field.Name()))
		n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
	}
	if len(n.leaves) == 0 {
		panic(refusal{errors.New("the Parquet file has a group with no columns")})
	}
	if top != "" && shapedLikeVariant(column) {
		n.logical = &format.VariantType{}
	}
	return n
}

// shapedLikeVariant finds the VARIANT columns of writers that don't annotate them, as HypAware doesn't.
func shapedLikeVariant(group *parquet.Column) bool {
	binary := func(name string) bool {
		c := group.Column(name)
		return c != nil && c.Leaf() && c.Type().Kind() == parquet.ByteArray && c.Type().LogicalType() == nil
	}
	fields := len(group.Columns())
	return binary("metadata") && binary("value") && (fields == 2 || fields == 3 && group.Column("typed_value") != nil)
}

func (n *node) child(name string) *node {
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// absent steps past the field if it is null, or repeats no times.
func (n *node) absent() bool {
	if n.leaves[0].peek().DefinitionLevel() >= n.definition {
		return false
	}
	for _, leaf := range n.leaves {
		if leaf.take().DefinitionLevel() >= n.definition {
			panic(ErrDamaged)
		}
	}
	return true
}

// appendEach appends every repeat of a repeated field, between brackets.
func (n *node) appendEach(dst []byte, brackets string, element func([]byte) []byte) []byte {
	dst = append(dst, brackets[0])
	for first, more := n.leaves[0], !n.absent(); more; more = first.more() && first.peek().RepetitionLevel() == n.repetition {
		if dst = append(element(dst), ','); len(dst) > MaxRowBytes {
			refuse(n.top, ErrTooLong)
		}
	}
	return closeWith(dst, brackets[1])
}

// closeWith ends a list or object whose members were each followed by a comma.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

// spread turns the object that begins at start into its members, and drops a null.
func spread(dst []byte, start int, column string) []byte {
	switch value := string(dst[start:min(start+5, len(dst))]); {
	case value == "null" || value == "{}":
		return dst[:start]
	case value[0] != '{':
		refuse(column, errNotObject)
	}
	return append(append(dst[:start], dst[start+1:len(dst)-1]...), ',')
}

func (n *node) appendRow(dst []byte) []byte {
	dst = append(dst, '{')
	for _, child := range n.children {
		if child.name == ExtraColumn {
			dst = spread(child.appendField(dst), len(dst), child.name)
		} else {
			dst = append(child.appendField(append(dst, child.key...)), ',')
		}
	}
	return closeWith(dst, '}')
}

func (n *node) appendField(dst []byte) []byte {
	switch {
	case n.repeated:
		return n.appendEach(dst, "[]", n.appendValue)
	case n.absent():
		return append(dst, "null"...)
	}
	return n.appendValue(dst)
}

// appendValue appends one occurrence of a field that is present.
func (n *node) appendValue(dst []byte) []byte {
	if n.children == nil {
		dst, err := appendScalar(dst, n.leaves[0].take(), n.logical)
		refuse(n.top, err)
		return dst
	}
	inner := n.children[0]
	wrapper := len(n.children) == 1 && inner.repeated
	switch n.logical.(type) {
	case *format.VariantType:
		return n.appendVariant(dst, n.child("metadata").leaves[0].take().ByteArray())
	case *format.MapType:
		if wrapper && len(inner.children) == 2 {
			return inner.appendEach(dst, "{}", inner.appendEntry)
		}
	case *format.ListType:
		// In the older, two-level form the repeated field is itself the element.
		if wrapper && len(inner.children) == 1 && inner.name != "array" && inner.name != n.name+"_tuple" {
			return inner.appendEach(dst, "[]", inner.children[0].appendField)
		} else if wrapper {
			return inner.appendField(dst)
		}
	}
	dst = append(dst, '{')
	for _, child := range n.children {
		dst = append(child.appendField(append(dst, child.key...)), ',')
	}
	return closeWith(dst, '}')
}

// appendEntry appends a map's entry. A key that is not a string becomes its JSON text.
func (n *node) appendEntry(dst []byte) []byte {
	start := len(dst)
	if dst = n.children[0].appendField(dst); dst[start] != '"' {
		dst = jsontext.AppendString(dst[:start], append([]byte(nil), dst[start:]...))
	}
	return n.children[1].appendField(append(dst, ':'))
}

// appendVariant appends a VARIANT, or one shredded part of it: an encoded value, a typed_value in
// columns, or an object that is split between the two. A part that has neither is null.
func (n *node) appendVariant(dst, metadata []byte) []byte {
	start := len(dst)
	if dst = n.appendVariantPart(dst, metadata); len(dst) == start {
		dst = append(dst, "null"...)
	}
	return dst
}

// appendVariantPart appends nothing for a field that its object lacks.
func (n *node) appendVariantPart(dst, metadata []byte) []byte {
	value, typed := n.child("value"), n.child("typed_value")
	appendEncoded := func(dst []byte) []byte {
		if value == nil || value.absent() {
			return dst
		}
		dst, err := jsontext.AppendVariant(dst, metadata, value.leaves[0].take().ByteArray())
		refuse(n.top, err)
		return dst
	}
	if typed == nil || typed.absent() {
		return appendEncoded(dst)
	}
	if _, isList := typed.logical.(*format.ListType); isList || typed.children == nil {
		if len(appendEncoded(dst)) > len(dst) {
			panic(ErrDamaged)
		}
		if !isList {
			return typed.appendValue(dst)
		}
		list := typed.children[0]
		return list.appendEach(dst, "[]", func(dst []byte) []byte {
			if list.children[0].absent() {
				return append(dst, "null"...)
			}
			return list.children[0].appendVariant(dst, metadata)
		})
	}
	dst = append(dst, '{')
	for _, field := range typed.children {
		if field.absent() {
			continue
		}
		if member := field.appendVariantPart(append(dst, field.key...), metadata); len(member) > len(dst)+len(field.key) {
			dst = append(member, ',')
		}
	}
	if rest := appendEncoded(dst); len(rest) > len(dst) {
		dst = spread(rest, len(dst), n.top)
	}
	return closeWith(dst, '}')
}
