package claude

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

type reader struct {
	path       string
	log        *lines.Log
	state      state
	line       line
	last       agents.Context // of the last message, whose strings the next can mostly share
	attributes string
}

// state is copied by assignment, so its slices are never changed in place.
type state struct {
	Session session        `json:"session"`
	Others  []session      `json:"others,omitempty"`  // one file can hold several sessions
	Counted []countedUsage `json:"counted,omitempty"` // the latest responses, newest last
}

type session struct {
	agents.Place
	ID         string `json:"id"`
	Entrypoint string `json:"entrypoint,omitempty"` // the first
	Started    int64  `json:"started,omitempty"`
	Version    string `json:"version,omitempty"`
}

// countedUsage is how much of a response's usage is on messages already.
type countedUsage struct {
	Response string `json:"response"`
	agents.Usage
}

const (
	maxOtherSessions = 32
	maxCounted       = 3
)

func newReader(path string, log *lines.Log) *reader {
	r := &reader{path: path, log: log}
	if strings.HasPrefix(filepath.Base(path), "agent-") {
		sidecar := agents.ReadSmallFile(strings.TrimSuffix(strings.TrimSuffix(path, ".zst"), ".jsonl") + ".meta.json")
		if call := jsonscan.Value(bytes.TrimSpace(sidecar)).Get("toolUseId").Text(); call != "" {
			r.attributes = agents.AttributesOf("claude", "spawned_by_tool_use_id", call)
		}
	}
	return r
}

func (r *reader) State() any { return r.state }

func (r *reader) Restore(state json.RawMessage) error { return json.Unmarshal(state, &r.state) }

func (r *reader) Session() string { return r.state.Session.ID }

func (r *reader) Parse(record []byte) lines.Kind {
	l := &r.line
	sound := l.parse(record)
	switch {
	case !sound:
		return lines.Corrupt
	case !l.isMessage() && !l.givesNoRow():
		return lines.Unknown
	case l.isResponse() && !l.responseID.Is(r.log.Response):
		return lines.NewResponse
	}
	return lines.Known
}

func (r *reader) Apply() {
	l := &r.line
	r.enterSession(agents.Name(l.session, r.state.Session.ID))
	session := &r.state.Session
	micros := agents.TimeOf(l.timestamp)
	if cwd := agents.Directory(l.cwd.TextLike(session.Cwd)); cwd != "" {
		session.Place = agents.Place{Cwd: cwd}
		r.log.MadeIn(session.ID, session.Place, micros)
	}
	if session.Entrypoint == "" {
		session.Entrypoint = agents.Name(l.entrypoint, "")
	}
	agents.Update(&session.Version, l.version)
	origin := agents.Name(l.forkedFrom.Get("sessionId"), "")
	if origin != "" {
		r.log.Link(session.ID, origin)
	}
	if !l.isMessage() {
		return
	}
	if session.Started == 0 {
		session.Started = micros
	}
	message := r.message(micros)
	if origin != "" {
		message.Session = origin // so the row is the parent's, whichever file is read first
	}
	r.add(&message)
}

// enterSession makes the line's session the current one. A line that names none stays in it.
func (r *reader) enterSession(id string) {
	s := &r.state
	if id == "" || id == s.Session.ID {
		return
	}
	next := session{ID: id, Entrypoint: desktopEntrypointOfParent(r.path, id)}
	var others []session
	for _, other := range append(slices.Clip(s.Others), s.Session) {
		if other.ID == id {
			next = other
		} else if other.ID != "" {
			others = append(others, other)
		}
	}
	s.Session = next
	s.Others = others[max(len(others)-maxOtherSessions, 0):]
	if parent, _, isSubagent := strings.Cut(r.path, "/subagents/"); isSubagent && agents.UUIDIn(filepath.Base(parent)) != "" {
		r.log.Link(id, filepath.Base(parent))
	}
}

