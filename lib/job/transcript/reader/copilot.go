package reader

import (
	"path/filepath"
	"strings"

	"hypkit/lib/cache/imports"
	"hypkit/lib/format/jsonscan"
)

// copilot reads GitHub Copilot CLI's events. Each message is whole when it is written, so none waits.
type copilot struct {
	log   *Log
	state copilotState

	kind, id, timestamp, agent, data jsonscan.Value
}

type copilotState struct {
	Context
	Usage Usage `json:"usage,omitzero"` // of the response whose message comes next
}

func newCopilot(path string, log *Log) *copilot {
	session, _, _ := strings.Cut(filepath.Base(path), ".")
	if session == "events" {
		session = filepath.Base(filepath.Dir(path))
	}
	context := Context{Client: imports.Copilot, Provider: "github", Session: session}
	return &copilot{log: log, state: copilotState{Context: context}}
}

func (r *copilot) State() any { return r.state }

func (r *copilot) Session() string { return r.state.Session }

func (r *copilot) Parse(record []byte) Kind {
	*r = copilot{log: r.log, state: r.state}
	s := startRecord(record)
	if s == nil {
		return Corrupt
	}
	for key := range s.Members() {
		switch string(key) {
		case "type":
			r.kind = s.Value()
		case "id":
			r.id = s.Value()
		case "timestamp":
			r.timestamp = s.Value()
		case "agentId":
			r.agent = s.Value()
		case "data":
			r.data = s.Value()
		}
	}
	if !s.Done() {
		return Corrupt
	}
	switch string(r.kind) {
	case `"session.start"`, `"session.resume"`, `"user.message"`, `"assistant.message"`, `"system.message"`,
		`"tool.execution_start"`, `"tool.execution_complete"`:
		return Known
	}
	return Unknown
}

var copilotUsageKeys = [TokenKinds]string{
	InputTokens: "inputTokens", OutputTokens: "outputTokens", ReasoningTokens: "reasoningTokens",
	CacheReadTokens: "cacheReadTokens", CacheWriteTokens: "cacheWriteTokens",
}

func (r *copilot) Apply() {
	s := &r.state
	micros := timeOf(r.timestamp)
	switch string(r.kind) {
	case `"session.start"`:
		update(&s.Session, r.data.Get("sessionId"))
		update(&s.Version, r.data.Get("copilotVersion"))
		update(&s.Entrypoint, r.data.Get("producer"))
		s.Started = timeOf(r.data.Get("startTime"))
		fallthrough
	case `"session.resume"`:
		update(&s.Model, r.data.Get("selectedModel"))
		r.moveTo(r.data.Get("context"), micros)
	case `"session.context_changed"`:
		r.moveTo(r.data.Get("context"), micros)
		r.moveTo(r.data, micros)
	case `"session.model_change"`:
		update(&s.Model, r.data.Get("newModel"))
	case `"session.usage_record"`:
		s.Usage = usageOf(r.data.Get("usage"), &copilotUsageKeys).lessCached()
	case `"user.message"`:
		r.add("user", micros, textBlocks(nil, TextBlock, r.data.Get("content")))
	case `"assistant.message"`:
		r.addResponse(micros)
	case `"tool.execution_complete"`:
		r.addResult(micros)
	}
}

func (r *copilot) moveTo(context jsonscan.Value, micros int64) {
	cwd := Directory(context.Get("cwd").Text())
	if cwd == "" {
		return
	}
	place := r.log.placeAt(cwd)
	update(&place.RepoRoot, context.Get("gitRoot"))
	place.Branch = name(context.Get("branch"), "")
	place.HeadSHA = name(context.Get("headCommit"), "")
	repository := name(context.Get("repository"), "")
	host := name(context.Get("repositoryHost"), "")
	if hostType := context.Get("hostType"); host == "" && (hostType.IsNull() || hostType.Is("github")) {
		host = "github.com"
	}
	if place.Remote == "" && repository != "" && host != "" {
		place.Remote = "https://" + host + "/" + repository
	}
	r.state.Place = place
	r.log.saw(r.state.Session, place, micros)
}

func textBlocks(blocks []Block, kind string, value jsonscan.Value) []Block {
	if text := value.Text(); text != "" {
		return append(blocks, textBlock(kind, text))
	}
	return blocks
}

func (r *copilot) addResponse(micros int64) {
	update(&r.state.Model, r.data.Get("model"))
	blocks := textBlocks(nil, ThinkingBlock, r.data.Get("reasoningText"))
	blocks = textBlocks(blocks, TextBlock, r.data.Get("content"))
	for call := range r.data.Get("toolRequests").Elements() {
		blocks = append(blocks, callBlock(call.Get("toolCallId").Text(), call.Get("name").Text(), call.Get("arguments")))
	}
	r.add("assistant", micros, blocks)
}

func (r *copilot) addResult(micros int64) {
	block := Block{Type: ResultBlock, CallID: r.data.Get("toolCallId").Text(), HasText: true}
	block.IsError = flagOf(r.data.Get("success")) == False
	block.Text = outputText(r.data.Get("result"))
	if block.Text == "" {
		block.Text = r.data.Get("error").Get("message").Text()
	}
	r.add("tool", micros, []Block{block})
}

func (r *copilot) add(role string, micros int64, blocks []Block) {
	if len(blocks) == 0 {
		return
	}
	s := &r.state
	message := Message{Context: s.Context, ID: name(r.id, ""), Role: role, Time: micros, Type: r.kind.Text()}
	message.Blocks = blocks
	message.Agent = name(r.agent, "")
	if role == "assistant" {
		message.Usage = s.Usage
		s.Usage = Usage{}
		if message.Usage.Given == 0 {
			message.Usage = usageOf(r.data, &copilotUsageKeys)
		}
	}
	r.log.add(&message)
}
