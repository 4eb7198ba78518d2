package reader

import (
	"html"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/cache/imports"
	"hypkit/lib/format/jsonscan"
)

// codex reads Codex's rollouts, of all three generations. A header and each turn's context say where
// the items after them were made, and a count of tokens follows each response.
type codex struct {
	log    *Log
	state  codexState
	line   codexLine
	parent *codexParent // read when first needed

	attributes    string
	attributesFor codexAttributes
}

type codexState struct {
	Context
	Header        Place     `json:"header,omitzero"` // where the thread began
	HasHeader     bool      `json:"has_header,omitempty"`
	Wrapped       bool      `json:"wrapped,omitempty"` // of the third generation, whose lines have a payload
	Source        string    `json:"source,omitempty"`
	ModelProvider string    `json:"model_provider,omitempty"`
	Total         Usage     `json:"total,omitzero"` // the running total in the last count that was used
	Fork          codexFork `json:"fork,omitzero"`
}

// CodexThread returns the thread that a rollout's file is named after.
func CodexThread(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	if thread := uuidIn(name); thread != "" {
		return thread
	}
	const stamped = len("rollout-2026-11-02T09-00-00-")
	if len(name) > stamped && name[stamped-1] == '-' {
		return name[stamped:]
	}
	return strings.TrimPrefix(name, "rollout-")
}

func newCodex(path string, log *Log) *codex {
	thread := CodexThread(path)
	context := Context{Client: imports.Codex, Provider: "openai", Session: thread, Conversation: thread}
	return &codex{log: log, state: codexState{Context: context}}
}

func (r *codex) State() any { return r.state }

func (r *codex) Session() string { return r.state.Session }

func (r *codex) Records(document jsonscan.Value) []jsonscan.Value {
	var records []jsonscan.Value
	if header := document.Get("session"); header.IsObject() {
		records = append(records, header)
	}
	return slices.AppendSeq(records, document.Get("items").Elements())
}

func (r *codex) Parse(record []byte) Kind {
	l := &r.line
	sound := l.parse(record)
	switch {
	case !sound:
		return Corrupt
	case l.kind == codexUnknown || r.state.Wrapped && !l.wrapped:
		l.kind = codexUnknown
		return Unknown
	case l.kind == codexItem && l.isFromModel() && r.answered():
		return NewResponse
	}
	return Known
}

// answered reports whether something that is not the model's has followed the held response.
func (r *codex) answered() bool {
	held := r.log.Held
	return len(held) > 0 && held[len(held)-1].Role != "assistant"
}

func (r *codex) Apply() {
	l := &r.line
	micros := timeOf(l.timestamp)
	r.state.Wrapped = r.state.Wrapped || l.wrapped && l.kind != codexUnknown
	switch l.kind {
	case codexHeader:
		r.applyHeader(micros)
	case codexTurn:
		r.noteTurn(l.turn, micros)
		r.applySettings(l.cwd, l.model, l.sandbox, micros)
	case codexEvent:
		r.applyEvent(micros)
	case codexItem:
		r.applyItem(micros)
	default:
		r.sawElsewhere(l.cwd.Text(), micros)
	}
}

func (r *codex) applyHeader(micros int64) {
	l := &r.line
	s := &r.state
	if s.HasHeader {
		r.applyLaterHeader(micros)
		return
	}
	s.HasHeader = true
	update(&s.Conversation, l.id)
	s.Session = s.Conversation
	header := l.payload
	update(&s.Session, header.Get("session_id"))
	s.Started = timeOf(header.Get("timestamp"))
	s.Version = name(header.Get("cli_version"), "")
	s.Entrypoint = name(header.Get("originator"), "")
	s.ParentThread = name(header.Get("parent_thread_id"), "")
	s.UserType = name(header.Get("thread_source"), "")
	s.Source = name(header.Get("source"), "")
	s.ModelProvider = name(header.Get("model_provider"), "")
	if s.UserType == "subagent" {
		s.Sidechain = True
	} else if s.UserType != "" {
		s.Sidechain = False
	}
	git := header.Get("git")
	s.Header = Place{
		Remote:  WithoutCredentials(name(git.Get("repository_url"), "")),
		Branch:  name(git.Get("branch"), ""),
		HeadSHA: name(git.Get("commit_hash"), ""),
	}
	r.linkRelatives(header)
	s.Fork.At = micros
	if header.Get("history_base").IsNull() { // else the fork points to its parent, and copies nothing
		s.Fork.Parent = name(header.Get("forked_from_id"), "")
	}
	r.moveTo(l.cwd.Text(), micros)
}

