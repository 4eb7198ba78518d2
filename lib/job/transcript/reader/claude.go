package reader

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/cache/imports"
	"hypkit/lib/format/jsonscan"
)

// claude reads Claude Code's and Claude Desktop's transcripts. Each line names its own session and
// directory. A response is one line for each block, with tool results in between.
type claude struct {
	path       string
	log        *Log
	state      claudeState
	line       claudeLine
	last       Context // of the last message, whose strings the next can mostly share
	attributes string
	placed     string // the cwd that git has been asked about
}

// claudeState is copied by assignment, so its slices are never changed in place.
type claudeState struct {
	Session claudeSession   `json:"session"`
	Others  []claudeSession `json:"others,omitempty"`  // one file can hold several sessions
	Counted []countedUsage  `json:"counted,omitempty"` // the latest responses, newest last
}

type claudeSession struct {
	Place
	ID         string `json:"id"`
	Entrypoint string `json:"entrypoint,omitempty"` // the first
	Started    int64  `json:"started,omitempty"`
	Version    string `json:"version,omitempty"`
}

// countedUsage is how much of a response's usage is on messages already.
type countedUsage struct {
	Response string `json:"response"`
	Usage
}

const (
	maxOtherSessions = 32
	maxCounted       = 3
)

func newClaude(path string, log *Log) *claude {
	r := &claude{path: path, log: log}
	if strings.HasPrefix(filepath.Base(path), "agent-") {
		sidecar := readSmallFile(strings.TrimSuffix(strings.TrimSuffix(path, ".zst"), ".jsonl") + ".meta.json")
		if call := jsonscan.Value(bytes.TrimSpace(sidecar)).Get("toolUseId").Text(); call != "" {
			r.attributes = attributesOf("claude", "spawned_by_tool_use_id", call)
		}
	}
	return r
}

func (r *claude) State() any { return r.state }

func (r *claude) Session() string { return r.state.Session.ID }

func (r *claude) Parse(record []byte) Kind {
	l := &r.line
	sound := l.parse(record)
	switch {
	case !sound:
		return Corrupt
	case !l.isMessage() && !l.givesNoRow():
		return Unknown
	case l.isResponse() && !l.responseID.Is(r.log.Response):
		return NewResponse
	}
	return Known
}

func (r *claude) Apply() {
	l := &r.line
	r.enterSession(name(l.session, r.state.Session.ID))
	session := &r.state.Session
	micros := timeOf(l.timestamp)
	if cwd := Directory(l.cwd.TextLike(session.Cwd)); cwd != "" {
		if cwd != session.Cwd || cwd != r.placed {
			session.Place = r.log.placeAt(cwd)
			r.placed = cwd
		}
		r.log.saw(session.ID, session.Place, micros)
	}
	if session.Entrypoint == "" {
		session.Entrypoint = name(l.entrypoint, "")
	}
	update(&session.Version, l.version)
	origin := name(l.forkedFrom.Get("sessionId"), "")
	if origin != "" {
		r.log.Link(session.ID, origin)
	}
	if l.showsOpenCode() {
		r.log.DrivenByOpenCode(session.ID)
	}
	if !l.isMessage() {
		return
	}
	if session.Started == 0 {
		session.Started = micros
	}
	// OpenCode drives Claude through the SDK, and shows itself only when it first uses a tool.
	r.log.OwnerUnsure = strings.HasPrefix(session.Entrypoint, "sdk-")
	message := r.message(micros)
	if origin != "" {
		message.Session = origin // so the row is the parent's, whichever file is read first
	}
	r.add(&message)
}

// enterSession makes the line's session the current one. A line that names none stays in it.
func (r *claude) enterSession(id string) {
	s := &r.state
	if id == "" || id == s.Session.ID {
		return
	}
	next := claudeSession{ID: id, Entrypoint: imports.DesktopEntrypointOfParent(r.path, id)}
	var others []claudeSession
	for _, other := range append(slices.Clip(s.Others), s.Session) {
		if other.ID == id {
			next = other
		} else if other.ID != "" {
			others = append(others, other)
		}
	}
	s.Session = next
	s.Others = others[max(len(others)-maxOtherSessions, 0):]
	if parent, _, isSubagent := strings.Cut(r.path, "/subagents/"); isSubagent && uuidIn(filepath.Base(parent)) != "" {
		r.log.Link(id, filepath.Base(parent))
	}
}

func (r *claude) message(micros int64) Message {
	l := &r.line
	session := &r.state.Session
	r.last = Context{
		Place:      session.Place,
		Client:     imports.ClaudeClient(r.path, session.Entrypoint),
		Provider:   "anthropic",
		Session:    session.ID,
		Agent:      name(l.agent, r.last.Agent),
		Started:    session.Started,
		Version:    session.Version,
		Entrypoint: name(l.entrypoint, r.last.Entrypoint),
		UserType:   name(l.userType, "external"),
		Permission: name(l.permission, "default"),
		Model:      name(l.model, r.last.Model),
		Sidechain:  flagOf(l.sidechain),
	}
	r.last.Branch = name(l.branch, "main")
	if r.last.Model == "<synthetic>" {
		r.last.Model = ""
	}
	uuid := name(l.uuid, "")
	message := Message{
		Context: r.last, ID: uuid, Role: l.roleName(), Time: micros, Blocks: l.blocks(), Attributes: r.attributes,
		Type: name(l.kind, "assistant"), Subtype: name(l.subtype, ""), Timestamp: name(l.timestamp, ""),
		UUID: uuid, ParentUUID: name(l.parent, ""), LogicalParentUUID: name(l.logicalParent, ""),
		SourceToolUUID: name(l.sourceTool, ""), RequestID: name(l.request, ""), PromptID: name(l.prompt, ""),
		ResponseID: name(l.responseID, r.log.Response), IsCompactSummary: flagOf(l.isCompactSummary),
		CompactMetadata: bytes.Clone(l.compactMetadata),
	}
	if uuid == "" && l.content.IsArray() {
		message.hashID(nil, l.appendBlocks)
	}
	return message
}

// add logs a message, and keeps a response's usage on its last line only.
func (r *claude) add(message *Message) {
	response := message.ResponseID
	if !r.line.isResponse() || response == "" {
		message.Usage = usageOf(r.line.usage, &claudeUsageKeys)
		r.log.add(message)
		return
	}
	r.log.Response = response
	original := r.log.latest(func(m *Message) bool { return m.UUID == message.UUID && m.UUID != "" })
	if original != nil {
		r.log.add(message) // a line that was written twice is dropped, so it must not take the usage
		return
	}
	earlier := r.log.latest(func(m *Message) bool { return m.ResponseID == response && m.Usage.Given != 0 })
	if earlier != nil && len(message.Blocks) == 0 {
		r.addUsage(&earlier.Usage, response)
	} else if len(message.Blocks) > 0 {
		if earlier != nil {
			message.Usage = earlier.Usage
			earlier.Usage = Usage{}
		}
		r.addUsage(&message.Usage, response)
	}
	r.log.add(message)
}

var claudeUsageKeys = [TokenKinds]string{
	InputTokens: "input_tokens", OutputTokens: "output_tokens",
	CacheReadTokens: "cache_read_input_tokens", CacheWriteTokens: "cache_creation_input_tokens",
}

// addUsage adds what the line's usage has grown by. Each line repeats the whole, and a response can go
// on after some of it was recorded, as it does when a tool runs for more than ten minutes.
func (r *claude) addUsage(to *Usage, response string) {
	usage := usageOf(r.line.usage, &claudeUsageKeys)
	if usage.Given == 0 {
		return
	}
	var before Usage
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
