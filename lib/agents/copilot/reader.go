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
	log     *lines.Log
	state   state
	awaited map[string]bool // the agents whose last request has had no response yet

	kind, id, timestamp, agent, data jsonscan.Value
}

type state struct {
	agents.Context
	Totals     agents.Tally `json:"totals,omitempty"`      // at the last shutdown
	Counted    agents.Tally `json:"counted,omitempty"`     // on rows since then
	HasRecords bool         `json:"has_records,omitempty"` // of usage, since then
}

func newReader(path string, log *lines.Log) *reader {
	session, _, _ := strings.Cut(filepath.Base(path), ".")
	if session == "events" {
		session = filepath.Base(filepath.Dir(path))
	}
	context := agents.Context{Client: id, Provider: "github", Session: session}
	return &reader{log: log, state: state{Context: context}, awaited: map[string]bool{}}
}

func (r *reader) State() any { return r.state }

func (r *reader) Restore(state json.RawMessage) error { return json.Unmarshal(state, &r.state) }

func (r *reader) Session() string { return r.state.Session }

func (r *reader) Parse(record []byte) lines.Kind {
	*r = reader{log: r.log, state: r.state, awaited: r.awaited}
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

func (r *reader) Apply() {
	s := &r.state
	micros := agents.TimeOf(r.timestamp)
	switch string(r.kind) {
	case `"session.start"`:
		agents.Update(&s.Session, r.data.Get("sessionId"))
		agents.Update(&s.Version, r.data.Get("copilotVersion"))
		agents.Update(&s.Entrypoint, r.data.Get("producer"))
		s.Started = agents.TimeOf(r.data.Get("startTime"))
		r.log.HandedContext(s.Session, agents.Name(r.data.Get("detachedFromSpawningParentSessionId"), ""))
		fallthrough
	case `"session.resume"`:
		agents.Update(&s.Model, r.data.Get("selectedModel"))
		r.moveTo(r.data.Get("context"), micros)
	case `"session.context_changed"`:
		r.moveTo(r.data.Get("context"), micros)
		r.moveTo(r.data, micros)
	case `"session.model_change"`:
		if r.agent.IsNull() {
			agents.Update(&s.Model, r.data.Get("newModel"))
		}
	case `"session.title_changed"`:
		r.log.AddTitle(s.Context, r.data.Get("title").Text())
	case `"session.usage_record"`:
		r.applyUsageRecord(micros)
	case `"session.compaction_complete"`:
		r.addCompaction(micros)
	case `"session.shutdown"`:
		r.applyTotals(micros)
	case `"system.message"`:
		for _, dir := range agents.ListedAfter(r.data.Get("content").Text(), "Additional directories available") {
			r.log.WorkedIn(s.Session, agents.Place{Cwd: dir}, micros)
		}
	case `"user.message"`:
		r.addPrompt(micros)
	case `"assistant.message"`:
		r.addResponse(micros)
	case `"assistant.turn_end"`:
		r.stopWaiting()
	case `"tool.user_requested"`:
		r.log.Called(s.Session, s.Cwd, r.data.Get("toolName").Text(), r.data.Get("arguments"))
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

func (r *reader) addPrompt(micros int64) {
	for attachment := range r.data.Get("attachments").Elements() {
		r.log.Attached(r.state.Session, r.state.Cwd, attachment.Get("path"))
		r.log.Attached(r.state.Session, r.state.Cwd, attachment.Get("filePath")) // of a selection
	}
	message := r.message("user", micros, textBlocks(nil, agents.TextBlock, r.data.Get("content")))
	r.add(&message)
}

func (r *reader) addResponse(micros int64) {
	if r.agent.IsNull() {
		agents.Update(&r.state.Model, r.data.Get("model"))
	}
	blocks := textBlocks(nil, agents.ThinkingBlock, r.data.Get("reasoningText"))
	blocks = textBlocks(blocks, agents.TextBlock, r.data.Get("content"))
	for call := range r.data.Get("toolRequests").Elements() {
		blocks = append(blocks, agents.CallOf(call.Get("toolCallId").Text(), call.Get("name").Text(), call.Get("arguments")))
	}
	message := r.message("assistant", micros, blocks)
	agents.Update(&message.Model, r.data.Get("model"))
	message.Usage = r.usageOfResponse(message.Context)
	r.add(&message)
}

func (r *reader) addResult(micros int64) {
	block := agents.Block{Type: agents.ResultBlock, CallID: r.data.Get("toolCallId").Text(), HasText: true}
	block.IsError = agents.FlagOf(r.data.Get("success")) == agents.False
	block.Text = agents.OutputText(r.data.Get("result"))
	if block.Text == "" {
		block.Text = r.data.Get("error").Get("message").Text()
	}
	message := r.message("tool", micros, []agents.Block{block})
	r.add(&message)
}

// context returns the session's context, as the event's agent has it.
func (r *reader) context() agents.Context {
	context := r.state.Context
	context.Agent = agents.Name(r.agent, "")
	if context.Agent != "" {
		context.Sidechain = agents.True
	}
	return context
}

func (r *reader) message(role string, micros int64, blocks []agents.Block) agents.Message {
	return agents.Message{
		Context: r.context(), ID: agents.Name(r.id, ""), Role: role, Time: micros, Type: r.kind.Text(), Blocks: blocks,
	}
}

func (r *reader) add(message *agents.Message) {
	if len(message.Blocks) > 0 {
		r.log.Add(message)
	} else {
		r.log.AddUsage(message.Context, message.ID, message.Time, message.Usage)
	}
}
