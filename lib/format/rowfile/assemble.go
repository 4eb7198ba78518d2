package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/parquet"
)

// assembler rebuilds a row from the levels and values of its leaves. Each member of an object or a
// list is written with a comma after it, and closeWith drops the last.
//
// After a fault every field reads as absent, so that the recursion ends, and the line is not used.
type assembler struct {
	file parquet.File
	line []byte
	err  error
}

func (a *assembler) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// refuse records what is wrong with a column's value, if anything is.
func (a *assembler) refuse(f *field, err error) {
	if err != nil {
		a.fail(fmt.Errorf("column %.100s: %w", f.column, err))
	}
}

// take consumes a leaf's next value, which must be there.
func (a *assembler) take(leaf *field) []byte {
	entry := leaf.stream.Peek()
	if entry == nil || entry.Value == nil {
		a.fail(ErrDamaged)
		return nil
	}
	leaf.stream.Advance()
	return entry.Value
}

// isPresent reports whether a field's next occurrence is other than null, or repeats at least once.
func (a *assembler) isPresent(f *field) bool {
	entry := f.leaves[0].stream.Peek()
	return a.err == nil && entry != nil && entry.Definition >= f.Definition
}

// skipAbsent consumes the entry that each leaf has for a field that is not present.
func (a *assembler) skipAbsent(f *field) {
	for _, leaf := range f.leaves {
		entry := leaf.stream.Peek()
		if entry == nil || entry.Definition >= f.Definition {
			a.fail(ErrDamaged)
			return
		}
		leaf.stream.Advance()
	}
}

// eachRepeat calls visit, which must consume it, for each repeat of a repeated field.
func (a *assembler) eachRepeat(f *field, visit func()) {
	if !a.isPresent(f) {
		a.skipAbsent(f)
		return
	}
	for a.err == nil {
		visit()
		if len(a.line) > MaxRowBytes {
			a.refuse(f, ErrTooLong)
		}
		next := f.leaves[0].stream.Peek()
		if next == nil || next.Repetition != f.Repetition {
			return
		}
	}
}

func (a *assembler) closeWith(bracket byte) {
	a.line = bytes.TrimSuffix(a.line, []byte(","))
	a.line = append(a.line, bracket)
}

func (a *assembler) appendKey(f *field) {
	a.line = append(a.line, f.key...)
	a.line = append(a.line, ':')
}

func (a *assembler) appendMember(f *field) {
	a.appendKey(f)
	a.appendField(f)
	a.line = append(a.line, ',')
}

func (a *assembler) appendRow(root *field) {
	extra := root.byKey[`"`+ExtraColumn+`"`]
	var members []byte
	if extra != nil {
		members = a.extraMembers(extra)
	}
	a.line = append(a.line, '{')
	alsoInExtra := membersByField(root, members)
	for _, child := range root.children {
		if exact, isInBoth := alsoInExtra[child]; isInBoth {
			a.skipStandIn(child, exact)
		} else if child != extra {
			a.appendMember(child)
		}
	}
	if len(members) > len("{}") {
		a.line = append(a.line, members[1:len(members)-1]...)
	}
	a.closeWith('}')
}

// extraMembers reads a row's ExtraColumn, and returns its object or nil.
func (a *assembler) extraMembers(extra *field) []byte {
	a.appendField(extra)
	value := a.line
	a.line = a.line[:0]
	if a.err != nil || string(value) == "null" {
		return nil
	}
	if value[0] != '{' {
		a.refuse(extra, errNotObject)
		return nil
	}
	return bytes.Clone(value)
}

// membersByField returns the JSON text of an object's members that are named as children of root are.
func membersByField(root *field, object []byte) map[*field]string {
	if object == nil {
		return nil
	}
	members := map[*field]string{}
	var key []byte
	gjson.Parse(stringView(object)).ForEach(func(name, value gjson.Result) bool {
		key = jsonwrite.AppendString(key[:0], bytesView(name.Str))
		if child := root.byKey[string(key)]; child != nil && child.Name != ExtraColumn {
			members[child] = value.Raw
		}
		return true
	})
	return members
}

