package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// message returns an item's role and blocks. With no blocks it gives no message.
func (l *line) message() (role string, blocks []agents.Block) {
	call := l.call()
	switch string(l.itemType) {
	case `"message"`, `"agent_message"`:
		return l.textMessage()
	case `"reasoning"`:
		text := agents.JoinTexts(l.summary)
		if text == "" {
			text = agents.JoinTexts(l.content)
		}
		if text == "" {
			return "", nil
		}
		return "assistant", []agents.Block{agents.TextOf(agents.ThinkingBlock, text)}
	case `"web_search_call"`:
		block := agents.CallOf(call, "web_search", l.action)
		block.Type = agents.ServerCallBlock
		return "assistant", []agents.Block{block}
	case `"image_generation_call"`:
		prompt := l.payload.Get("revised_prompt")
		block := agents.CallOf(call, "image_generation", nil)
		block.Type = agents.ServerCallBlock
		if prompt.IsString() {
			block.Arguments = slices.Concat([]byte(`{"prompt":`), prompt, []byte("}"))
		}
		return "assistant", []agents.Block{block}
	case `"tool_search_call"`:
		return "assistant", []agents.Block{agents.CallOf(call, "tool_search", l.callArguments())}
	case `"tool_search_output"`:
		return "tool", []agents.Block{l.result(strings.Join(toolNames(l.payload), "\n"))}
	case `"local_shell_call"`:
		return "assistant", []agents.Block{agents.CallOf(call, "local_shell", l.action)}
	case `"function_call"`, `"custom_tool_call"`:
		return "assistant", []agents.Block{agents.CallOf(call, l.name.Text(), l.callArguments())}
	}
	return "tool", []agents.Block{l.result(outputText(l.output))}
}

func (l *line) call() string { return cmp.Or(l.callID.Text(), l.id.Text()) }

func (l *line) result(text string) agents.Block {
	block := agents.TextOf(agents.ResultBlock, text)
	block.CallID = l.call()
	return block
}

// toolNames returns the names of the tools that a search found, which may be grouped.
func toolNames(group jsonscan.Value) (names []string) {
	for tool := range group.Get("tools").Elements() {
		names = append(append(names, tool.Get("name").Text()), toolNames(tool)...)
	}
	return names
}

// outputText returns a result's text. A script's output is a list of texts, and a text may itself be the JSON
// in which Codex wraps what a command or a server's tool said.
func outputText(output jsonscan.Value) string {
	if !agents.IsListOfBlocks(output) {
		return unwrapped(agents.OutputText(output))
	}
	var texts []string
	for block := range output.Elements() {
		if text := unwrapped(block.Get("text").Text()); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// unwrapped leaves a text as HypAware has it, unless its wrapping has escaped something.
func unwrapped(text string) string {
	mayBeJSON := strings.HasPrefix(text, `{"`) || strings.HasPrefix(text, `[{"`)
	if !mayBeJSON || !strings.Contains(text, `\`) {
		return text
	}
	s := jsonscan.New([]byte(text))
	value := s.Value()
	hasTiming := value.Get("metadata").IsObject() || value.Get("wall_time_seconds") != nil
	isCommands := hasTiming && value.Get("output").IsString()
	isServers := agents.IsListOfBlocks(value) || agents.IsListOfBlocks(value.Get("content")) && value.Get("role") == nil
	if s.Done() && (isCommands || isServers) {
		return agents.OutputText(value)
	}
	return text
}

// resultAsHashed returns a result as HypAware has it, wrapping and all. Its id is the hash of that.
func (l *line) resultAsHashed() agents.Block {
	if l.output.IsString() || l.output.IsNull() {
		return l.result(l.output.Text())
	}
	for _, key := range []string{"output", "content", "text"} {
		if text := l.output.Get(key).Text(); text != "" {
			return l.result(text)
		}
	}
	return l.result(string(jsonscan.AppendAsJavaScript(nil, l.output, jsonscan.AsGiven)))
}

func (l *line) textMessage() (role string, blocks []agents.Block) {
	if bytes.HasPrefix(l.metadata.Get("delivered_assistant_message"), []byte(`"codex:code-mode-delivery:v1:`)) {
		return "", nil // a copy of what a tool call has said
	}
	role = agents.Name(l.role, "assistant")
	if role == "" {
		role = "user"
	}
	if text := l.content.Text(); text != "" {
		blocks = append(blocks, agents.TextOf(agents.TextBlock, text))
	}
	for entry := range l.content.Elements() {
		if text := entry.Get("text").Text(); text != "" {
			blocks = append(blocks, agents.TextOf(agents.TextBlock, text))
		}
	}
	return role, blocks
}

// callArguments returns a call's input, parsed if it is a string of JSON.
func (l *line) callArguments() jsonscan.Value {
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
