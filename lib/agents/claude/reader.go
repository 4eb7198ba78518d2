package claude

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

type reader struct {
	from       agents.Start
	path       string
	isSubagent bool
	log        *lines.Log
	state      state
	line       line
	last       agents.Context // of the last message, whose strings the next can mostly share
	attributes string

	surveyed         string             // the last session whose surroundings were told
	subagentRequests map[string]request // read when first needed
}

// state is copied by assignment, so its slices are never changed in place.
type state struct {
	Session session        `json:"session"`
	Others  []session      `json:"others,omitempty"`  // one file can hold several sessions
	Counted []countedUsage `json:"counted,omitempty"` // the latest requests, newest last
	Costs   costs          `json:"costs,omitzero"`
	Latest  int64          `json:"latest,omitempty"`  // of the lines' times
	Copying bool           `json:"copying,omitempty"` // the response that started this subagent
}

type session struct {
	agents.Place
	ID         string `json:"id"`
	Entrypoint string `json:"entrypoint,omitempty"` // the first
	Started    int64  `json:"started,omitempty"`
	Version    string `json:"version,omitempty"`
	IsNamed    bool   `json:"named,omitempty"` // by the user, whose title a model's doesn't replace
}

const maxOtherSessions = 32

func newReader(from agents.Start, log *lines.Log) *reader {
	r := &reader{from: from, path: from.Path, log: log}
	r.isSubagent = strings.HasPrefix(filepath.Base(r.path), "agent-")
	if r.isSubagent {
		sidecar := agents.ReadSmallFile(strings.TrimSuffix(strings.TrimSuffix(r.path, ".zst"), ".jsonl") + ".meta.json")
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
	r.state.Copying = l.continuesCopy(r.state.Copying)
	r.tellFacts(micros)
	r.followCosts(micros)
	r.applyTitle()
	if !l.isMessage() {
		return
	}
	if session.Started == 0 {
		session.Started = micros
	}
	message := r.message(micros)
	if l.isResponse() && message.ResponseID != "" && !message.Replayed {
		r.addResponse(&message)
		return
	}
	message.Usage = usageOf(l.usage)
	r.log.Add(&message)
}

// enterSession makes the line's session the current one. A line that names none stays in it.
func (r *reader) enterSession(id string) {
	s := &r.state
	if id != "" && id != r.surveyed {
		r.surveyed = id
		r.tellSurroundings(id)
	}
	if id == "" || id == s.Session.ID {
		return
	}
	next := session{ID: id}
	if r.isSubagent {
		next.Entrypoint = desktopEntrypointOfParent(r.path, id)
	}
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
}

func (r *reader) applyTitle() {
	l := &r.line
	session := &r.state.Session
	if session.Cwd == "" && len(r.state.Others) > 0 {
		return // a stray line of another session, for whose directory this one's messages would wait
	}
	isUsers := l.kind.Is("custom-title")
	if isUsers || l.kind.Is("ai-title") && !session.IsNamed {
		session.IsNamed = isUsers
		r.log.AddTitle(r.sessionContext(), l.title.Text())
	}
}

// sessionContext returns the context of a row that comes from no message.
func (r *reader) sessionContext() agents.Context {
	session := &r.state.Session
	return agents.Context{
		Place: session.Place, Client: clientOf(r.path, session.Entrypoint), Provider: "anthropic", Session: session.ID,
		Started: session.Started, Version: session.Version, Entrypoint: session.Entrypoint,
	}
}

func (r *reader) messageContext() agents.Context {
	l := &r.line
	c := r.sessionContext()
	c.Entrypoint = agents.Name(l.entrypoint, c.Entrypoint)
	c.Client = catalog.Source(c.Client, c.Entrypoint) // a session can also go on in Desktop
	c.Agent = agents.Name(l.agent, r.last.Agent)
	c.UserType = agents.Name(l.userType, "external")
	c.Permission = agents.Name(l.permission, "default")
	c.Branch = agents.Name(l.branch, r.last.Branch)
	c.Sidechain = agents.FlagOf(l.sidechain)
	if !l.model.Is("<synthetic>") {
		c.Model = agents.Name(l.model, r.last.Model)
	}
	r.last = c
	return c
}

func (r *reader) message(micros int64) agents.Message {
	l := &r.line
	name := agents.Name
	uuid := name(l.uuid, "")
	message := agents.Message{
		Context: r.messageContext(), ID: uuid, Role: l.role, Time: micros, Blocks: l.blocks(), Attributes: r.attributes,
		Type: name(l.kind, l.role), Subtype: name(l.subtype, ""), Timestamp: name(l.timestamp, ""),
		UUID: uuid, ParentUUID: name(l.parent, ""), LogicalParentUUID: name(l.logicalParent, ""),
		SourceToolUUID: name(l.sourceTool, ""), RequestID: name(l.request, ""), PromptID: name(l.prompt, ""),
		ResponseID: name(l.responseID, r.log.Response), IsCompactSummary: agents.FlagOf(l.isCompactSummary),
		CompactMetadata: bytes.Clone(l.compactMetadata), Replayed: r.state.Copying,
	}
	if uuid == "" && l.content.IsArray() {
		message.HashID(nil, l.appendBlocks)
	}
	if origin := l.origin(); origin != "" {
		message.Session = origin // so the row is the parent's, whichever file is read first
		original := name(l.forkedFrom.Get("messageUuid"), uuid)
		message.Replayed = message.Replayed || original != "" && original != uuid
	}
	return message
}