// skipStandIn consumes what a Writer leaves in a column whose exact value is in ExtraColumn: null, or
// that value's JSON text as a string.
func (a *assembler) skipStandIn(column *field, exact string) {
	start := len(a.line)
	a.appendField(column)
	value := gjson.Parse(stringView(a.line[start:]))
	if value.Type != gjson.Null && value.Str != exact && value.Raw != exact {
		a.refuse(column, errors.New("it has another value in "+ExtraColumn))
	}
	a.line = a.line[:start]
}

// appendField appends a field's next value, which may be null or a list of repeats.
func (a *assembler) appendField(f *field) {
	switch {
	case f.Repeated:
		a.appendList(f, func() { a.appendValue(f) })
	case a.isPresent(f):
		a.appendValue(f)
	default:
		a.skipAbsent(f)
		a.line = append(a.line, "null"...)
	}
}

func (a *assembler) appendList(repeated *field, appendElement func()) {
	a.line = append(a.line, '[')
	a.eachRepeat(repeated, func() {
		appendElement()
		a.line = append(a.line, ',')
	})
	a.closeWith(']')
}

// appendValue appends one occurrence of a field that is present.
func (a *assembler) appendValue(f *field) {
	repeated := f.repeatedChild()
	switch {
	case f.stream != nil:
		a.appendLeaf(f)
	case f.Logical == parquet.Variant:
		a.appendVariant(f)
	case f.Logical == parquet.Map && repeated != nil && len(repeated.children) == 2:
		a.appendMap(repeated)
	case f.Logical == parquet.Map && repeated != nil && len(repeated.children) == 1: // keys alone are a set
		a.appendList(repeated, func() { a.appendField(repeated.children[0]) })
	case f.Logical == parquet.List && repeated != nil && f.listElement() != nil:
		a.appendList(repeated, func() { a.appendField(repeated.children[0]) })
	case f.Logical == parquet.List && repeated != nil:
		a.appendField(repeated)
	default:
		a.line = append(a.line, '{')
		for _, child := range f.children {
			a.appendMember(child)
		}
		a.closeWith('}')
	}
}

func (a *assembler) appendLeaf(leaf *field) {
	value := a.take(leaf)
	if value == nil {
		return
	}
	var err error
	a.line, err = appendScalar(a.line, value, leaf.Node)
	a.refuse(leaf, err)
}

// mapEntry is where an entry of a map lies in the line, with its comma.
type mapEntry struct{ start, keyEnd, end int }

func (a *assembler) appendMap(keyValue *field) {
	var entries []mapEntry
	a.line = append(a.line, '{')
	a.eachRepeat(keyValue, func() {
		entry := mapEntry{start: len(a.line)}
		a.appendMapKey(keyValue.children[0])
		entry.keyEnd = len(a.line)
		a.line = append(a.line, ':')
		a.appendField(keyValue.children[1])
		a.line = append(a.line, ',')
		entry.end = len(a.line)
		entries = append(entries, entry)
	})
	if len(entries) > 1 {
		a.dropRepeatedKeys(entries)
	}
	a.closeWith('}')
}

// appendMapKey appends a key as a string. One of another type becomes its JSON text.
func (a *assembler) appendMapKey(key *field) {
	start := len(a.line)
	a.appendField(key)
	text := a.line[start:]
	if bytes.HasPrefix(text, []byte(`"`)) {
		if key.Logical != parquet.JSON {
			return
		}
		text = []byte(gjson.ParseBytes(text).Str) // JSON can spell one string in many ways
	}
	a.line = jsonwrite.AppendString(a.line[:start], slices.Clone(text))
}

// dropRepeatedKeys keeps the last entry for each key of the map that ends the line, as Parquet specifies.
func (a *assembler) dropRepeatedKeys(entries []mapEntry) {
	last := make(map[string]int, len(entries))
	for i, entry := range entries {
		last[stringView(a.line[entry.start:entry.keyEnd])] = i
	}
	if len(last) == len(entries) {
		return
	}
	var kept []byte
	for i, entry := range entries {
		if last[stringView(a.line[entry.start:entry.keyEnd])] == i {
			kept = append(kept, a.line[entry.start:entry.end]...)
		}
	}
	a.line = append(a.line[:entries[0].start], kept...)
}
