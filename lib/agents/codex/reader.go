package codex

import (
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

type reader struct {
	from   agents.Start
	home   string // Codex's own directory
	log    *lines.Log
	state  state
	line   line
	parent *parent // read when first needed

	hasLookedBeside bool // in this run, at what Codex's other files say of the thread

	room          []byte // for hashing
	attributes    string
	attributesFor attributesKey
}

type state struct {
	agents.Context
	Header        agents.Place `json:"header,omitzero"` // where the thread began
	HasHeader     bool         `json:"has_header,omitempty"`
	Wrapped       bool         `json:"wrapped,omitempty"` // of the third generation, whose lines have a payload
	Source        string       `json:"source,omitempty"`
	ModelProvider string       `json:"model_provider,omitempty"`
	Tokens        tokens       `json:"tokens,omitzero"`
	IsFork        bool         `json:"is_fork,omitempty"`
	InTurn        bool         `json:"in_turn,omitempty"`   // one has begun, whose end will be told
	InImport      bool         `json:"in_import,omitempty"` // the turn is a copy of another client's
	Fork          fork         `json:"fork,omitzero"`
}

func newReader(from agents.Start, log *lines.Log) *reader {
	thread := threadOf(from.Path)
	context := agents.Context{Client: id, Provider: "openai", Session: thread, Conversation: thread}
	return &reader{from: from, home: homeOf(from.Path), log: log, state: state{Context: context}}
}

func (r *reader) State() any { return r.state }

func (r *reader) Restore(state json.RawMessage) error { return json.Unmarshal(state, &r.state) }

func (r *reader) Session() string { return r.state.Session }

func (r *reader) Records(document jsonscan.Value) []jsonscan.Value {
	var records []jsonscan.Value
	if header := document.Get("session"); header.IsObject() {
		records = append(records, header)
	}
	return slices.AppendSeq(records, document.Get("items").Elements())
}

func (r *reader) Parse(record []byte) lines.Kind {
	l := &r.line
	sound := l.parse(record)
	switch {
	case !sound:
		return lines.Corrupt
	case l.kind == unknownLine || r.state.Wrapped && !l.wrapped:
		l.kind = unknownLine
		return lines.Unknown
	case l.kind == itemLine && l.isFromModel() && r.answered():
		return lines.NewResponse
	}
	return lines.Known
}

// answered reports whether something that is not the model's has followed the held response.
func (r *reader) answered() bool {
	held := r.log.Messages
	return len(held) > 0 && held[len(held)-1].Role != "assistant" && !held[len(held)-1].Aside
}

func (r *reader) Apply() {
	l := &r.line
	micros := agents.TimeOf(l.timestamp)
	r.state.Wrapped = r.state.Wrapped || l.wrapped && l.kind != unknownLine
	if r.log.Response == maybeSummary && !l.isCount() {
		r.log.Response = ""
	}
	if !r.hasLookedBeside && r.state.Cwd != "" {
		r.hasLookedBeside = true
		r.tellOriginal()
		r.log.AddTitle(r.state.Context, r.indexedTitle())
	}
	switch l.kind {
	case headerLine:
		r.applyHeader(micros)
		r.tellRoots(l.payload, micros)
	case turnLine:
		r.noteTurn(l.turn, micros)
		r.applySettings(l.payload, l.cwd, l.model, l.sandbox, micros)
	case eventLine:
		r.applyEvent(micros)
	case itemLine:
		r.applyItem(micros)
	case usageLine:
		r.applyUsageRecord(micros)
	case compactionLine:
		r.applyCompaction()
	default:
		r.sawElsewhere(l.cwd.Text(), micros)
	}
}

// isReplaying reports whether the lines are copies of a parent's, or of another client's.
func (r *reader) isReplaying() bool { return r.state.Fork.Copying || r.state.InImport }

func (r *reader) applyHeader(micros int64) {
	l := &r.line
	s := &r.state
	if s.HasHeader {
		r.applyLaterHeader(micros)
		return
	}
	s.HasHeader = true
	agents.Update(&s.Conversation, l.id)
	s.Session = s.Conversation
	header := l.payload
	agents.Update(&s.Session, header.Get("session_id"))
	s.Started = agents.TimeOf(header.Get("timestamp"))
	s.Version = agents.Name(header.Get("cli_version"), "")
	s.Entrypoint = agents.Name(header.Get("originator"), "")
	s.ParentThread = agents.Name(header.Get("parent_thread_id"), "")
	s.UserType = agents.Name(header.Get("thread_source"), "")
	s.Source = agents.Name(header.Get("source"), "")
	s.ModelProvider = agents.Name(header.Get("model_provider"), "")
	agents.Update(&s.ParentThread, spawnerIn(header))
	if s.UserType == "subagent" || s.UserType == "guardian_review" || header.Get("source").Get("subagent") != nil {
		s.Sidechain = agents.True
	} else if s.UserType != "" {
		s.Sidechain = agents.False
	}
	git := header.Get("git")
	s.Header = agents.Place{
		Remote:  agents.WithoutCredentials(agents.Name(git.Get("repository_url"), "")),
		Branch:  agents.Name(git.Get("branch"), ""),
		HeadSHA: agents.Name(git.Get("commit_hash"), ""),
	}
	r.linkRelatives(header)
	s.Fork.At = micros
	s.IsFork = !header.Get("history_base").IsNull() || !header.Get("forked_from_id").IsNull()
	if header.Get("history_base").IsNull() { // else the fork points to its parent, and copies nothing
		s.Fork.Parent = agents.Name(header.Get("forked_from_id"), "")
	}
	r.moveTo(l.cwd.Text(), micros)
}

// applyLaterHeader takes a header that a fork copied from its parent, or that a resume wrote again.
func (r *reader) applyLaterHeader(micros int64) {
	l := &r.line
	r.linkRelatives(l.payload)
	thread := agents.Name(l.id, "")
	if thread == "" || thread == r.state.Conversation {
		r.moveTo(l.cwd.Text(), micros)
		return
	}
	r.sawElsewhere(l.cwd.Text(), micros)
	r.beginCopy(thread)
}

func (r *reader) applySettings(all, cwd, model, sandbox jsonscan.Value, micros int64) {
	r.tellRoots(all, micros)
	if r.state.Fork.Copying {
		r.sawElsewhere(cwd.Text(), micros)
		return
	}
	agents.Update(&r.state.Model, model)
	agents.Update(&r.state.Permission, sandbox.Get("type"))
	r.moveTo(cwd.TextLike(r.state.Cwd), micros)
}

// moveTo sets the directory of the items that follow. What the header says of git holds only where
// the thread began, and a row from elsewhere must not pass for one of that repository's.
func (r *reader) moveTo(cwd string, micros int64) {
	s := &r.state
	cwd = agents.Directory(cwd)
	if cwd == "" {
		return
	}
	if s.Header.Cwd == "" {
		s.Header.Cwd = cwd
	}
	if cwd != s.Cwd {
		s.Place = r.placeAt(cwd)
	}
	r.log.MadeIn(s.Session, s.Place, micros)
}

func (r *reader) placeAt(cwd string) agents.Place {
	header := r.state.Header
	if cwd == header.Cwd {
		return header
	}
	if header.Remote != "" && strings.HasPrefix(cwd, header.Cwd+"/") {
		header.GitOf = header.Cwd
		header.Cwd = cwd
		return header
	}
	return agents.Place{Cwd: cwd}
}

// sawElsewhere notes a directory that counts toward the session, though no row is made there.
func (r *reader) sawElsewhere(cwd string, micros int64) {
	if dir := agents.Directory(cwd); dir != "" {
		r.log.WorkedIn(r.state.Session, r.placeAt(dir), micros)
	}
}

func (r *reader) applyEvent(micros int64) {
	l := &r.line
	s := &r.state
	r.sawElsewhere(pathOf(l.cwd.Text()), micros) // where a command ran
	switch string(l.itemType) {
	case `"task_started"`, `"turn_started"`:
		s.InTurn = true
		r.noteTurn(l.turn, micros)
	case `"task_complete"`, `"turn_complete"`, `"turn_aborted"`:
		s.InTurn = false
		r.log.Response = ""
	case `"thread_settings_applied"`:
		settings := l.payload.Get("thread_settings")
		r.applySettings(settings, settings.Get("cwd"), settings.Get("model"), nil, micros)
	case `"token_count"`:
		r.applyCount(micros)
	case `"item_completed"`:
		r.tellCompleted(l.item, micros)
	case `"user_message"`:
		for path := range l.payload.Get("local_images").Elements() {
			r.log.Attached(s.Session, s.Cwd, path)
		}
	case `"thread_name_updated"`:
		if !r.isReplaying() && r.indexedTitle() == "" {
			r.log.AddTitle(s.Context, l.payload.Get("thread_name").Text())
		}
	}
}

func (r *reader) applyItem(micros int64) {
	l := &r.line
	replayed := r.noteItem(micros) || r.state.InImport
	role, blocks := l.message()
	if role == "user" {
		r.readEnvironment(blocks, replayed, micros)
	}
	if l.isFromModel() && !replayed {
		r.log.Response = uncounted
	}
	if len(blocks) == 0 {
		return
	}
	if r.state.InImport {
		for _, block := range blocks {
			r.tellCopiedTools(block.Text)
		}
	}
	message := agents.Message{
		Context: r.state.Context, ID: agents.Name(l.id, ""), Replayed: replayed,
		Role: role, Time: micros, Type: agents.Name(l.itemType, "message"), Blocks: blocks,
	}
	message.Attributes = r.attributesOf(message.ID != "")
	if l.metadata.Get("compaction_output").IsTrue() || strings.HasPrefix(blocks[0].Text, summaryOpening) {
		message.IsCompactSummary = agents.True
	}
	r.setID(&message)
	r.log.Add(&message)
}

const summaryOpening = "Another language model started to solve this problem"

// repeatedID matches the ids that recur between sessions: those of every review, and Ollama's.
var repeatedID = regexp.MustCompile(`^(review_rollout_\w+|(msg|rs|fc)_(resp_)?\d{3,6}(_\d+)?)$`)

// setID gives a message an id that no other session has, and that is HypAware's if it can be.
func (r *reader) setID(message *agents.Message) {
	const longestRepeated = 32
	switch {
	case message.ID == "" && r.line.isOutput():
		hashed := *message
		hashed.Blocks = []agents.Block{r.line.resultAsHashed()}
		r.room = message.HashID(r.room, hashed.AppendBlocks)
	case len(message.ID) <= longestRepeated && repeatedID.MatchString(message.ID):
		message.FormerID = message.ID
		message.ID = message.Conversation + ":" + message.ID
	}
}

// readEnvironment takes the directory from an <environment_context>, which is all that old files have.
func (r *reader) readEnvironment(blocks []agents.Block, replayed bool, micros int64) {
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

// attributesKey is what a row's attributes.codex depends on, beside the header.
type attributesKey struct {
	place              agents.Place
	permission, thread string
	native             bool
}

func (r *reader) attributesOf(native bool) string {
	s := &r.state
	key := attributesKey{s.Place, s.Permission, s.Conversation, native}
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
	r.attributes = agents.AttributesOf("codex",
		"git_commit", s.HeadSHA, "git_origin_url", s.Remote, "identity_source", identity,
		"model_provider", s.ModelProvider, "originator", s.Entrypoint, "sandbox", s.Permission, "session_id", s.Session,
		"source", s.Source, "thread_id", thread, "thread_source", s.UserType, "workspace", s.Cwd)
	return r.attributes
}
