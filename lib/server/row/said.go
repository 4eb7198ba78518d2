package row

import (
	"hypkit/lib/format/dialogue"
	"hypkit/lib/format/jsonscan"
)

// Said is the values of a message that a title or a search goes by, not yet decoded.
type Said struct {
	Text, Arguments jsonscan.Value

	role, partType, isSidechain, isSummary, messageIndex, partIndex jsonscan.Value
}

// SaidIn reads a stored message.
func SaidIn(doc []byte) (said Said) {
	s := jsonscan.NewDeep(doc, maxDepth)
	for key := range s.Members() {
		if field := said.field(key); field != nil {
			*field = s.Value()
		}
	}
	return said
}

// field returns where the value of a key is kept, or nil if it isn't.
func (s *Said) field(key []byte) *jsonscan.Value {
	switch string(key) {
	case "content_text":
		return &s.Text
	case "tool_args":
		return &s.Arguments
	case "role":
		return &s.role
	case "part_type":
		return &s.partType
	case "is_sidechain":
		return &s.isSidechain
	case "is_compact_summary":
		return &s.isSummary
	case "message_index":
		return &s.messageIndex
	case "part_index":
		return &s.partIndex
	}
	return nil
}

// Outline returns enough of the part to rank it, with no text.
func (s *Said) Outline(micros int64) dialogue.Part {
	part := dialogue.Part{
		Role: s.role.TextLike("assistant"), Type: s.partType.Text(),
		Subagent: s.isSidechain.IsTrue(), IsSummary: s.isSummary.IsTrue(),
	}
	part.Position.Micros = micros
	part.Position.Message, _ = s.messageIndex.Int()
	part.Position.Part, _ = s.partIndex.Int()
	return part
}
