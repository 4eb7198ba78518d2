package opencode

import (
	"net/url"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// part is a block of a message, in either generation.
type part struct {
	kind, text, tool, callID, state jsonscan.Value
	file                            jsonscan.Value // its address
}

// parsePart reads the next value.
func parsePart(s *jsonscan.Scanner) (p part) {
	for key := range s.Members() {
		switch string(key) {
		case "type":
			p.kind = s.Value()
		case "text", "prompt":
			p.text = s.Value()
		case "tool", "name":
			p.tool = s.Value()
		case "callID":
			p.callID = s.Value()
		case "id":
			if id := s.Value(); p.callID == nil {
				p.callID = id
			}
		case "state":
			p.state = s.Value()
		case "url":
			p.file = s.Value()
		}
	}
	return p
}

// addPart adds a part to its message, if it gives a row. isOver says that the message will change no more.
func (r *reader) addPart(message *agents.Message, partID string, p part, isOver bool) {
	var block agents.Block
	switch string(p.kind) {
	case `"text"`, `"subtask"`:
		block = agents.TextOf(agents.TextBlock, p.text.Text())
	case `"reasoning"`:
		block = agents.TextOf(agents.ThinkingBlock, p.text.Text())
	case `"file"`:
		r.attach(message.Cwd, p.file)
		block.Type = "file"
	case `"tool"`:
		block = r.toolBlock(p)
	}
	isText := block.Type == agents.TextBlock || block.Type == agents.ThinkingBlock
	isBlank := block.Type == "" || isText && !block.HasText
	if block.Type == agents.CallBlock && !isOver { // its one row must wait for the result
		r.Log.Called(r.ID, message.Cwd, block.ToolName, block.Arguments)
	} else if !isBlank {
		block.PartID = partID
		message.Blocks = append(message.Blocks, block)
	}
}

// toolBlock returns a call and its result as one block, or the call alone if it has not ended.
func (r *reader) toolBlock(p part) agents.Block {
	block := agents.Block{Type: agents.CallBlock, CallID: agents.Name(p.callID, ""), ToolName: agents.Name(p.tool, "")}
	var status, output, failure, metadata jsonscan.Value
	for key, value := range p.state.Members() {
		switch string(key) {
		case "status":
			status = value
		case "input":
			block.Arguments = value
		case "output", "content":
			output = value
		case "error":
			failure = value
		case "metadata":
			metadata = value
		}
	}
	if block.ToolName == "task" || block.ToolName == "subagent" {
		r.Log.Link(r.ID, agents.Name(metadata.Get("sessionId"), ""))
		r.Log.Link(r.ID, agents.Name(metadata.Get("sessionID"), ""))
	}
	if !status.Is("completed") && !status.Is("error") {
		return block
	}
	exit, _ := metadata.Get("exit").Int()
	block.Type = agents.ResultBlock
	block.HasText = true
	block.IsError = status.Is("error") || exit != 0
	block.Text = output.Text() + agents.JoinTexts(output)
	if reason := failure.Text() + failure.Get("message").Text(); block.Text == "" {
		block.Text = reason
	} else if reason != "" {
		block.Text += "\n" + reason
	}
	return block
}

// attach tells of an attachment, if its address is a file's.
func (r *reader) attach(cwd string, address jsonscan.Value) {
	parsed, err := url.Parse(agents.Name(address, ""))
	if err == nil && parsed.Scheme == "file" {
		r.Log.Attached(r.ID, cwd, jsonscan.AppendJavaScriptString(nil, parsed.Path))
	}
}
