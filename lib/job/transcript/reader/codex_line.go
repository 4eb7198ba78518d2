package reader

import (
	"bytes"
	"encoding/json"

	"hypkit/lib/format/jsonscan"
)

type codexKind int

const (
	codexUnknown codexKind = iota
	codexHeader
	codexTurn
	codexEvent
	codexItem
	codexOther // known, and of no use
)

// codexLine holds the fields of a line that are of use, as they stand in it. The older generations
// have bare headers and items, and the third wraps each in a payload.
type codexLine struct {
	kind                codexKind
	wrapped             bool
	timestamp, metadata jsonscan.Value
	payload             jsonscan.Value // or all of a bare line

	itemType, id, role, content, summary, name, arguments, input, action, callID, output jsonscan.Value
	cwd, model, sandbox, turn, info                                                      jsonscan.Value
}

func (l *codexLine) parse(record []byte) bool {
	*l = codexLine{payload: bytes.TrimSpace(record)}
	s := startRecord(record)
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
			l.kind = codexOther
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

func (l *codexLine) parseField(key []byte, s *jsonscan.Scanner) {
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
	}
}

func (l *codexLine) classify(lineType jsonscan.Value) {
	if !l.wrapped {
		l.itemType = lineType
	}
	switch {
	case (!l.wrapped || lineType.Is("response_item")) && l.isKnownItem():
		l.kind = codexItem
	case !l.wrapped && lineType.IsNull() && l.id.IsString() && l.timestamp != nil:
		l.kind = codexHeader
	case !l.wrapped || !l.payload.IsObject():
		return
	case lineType.Is("session_meta"):
		l.kind = codexHeader
	case lineType.Is("turn_context"):
		l.kind = codexTurn
	case lineType.Is("event_msg"):
		l.kind = codexEvent
	case lineType.Is("compacted"):
		l.kind = codexOther
	}
}

func (l *codexLine) isKnownItem() bool {
	return l.itemType.Is("message") || l.isOutput() || l.isFromModel()
}

func (l *codexLine) isOutput() bool {
	return l.itemType.Is("function_call_output") || l.itemType.Is("custom_tool_call_output")
}

func (l *codexLine) isFromModel() bool {
	switch string(l.itemType) {
	case `"reasoning"`, `"function_call"`, `"custom_tool_call"`, `"web_search_call"`, `"local_shell_call"`:
		return true
	}
	return l.itemType.Is("message") && l.role.Is("assistant")
}

// message returns an item's role and blocks. With no blocks it gives no message.
func (l *codexLine) message() (role string, blocks []Block) {
	call := l.callID.Text()
	if call == "" {
		call = l.id.Text()
	}
	switch string(l.itemType) {
	case `"message"`:
		return l.textMessage()
	case `"reasoning"`:
		text := joinTexts(l.summary)
		if text == "" {
			text = joinTexts(l.content)
		}
		if text == "" {
			return "", nil
		}
		return "assistant", []Block{textBlock(ThinkingBlock, text)}
	case `"web_search_call"`:
		block := callBlock(call, "web_search", l.action)
		block.Type = ServerCallBlock
		return "assistant", []Block{block}
	case `"local_shell_call"`:
		return "assistant", []Block{callBlock(call, "local_shell", l.action)}
	case `"function_call"`, `"custom_tool_call"`:
		return "assistant", []Block{callBlock(call, l.name.Text(), l.callArguments())}
	}
	block := textBlock(ResultBlock, outputText(l.output))
	block.CallID = call
	return "tool", []Block{block}
}

func (l *codexLine) textMessage() (role string, blocks []Block) {
	if bytes.HasPrefix(l.metadata.Get("delivered_assistant_message"), []byte(`"codex:code-mode-delivery:v1:`)) {
		return "", nil // a copy of what a tool call has said
	}
	role = name(l.role, "assistant")
	if role == "" {
		role = "user"
	}
	if text := l.content.Text(); text != "" {
		blocks = append(blocks, textBlock(TextBlock, text))
	}
	for entry := range l.content.Elements() {
		if text := entry.Get("text").Text(); text != "" {
			blocks = append(blocks, textBlock(TextBlock, text))
		}
	}
	return role, blocks
}

// callArguments returns a call's input, parsed if it is a string of JSON.
func (l *codexLine) callArguments() jsonscan.Value {
	arguments := l.arguments
	if arguments.IsNull() {
		arguments = l.input
	}
	inner := []byte(arguments.Text())
	s := jsonscan.New(inner)
	value := s.Value()
	if s.Done() && json.Valid(inner) {
		return value
	}
	return arguments
}

func outputText(output jsonscan.Value) string {
	if output.IsString() || output.IsNull() {
		return output.Text()
	}
	for _, key := range []string{"output", "content", "text"} {
		if text := output.Get(key).Text(); text != "" {
			return text
		}
	}
	return string(jsonscan.AppendAsJavaScript(nil, output, jsonscan.AsGiven))
}
