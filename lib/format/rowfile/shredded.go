package rowfile

import (
	"errors"

	"github.com/tidwall/gjson"

	"hypkit/lib/format/parquet"
	"hypkit/lib/format/variant"
)

// A VARIANT is stored in parts. Each part has its value encoded, in the child "value", or shredded
// into ordinary columns, in the child "typed_value". Only an object may be split between the two.

var errShredding = errors.New("a VARIANT is not shredded as the format requires")

func (a *assembler) appendVariant(f *field) {
	if !f.metadata.isBinary() {
		a.refuse(f, errShredding)
		return
	}
	metadata := a.take(f.metadata)
	start := len(a.line)
	a.appendPresentPart(f, metadata)
	a.nullIfNothingSince(start)
}

func (a *assembler) nullIfNothingSince(start int) {
	if len(a.line) == start {
		a.line = append(a.line, "null"...)
	}
}

// appendPart appends nothing for a part with no value, such as a member that its object lacks.
func (a *assembler) appendPart(part *field, metadata []byte) {
	if a.isPresent(part) {
		a.appendPresentPart(part, metadata)
	} else {
		a.skipAbsent(part)
	}
}

func (a *assembler) appendPresentPart(part *field, metadata []byte) {
	if part.encoded == nil && part.typed == nil || part.encoded != nil && !part.encoded.isBinary() {
		a.refuse(part, errShredding)
		return
	}
	encoded := a.takeEncoded(part)
	typed := part.typed
	switch {
	case typed == nil:
		a.line = a.appendDecoded(a.line, part, metadata, encoded)
	case !a.isPresent(typed):
		a.skipAbsent(typed)
		a.line = a.appendDecoded(a.line, part, metadata, encoded)
	case typed.stream == nil && typed.Logical != parquet.List:
		a.appendShreddedObject(part, metadata, encoded)
	case encoded != nil:
		a.refuse(part, errShredding)
	case typed.stream != nil:
		a.appendLeaf(typed)
	default:
		a.appendShreddedList(typed, metadata)
	}
}

// takeEncoded consumes a part's encoded value, and returns it or nil.
func (a *assembler) takeEncoded(part *field) []byte {
	if part.encoded == nil {
		return nil
	}
	if !a.isPresent(part.encoded) {
		a.skipAbsent(part.encoded)
		return nil
	}
	return a.take(part.encoded)
}

func (a *assembler) appendDecoded(dst []byte, part *field, metadata, encoded []byte) []byte {
	if encoded == nil {
		return dst
	}
	dst, err := variant.AppendJSON(dst, metadata, encoded)
	a.refuse(part, err)
	return dst
}

func (a *assembler) appendShreddedList(list *field, metadata []byte) {
	repeated := list.repeatedChild()
	if repeated == nil || len(repeated.children) != 1 {
		a.refuse(list, errShredding)
		return
	}
	a.appendList(repeated, func() {
		start := len(a.line)
		a.appendPart(repeated.children[0], metadata)
		a.nullIfNothingSince(start)
	})
}

// appendShreddedObject appends the members that have columns, and then the encoded ones.
func (a *assembler) appendShreddedObject(part *field, metadata, encoded []byte) {
	a.line = append(a.line, '{')
	for _, member := range part.typed.children {
		start := len(a.line)
		a.appendKey(member)
		valueStart := len(a.line)
		a.appendPart(member, metadata)
		if len(a.line) == valueStart {
			a.line = a.line[:start]
		} else {
			a.line = append(a.line, ',')
		}
	}
	if encoded != nil {
		a.appendOtherMembers(part, a.appendDecoded(nil, part, metadata, encoded))
	}
	a.closeWith('}')
}

// appendOtherMembers appends the members of an object that have no column. For one that has, the column counts.
func (a *assembler) appendOtherMembers(part *field, object []byte) {
	members := gjson.Parse(stringView(object))
	if !members.IsObject() {
		a.refuse(part, errShredding)
		return
	}
	members.ForEach(func(key, value gjson.Result) bool {
		if part.typed.byKey[key.Raw] == nil {
			a.line = appendMember(a.line, key.Raw, value.Raw)
			a.line = append(a.line, ',')
		}
		return true
	})
}

// appendMember appends a member of an object. Both key and value are JSON text.
func appendMember(dst []byte, key, value string) []byte {
	dst = append(dst, key...)
	dst = append(dst, ':')
	return append(dst, value...)
}