// applyLaterHeader takes a header that a fork copied from its parent, or that a resume wrote again.
func (r *codex) applyLaterHeader(micros int64) {
	l := &r.line
	r.linkRelatives(l.payload)
	thread := name(l.id, "")
	if thread == "" || thread == r.state.Conversation {
		r.moveTo(l.cwd.Text(), micros)
		return
	}
	r.sawElsewhere(l.cwd.Text(), micros)
	r.beginCopy(thread)
}

func (r *codex) linkRelatives(header jsonscan.Value) {
	spawn := header.Get("source").Get("subagent").Get("thread_spawn")
	for _, relative := range []jsonscan.Value{
		header.Get("id"), header.Get("session_id"), header.Get("parent_thread_id"), header.Get("forked_from_id"),
		header.Get("history_base").Get("thread_id"), spawn.Get("parent_thread_id"),
	} {
		if id := name(relative, ""); id != "" && id != r.state.Session {
			r.log.Link(r.state.Session, id)
		}
	}
}

func (r *codex) applySettings(cwd, model, sandbox jsonscan.Value, micros int64) {
	if r.state.Fork.Copying {
		r.sawElsewhere(cwd.Text(), micros)
		return
	}
	update(&r.state.Model, model)
	update(&r.state.Permission, sandbox.Get("type"))
	r.moveTo(cwd.TextLike(r.state.Cwd), micros)
}

// moveTo sets the directory of the items that follow. What the header says of git holds only where
// the thread began, and a row from elsewhere must not pass for one of that repository's.
func (r *codex) moveTo(cwd string, micros int64) {
	s := &r.state
	cwd = Directory(cwd)
	if cwd == "" {
		return
	}
	if s.Header.Cwd == "" {
		s.Header.Cwd = cwd
	}
	if cwd != s.Cwd {
		s.Place = r.placeAt(cwd)
	}
	r.log.saw(s.Session, s.Place, micros)
}

func (r *codex) placeAt(cwd string) Place {
	header := r.state.Header
	if cwd == header.Cwd {
		return header
	}
	place := r.log.placeAt(cwd)
	isBelow := func(path string) bool { return strings.HasPrefix(path, header.Cwd+"/") }
	if header.Remote != "" && isBelow(cwd) && !isBelow(place.RepoRoot) {
		header.Cwd = cwd
		return header
	}
	return place
}

// sawElsewhere notes a directory that counts toward the session, though no row is made there.
func (r *codex) sawElsewhere(cwd string, micros int64) {
	if dir := Directory(cwd); dir != "" {
		r.log.Saw(r.state.Session, r.placeAt(dir), micros)
	}
}

func (r *codex) applyEvent(micros int64) {
	l := &r.line
	switch string(l.itemType) {
	case `"task_started"`, `"turn_started"`:
		r.noteTurn(l.turn, micros)
	case `"task_complete"`, `"turn_complete"`, `"turn_aborted"`:
		r.log.Response = ""
	case `"thread_settings_applied"`:
		settings := l.payload.Get("thread_settings")
		r.applySettings(settings.Get("cwd"), settings.Get("model"), nil, micros)
	case `"token_count"`:
		r.applyCount()
	}
}

var codexUsageKeys = [TokenKinds]string{
	InputTokens: "input_tokens", CacheReadTokens: "cached_input_tokens", OutputTokens: "output_tokens",
	ReasoningTokens: "reasoning_output_tokens", TotalTokens: "total_tokens",
}

