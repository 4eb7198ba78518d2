package copilot

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

type reader struct {
	log   *lines.Log
	state state

	kind, id, timestamp, agent, data jsonscan.Value
}

type state struct {
	agents.Context
	Usage agents.Usage `json:"usage,omitzero"` // of the response whose message comes next
}

func newReader(path string, log *lines.Log) *reader {
	session, _, _ := strings.Cut(filepath.Base(path), ".")
	if session == "events" {
		session = filepath.Base(filepath.Dir(path))
	}
	context := agents.Context{Client: id, Provider: "github", Session: session}
	return &reader{log: log, state: state{Context: context}}
}

func (r *reader) State() any { return r.state }

func (r *reader) Restore(state json.RawMessage) error { return json.Unmarshal(state, &r.state) }

func (r *reader) Session() string { return r.state.Session }

func (r *reader) Parse(record []byte) lines.Kind {
	*r = reader{log: r.log, state: r.state}
	s := lines.Object(record)
	if s == nil {
		return lines.Corrupt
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
		return lines.Corrupt
	}
	switch string(r.kind) {
	case `"session.start"`, `"session.resume"`, `"user.message"`, `"assistant.message"`, `"system.message"`,
		`"tool.execution_start"`, `"tool.execution_complete"`:
		return lines.Known
	}
	return lines.Unknown
}

var usageKeys = agents.UsageKeys{
	agents.InputTokens: "inputTokens", agents.OutputTokens: "outputTokens", agents.ReasoningTokens: "reasoningTokens",
	agents.CacheReadTokens: "cacheReadTokens", agents.CacheWriteTokens: "cacheWriteTokens",
}

func (r *reader) Apply() {
	s := &r.state
	micros := agents.TimeOf(r.timestamp)
	switch string(r.kind) {
	case `"session.start"`:
		agents.Update(&s.Session, r.data.Get("sessionId"))
		agents.Update(&s.Version, r.data.Get("copilotVersion"))
		agents.Update(&s.Entrypoint, r.data.Get("producer"))
		s.Started = agents.TimeOf(r.data.Get("startTime"))
		fallthrough
	case `"session.resume"`:
		agents.Update(&s.Model, r.data.Get("selectedModel"))
		r.moveTo(r.data.Get("context"), micros)
	case `"session.context_changed"`:
		r.moveTo(r.data.Get("context"), micros)
		r.moveTo(r.data, micros)
	case `"session.model_change"`:
		agents.Update(&s.Model, r.data.Get("newModel"))
	case `"session.usage_record"`:
		s.Usage = usageKeys.Read(r.data.Get("usage")).LessCached()
	case `"user.message"`:
		r.add("user", micros, textBlocks(nil, agents.TextBlock, r.data.Get("content")))
	case `"assistant.message"`:
		r.addResponse(micros)
	case `"tool.execution_complete"`:
		r.addResult(micros)
	}
}

func (r *reader) moveTo(context jsonscan.Value, micros int64) {
	cwd := agents.Directory(context.Get("cwd").Text())
	if cwd == "" {
		return
	}
	place := agents.Place{Cwd: cwd}
	agents.Update(&place.RepoRoot, context.Get("gitRoot"))
	place.Branch = agents.Name(context.Get("branch"), "")
	place.HeadSHA = agents.Name(context.Get("headCommit"), "")
	repository := agents.Name(context.Get("repository"), "")
	host := agents.Name(context.Get("repositoryHost"), "")
	if hostType := context.Get("hostType"); host == "" && (hostType.IsNull() || hostType.Is("github")) {
		host = "github.com"
	}
	if repository != "" && host != "" {
		place.Remote = "https://" + host + "/" + repository
	}
	r.state.Place = place
	r.log.MadeIn(r.state.Session, place, micros)
}

func textBlocks(blocks []agents.Block, kind string, value jsonscan.Value) []agents.Block {
	if text := value.Text(); text != "" {
		return append(blocks, agents.TextOf(kind, text))
	}
	return blocks
}

func (r *reader) addResponse(micros int64) {
	agents.Update(&r.state.Model, r.data.Get("model"))
	blocks := textBlocks(nil, agents.ThinkingBlock, r.data.Get("reasoningText"))
	blocks = textBlocks(blocks, agents.TextBlock, r.data.Get("content"))
	for call := range r.data.Get("toolRequests").Elements() {
		blocks = append(blocks, agents.CallOf(call.Get("toolCallId").Text(), call.Get("name").Text(), call.Get("arguments")))
	}
	r.add("assistant", micros, blocks)
}

func (r *reader) addResult(micros int64) {
	block := agents.Block{Type: agents.ResultBlock, CallID: r.data.Get("toolCallId").Text(), HasText: true}
	block.IsError = agents.FlagOf(r.data.Get("success")) == agents.False
	block.Text = agents.OutputText(r.data.Get("result"))
	if block.Text == "" {
		block.Text = r.data.Get("error").Get("message").Text()
	}
	r.add("tool", micros, []agents.Block{block})
}

func (r *reader) add(role string, micros int64, blocks []agents.Block) {
	if len(blocks) == 0 {
		return
	}
	s := &r.state
	message := agents.Message{Context: s.Context, ID: agents.Name(r.id, ""), Role: role, Time: micros, Type: r.kind.Text()}
	message.Blocks = blocks
	message.Agent = agents.Name(r.agent, "")
	if role == "assistant" {
		message.Usage = s.Usage
		s.Usage = agents.Usage{}
		if message.Usage.Given == 0 {
			message.Usage = usageKeys.Read(r.data)
		}
	}
	r.log.Add(&message)
}
