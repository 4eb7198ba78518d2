package codex

import (
	"bytes"

	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

type lineKind int

const (
	unknownLine lineKind = iota
	headerLine
	turnLine
	eventLine
	itemLine
	usageLine
	compactionLine
	otherLine // known, and of no use
)

// line holds the fields of a line that are of use, as they stand in it. The older generations
// have bare headers and items, and the third wraps each in a payload.
type line struct {
	kind                lineKind
	wrapped             bool
	timestamp, metadata jsonscan.Value
	payload             jsonscan.Value // or all of a bare line

	itemType, id, role, content, summary, name, arguments, input, action, callID, output jsonscan.Value
	cwd, model, sandbox, turn, info, item                                                jsonscan.Value
}

func (l *line) parse(record []byte) bool {
	*l = line{payload: bytes.TrimSpace(record)}
	s := lines.Object(record)
	if s == nil {
		return false
	}
	var lineType jsonscan.Value
	for key := range s.Members() {
		switch string(key) {
		case "type":
			lineType = s.Value()
		case "timestamp":
			l.timestamp = s.Value()
		case "metadata":
			l.metadata = s.Value()
		case "record_type":
			l.kind = otherLine
		case "payload":
			start := s.Offset()
			for key := range s.Members() {
				l.parseField(key, s)
			}
			l.payload = s.Since(start)
			l.wrapped = true
		default:
			l.parseField(key, s)
		}
	}
	l.classify(lineType)
	return s.Done()
}

func (l *line) parseField(key []byte, s *jsonscan.Scanner) {
	switch string(key) {
	case "type":
		l.itemType = s.Value()
	case "id":
		l.id = s.Value()
	case "role":
		l.role = s.Value()
	case "content":
		l.content = s.Value()
	case "summary":
		l.summary = s.Value()
	case "name":
		l.name = s.Value()
	case "arguments":
		l.arguments = s.Value()
	case "input":
		l.input = s.Value()
	case "action":
		l.action = s.Value()
	case "call_id":
		l.callID = s.Value()
	case "output":
		l.output = s.Value()
	case "cwd":
		l.cwd = s.Value()
	case "model":
		l.model = s.Value()
	case "sandbox_policy":
		l.sandbox = s.Value()
	case "turn_id":
		l.turn = s.Value()
	case "info":
		l.info = s.Value()
	case "item":
		l.item = s.Value()
	}
}

func (l *line) classify(lineType jsonscan.Value) {
	if !l.wrapped {
		l.itemType = lineType
	}
	switch {
	case (!l.wrapped || lineType.Is("response_item")) && l.isKnownItem():
		l.kind = itemLine
	case !l.wrapped && lineType.IsNull() && l.id.IsString() && l.timestamp != nil:
		l.kind = headerLine
	case !l.wrapped || !l.payload.IsObject():
		return
	case lineType.Is("session_meta"):
		l.kind = headerLine
	case lineType.Is("turn_context"):
		l.kind = turnLine
	case lineType.Is("event_msg"):
		l.kind = eventLine
	case lineType.Is("compacted"):
		l.kind = compactionLine
	case lineType.Is("token_usage_record"):
		l.kind = usageLine
	}
}

func (l *line) isKnownItem() bool {
	switch string(l.itemType) {
	case `"message"`, `"agent_message"`, `"tool_search_output"`:
		return true
	}
	return l.isOutput() || l.isFromModel()
}

func (l *line) isCount() bool {
	return l.kind == usageLine || l.kind == eventLine && l.itemType.Is("token_count")
}

func (l *line) isOutput() bool {
	return l.itemType.Is("function_call_output") || l.itemType.Is("custom_tool_call_output")
}

func (l *line) isFromModel() bool {
	switch string(l.itemType) {
	case `"reasoning"`, `"function_call"`, `"custom_tool_call"`, `"web_search_call"`, `"local_shell_call"`,
		`"tool_search_call"`, `"image_generation_call"`:
		return true
	}
	return l.itemType.Is("message") && l.role.Is("assistant")
}