func (r *reader) message(micros int64) agents.Message {
	l := &r.line
	session := &r.state.Session
	r.last = agents.Context{
		Place:      session.Place,
		Client:     clientOf(r.path, session.Entrypoint),
		Provider:   "anthropic",
		Session:    session.ID,
		Agent:      agents.Name(l.agent, r.last.Agent),
		Started:    session.Started,
		Version:    session.Version,
		Entrypoint: agents.Name(l.entrypoint, r.last.Entrypoint),
		UserType:   agents.Name(l.userType, "external"),
		Permission: agents.Name(l.permission, "default"),
		Model:      agents.Name(l.model, r.last.Model),
		Sidechain:  agents.FlagOf(l.sidechain),
	}
	r.last.Branch = agents.Name(l.branch, "main")
	if r.last.Model == "<synthetic>" {
		r.last.Model = ""
	}
	uuid := agents.Name(l.uuid, "")
	message := agents.Message{
		Context: r.last, ID: uuid, Role: l.roleName(), Time: micros, Blocks: l.blocks(), Attributes: r.attributes,
		Type: agents.Name(l.kind, "assistant"), Subtype: agents.Name(l.subtype, ""), Timestamp: agents.Name(l.timestamp, ""),
		UUID: uuid, ParentUUID: agents.Name(l.parent, ""), LogicalParentUUID: agents.Name(l.logicalParent, ""),
		SourceToolUUID: agents.Name(l.sourceTool, ""), RequestID: agents.Name(l.request, ""), PromptID: agents.Name(l.prompt, ""),
		ResponseID: agents.Name(l.responseID, r.log.Response), IsCompactSummary: agents.FlagOf(l.isCompactSummary),
		CompactMetadata: bytes.Clone(l.compactMetadata),
	}
	if uuid == "" && l.content.IsArray() {
		message.HashID(nil, l.appendBlocks)
	}
	return message
}

// add logs a message, and keeps a response's usage on its last line only.
func (r *reader) add(message *agents.Message) {
	response := message.ResponseID
	if !r.line.isResponse() || response == "" {
		message.Usage = usageKeys.Read(r.line.usage)
		r.log.Add(message)
		return
	}
	r.log.Response = response
	original := r.log.Latest(func(m *agents.Message) bool { return m.UUID == message.UUID && m.UUID != "" })
	if original != nil {
		r.log.Add(message) // a line that was written twice is dropped, so it must not take the usage
		return
	}
	earlier := r.log.Latest(func(m *agents.Message) bool { return m.ResponseID == response && m.Usage.Given != 0 })
	if earlier != nil && len(message.Blocks) == 0 {
		r.addUsage(&earlier.Usage, response)
	} else if len(message.Blocks) > 0 {
		if earlier != nil {
			message.Usage = earlier.Usage
			earlier.Usage = agents.Usage{}
		}
		r.addUsage(&message.Usage, response)
	}
	r.log.Add(message)
}

var usageKeys = agents.UsageKeys{
	agents.InputTokens: "input_tokens", agents.OutputTokens: "output_tokens",
	agents.CacheReadTokens: "cache_read_input_tokens", agents.CacheWriteTokens: "cache_creation_input_tokens",
}

// addUsage adds what the line's usage has grown by. Each line repeats the whole, and a response can go
// on after some of it was recorded, as it does when a tool runs for more than ten minutes.
func (r *reader) addUsage(to *agents.Usage, response string) {
	usage := usageKeys.Read(r.line.usage)
	if usage.Given == 0 {
		return
	}
	var before agents.Usage
	counted := make([]countedUsage, 0, maxCounted+1)
	for _, other := range r.state.Counted {
		if other.Response == response {
			before = other.Usage
		} else {
			counted = append(counted, other)
		}
	}
	counted = append(counted, countedUsage{response, usage})
	r.state.Counted = counted[max(len(counted)-maxCounted, 0):]
	if usage == before {
		return
	}
	to.Given = usage.Given
	for kind := range to.Counts {
		to.Counts[kind] = max(to.Counts[kind]+usage.Counts[kind]-before.Counts[kind], 0)
	}
}