// applyCount puts a count on the response's last text or call, unless it only repeats the one before.
func (r *codex) applyCount() {
	usage := usageOf(r.line.info.Get("last_token_usage"), &codexUsageKeys)
	total := usageOf(r.line.info.Get("total_token_usage"), &codexUsageKeys)
	if usage.Given == 0 || total.Given != 0 && total == r.state.Total {
		return
	}
	if r.log.Response == "" && !r.state.Fork.Copying {
		return // some versions count a response before they write it, and then again after
	}
	r.state.Total = total
	r.log.Response = ""
	last := r.log.latest(func(m *Message) bool { return m.Role == "assistant" && m.Type != "reasoning" })
	if last != nil && last.Usage.Given == 0 {
		last.Usage = usage.lessCached()
	}
}

func (r *codex) applyItem(micros int64) {
	l := &r.line
	replayed := r.noteItem(micros)
	role, blocks := l.message()
	if role == "user" && len(blocks) > 0 {
		r.readEnvironment(blocks, replayed, micros)
	}
	if l.isFromModel() && len(blocks) > 0 {
		r.readWorkdir(blocks[0].Arguments, micros)
	}
	if len(blocks) == 0 || replayed && !l.id.IsString() {
		return
	}
	message := Message{
		Context: r.state.Context, ID: name(l.id, ""), Replayed: replayed,
		Role: role, Time: micros, Type: name(l.itemType, "message"), Blocks: blocks,
	}
	message.Attributes = r.attributesOf(message.ID != "")
	if role == "assistant" && !replayed {
		r.log.Response = "unfinished"
	}
	r.log.add(&message)
}

// readWorkdir notes where a call runs its command. Codex has no cd: it names the directory in each call.
func (r *codex) readWorkdir(arguments jsonscan.Value, micros int64) {
	for _, key := range []string{"workdir", "working_directory"} {
		dir := arguments.Get(key).Text()
		if dir != "" && Directory(dir) == "" {
			dir = filepath.Join(r.state.Cwd, dir)
		}
		if dir != r.state.Cwd {
			r.sawElsewhere(dir, micros)
		}
	}
}

// readEnvironment takes the directory from an <environment_context>, which is all that old files have.
func (r *codex) readEnvironment(blocks []Block, replayed bool, micros int64) {
	for _, block := range blocks {
		text, found := strings.CutPrefix(strings.TrimSpace(block.Text), "<environment_context>")
		if !found {
			continue
		}
		cwd := between(text, "<cwd>", "</cwd>")
		if cwd == "" {
			cwd = between(text, "Current working directory:", "\n")
		}
		if replayed {
			r.sawElsewhere(cwd, micros)
		} else {
			r.moveTo(cwd, micros)
		}
		// Some versions escape the path as XML and some don't, so both readings count.
		if plain := html.UnescapeString(cwd); plain != cwd {
			r.sawElsewhere(plain, micros)
		}
	}
}

func between(text, opener, closer string) string {
	_, rest, _ := strings.Cut(text, opener)
	inside, _, _ := strings.Cut(rest, closer)
	return strings.Clone(strings.TrimSpace(inside))
}

// codexAttributes is what a row's attributes.codex depends on, beside the header.
type codexAttributes struct {
	place              Place
	permission, thread string
	native             bool
}

func (r *codex) attributesOf(native bool) string {
	s := &r.state
	key := codexAttributes{s.Place, s.Permission, s.Conversation, native}
	if r.attributes != "" && key == r.attributesFor {
		return r.attributes
	}
	identity := "gateway_fallback"
	if native {
		identity = "native"
	}
	thread := s.Conversation
	if thread == s.Session {
		thread = ""
	}
	r.attributesFor = key
	r.attributes = attributesOf("codex",
		"git_commit", s.HeadSHA, "git_origin_url", s.Remote, "identity_source", identity,
		"model_provider", s.ModelProvider, "originator", s.Entrypoint, "sandbox", s.Permission, "session_id", s.Session,
		"source", s.Source, "thread_id", thread, "thread_source", s.UserType, "workspace", s.Cwd)
	return r.attributes
}
