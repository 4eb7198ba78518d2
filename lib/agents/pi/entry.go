package pi

import (
	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

// Entry is a line of a session. The members of its message stand beside its own.
type Entry struct {
	kind, id, timestamp          jsonscan.Value
	version, cwd, parentSession  jsonscan.Value // of the header
	role, content, summary, name jsonscan.Value
	api, provider, model, usage  jsonscan.Value
	stopReason                   jsonscan.Value
	callID, tool, isError        jsonscan.Value // of a result
	details                      jsonscan.Value
	command, output, isExcluded  jsonscan.Value // of a command that the user ran
	sections                     jsonscan.Value // of the system's prompt
}

// Parse reads an entry into a zero Entry, which then points into the record.
func (e *Entry) Parse(record []byte) lines.Kind {
	s := lines.Object(record)
	if s == nil {
		return lines.Corrupt
	}
	for key := range s.Members() {
		switch string(key) {
		case "type":
			e.kind = s.Value()
		case "id":
			e.id = s.Value()
		case "timestamp":
			e.timestamp = s.Value()
		case "version":
			e.version = s.Value()
		case "cwd":
			e.cwd = s.Value()
		case "parentSession":
			e.parentSession = s.Value()
		case "message":
			for key := range s.Members() {
				e.readMember(key, s)
			}
		default:
			e.readMember(key, s)
		}
	}
	switch {
	case !s.Done():
		return lines.Corrupt
	case e.kind.Is("session") || e.kind.Is("message"):
		return lines.Known
	}
	return lines.Unknown
}

func (e *Entry) readMember(key []byte, s *jsonscan.Scanner) {
	if field := e.fieldFor(key); field != nil {
		*field = s.Value()
	}
}

// fieldFor returns the field for a member that may be the entry's or its message's, or nil.
func (e *Entry) fieldFor(key []byte) *jsonscan.Value {
	switch string(key) {
	case "role":
		return &e.role
	case "content":
		return &e.content
	case "summary":
		return &e.summary
	case "name":
		return &e.name
	case "api":
		return &e.api
	case "provider":
		return &e.provider
	case "model":
		return &e.model
	case "usage":
		return &e.usage
	case "stopReason":
		return &e.stopReason
	case "toolCallId":
		return &e.callID
	case "toolName":
		return &e.tool
	case "isError":
		return &e.isError
	case "details":
		return &e.details
	case "command":
		return &e.command
	case "output":
		return &e.output
	case "excludeFromContext":
		return &e.isExcluded
	case "sections":
		return &e.sections
	}
	return nil
}

var usageKeys = agents.UsageKeys{
	agents.InputTokens: "input", agents.OutputTokens: "output", agents.ReasoningTokens: "reasoning",
	agents.CacheReadTokens: "cacheRead", agents.CacheWriteTokens: "cacheWrite",
	agents.CacheWrite1hTokens: "cacheWrite1h", agents.TotalTokens: "totalTokens",
}

func (e *Entry) tokens() agents.Usage {
	usage := usageKeys.Read(e.usage)
	usage.SetValue(agents.ReasoningTokens, e.usage.Get("reasoningTokens"))
	return usage
}

// blocks returns the blocks of the content. One of an unknown type is left out, unless keepsAll.
func (e *Entry) blocks(keepsAll bool) (blocks []agents.Block) {
	if e.content.IsString() {
		return []agents.Block{agents.TextOf(agents.TextBlock, e.content.Text())}
	}
	for item := range e.content.Elements() {
		switch kind := agents.Name(item.Get("type"), agents.TextBlock); kind {
		case agents.TextBlock:
			blocks = append(blocks, agents.TextOf(kind, item.Get("text").Text()))
		case agents.ThinkingBlock:
			blocks = append(blocks, agents.TextOf(kind, item.Get("thinking").Text()))
		case "toolCall":
			callID := agents.Name(item.Get("id"), "")
			blocks = append(blocks, agents.CallOf(callID, agents.Name(item.Get("name"), ""), item.Get("arguments")))
		default:
			if keepsAll || kind == "image" {
				blocks = append(blocks, agents.Block{Type: kind})
			}
		}
	}
	return blocks
}

// resultBlocks returns a tool's result as one block, or as one for each of the content's.
func (e *Entry) resultBlocks(keepsAll bool) []agents.Block {
	result := agents.Block{
		Type: agents.ResultBlock, CallID: agents.Name(e.callID, ""), ToolName: agents.Name(e.tool, ""),
		HasText: true, IsError: e.isError.IsTrue(),
	}
	var blocks []agents.Block
	if keepsAll {
		blocks = e.blocks(true)
	}
	for i, block := range blocks {
		blocks[i] = result
		blocks[i].Text = block.Text
	}
	if blocks == nil {
		result.Text = e.content.Text() + agents.JoinTexts(e.content)
		return []agents.Block{result}
	}
	return blocks
}
