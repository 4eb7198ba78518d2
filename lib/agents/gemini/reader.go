package gemini

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

type reader struct {
	path   string
	log    *lines.Log
	state  state
	record jsonscan.Value
	placed bool
	// While the log's Response is compressing, its messages from copiesFrom on may be copies.
	copiesFrom   int
	beforeCopies string // the state's Response
}

type state struct {
	agents.Context
	Response string `json:"response,omitempty"` // the id of the model's last message
	Counted  bool   `json:"counted,omitempty"`  // a copy of that message had its tokens
}

func newReader(path string, log *lines.Log) *reader {
	return &reader{path: path, log: log, state: state{Context: agents.Context{Client: id, Provider: "google"}}}
}

func (r *reader) State() any { return r.state }

func (r *reader) Restore(state json.RawMessage) error { return json.Unmarshal(state, &r.state) }

func (r *reader) Session() string { return r.state.Session }

func (r *reader) Records(document jsonscan.Value) []jsonscan.Value {
	return slices.AppendSeq([]jsonscan.Value{document}, document.Get("messages").Elements())
}

func (r *reader) Parse(record []byte) lines.Kind {
	s := jsonscan.New(record)
	r.record = s.Value()
	if !s.Done() || !r.record.IsObject() {
		return lines.Corrupt
	}
	switch string(r.record.Get("type")) {
	case `"gemini"`:
		if !r.record.Get("id").Is(r.state.Response) && !r.mayBeCopy(r.record) {
			return lines.NewResponse
		}
		return lines.Known
	case `"user"`, `"info"`, `"warning"`, `"error"`:
		return lines.Known
	}
	for key := range r.record.Members() {
		if slices.Contains([]string{"projectHash", "$set", "$patch", "$rewindTo"}, string(key)) {
			return lines.Known
		}
	}
	return lines.Unknown
}

func (r *reader) Apply() {
	s := &r.state
	if r.record.Get("type").IsString() {
		r.applyMessage(r.record)
		return
	}
	header := r.record
	if patch := r.record.Get("$set"); patch != nil {
		header = patch
	}
	if id := agents.Name(header.Get("sessionId"), s.Session); s.Session == "" {
		s.Session = id
		s.Started = agents.TimeOf(header.Get("startTime"))
	} else if id != "" && id != s.Session {
		r.log.Link(s.Session, id)
	}
	r.place(0)
	r.log.AddedAll(s.Session, header.Get("directories"), 0)
	r.log.AddTitle(s.Context, header.Get("summary").Text())
	patch := r.record.Get("$patch")
	for update := range patch.Get("updates").Elements() {
		r.tellWorkspace(agents.JoinTexts(update.Get("content")), 0)
	}
	history := r.record.Get("$set").Get("messages")
	for message := range history.Elements() {
		r.applyMessage(message)
	}
	if history != nil || patch.Get("removeIds") != nil {
		r.dropCopies()
	}
}

// tellWorkspace tells of the directories in a session's opening message, which has those of --include-directories.
func (r *reader) tellWorkspace(text string, micros int64) {
	if !strings.HasPrefix(text, "<session_context>") {
		return
	}
	for _, dir := range agents.ListedAfter(text, "Workspace Directories:") {
		r.log.WorkedIn(r.state.Session, agents.Place{Cwd: dir}, micros)
	}
}

// place finds the session's directory, and its parent if it is a subagent's.
func (r *reader) place(micros int64) {
	s := &r.state
	if s.Session == "" {
		return
	}
	if !r.placed {
		r.placed = true
		at := strings.LastIndex(r.path, "/chats/")
		if cwd := agents.Directory(projectRoot(r.path[:max(at, 0)])); cwd != "" {
			s.Place = agents.Place{Cwd: cwd}
		}
		if parent := filepath.Base(filepath.Dir(r.path)); parent != "chats" {
			s.ParentThread = parent
			s.Sidechain = agents.True
			r.log.Link(s.Session, parent)
		}
	}
	r.log.MadeIn(s.Session, s.Place, micros)
}

// projectRoot returns the directory that a project's folder stands for, or "".
func projectRoot(project string) string {
	if root := agents.ReadSmallFile(filepath.Join(project, ".project_root")); len(bytes.TrimSpace(root)) > 0 {
		return string(bytes.TrimSpace(root))
	}
	registry := jsonscan.Value(bytes.TrimSpace(agents.ReadSmallFile(filepath.Join(project, "..", "..", "projects.json"))))
	folder := filepath.Base(project)
	for root, slug := range registry.Get("projects").Members() {
		sum := sha256.Sum256(root) // older versions name the folder by this
		if slug.Text() == folder || hex.EncodeToString(sum[:]) == folder {
			return string(root)
		}
	}
	return ""
}

var usageKeys = agents.UsageKeys{
	agents.InputTokens: "input", agents.CacheReadTokens: "cached", agents.OutputTokens: "output",
	agents.ReasoningTokens: "thoughts", agents.TotalTokens: "total",
}

func (r *reader) applyMessage(record jsonscan.Value) {
	s := &r.state
	kind := agents.Name(record.Get("type"), "gemini")
	if kind != "user" && kind != "gemini" {
		return
	}
	if s.Session == "" { // the header is damaged
		s.Session, _, _ = strings.Cut(filepath.Base(r.path), ".")
	}
	message := agents.Message{Context: s.Context, ID: agents.Name(record.Get("id"), ""), Role: "user", Type: kind}
	message.Time = agents.TimeOf(record.Get("timestamp"))
	r.place(message.Time)
	message.Place = s.Place
	content := record.Get("content")
	if kind == "user" && len(message.ID) == 32 { // made from a constant, and the same in every session
		message.ID = s.Session + ":" + message.ID
	}
	message.Blocks = blocksOf(record.Get("thoughts"), content, record.Get("toolCalls"))
	if kind == "gemini" {
		r.putResponse(&message, record)
	} else {
		r.putPrompt(&message)
	}
	for call := range record.Get("toolCalls").Elements() {
		r.putResults(&message, call.Get("result"), call)
	}
	r.putResults(&message, content, nil)
}

func (r *reader) putPrompt(message *agents.Message) {
	text := ""
	if len(message.Blocks) > 0 {
		text = message.Blocks[0].Text
	}
	r.tellWorkspace(text, message.Time)
	isSummary := strings.HasSuffix(strings.TrimSpace(text), "</state_snapshot>")
	if isSummary {
		message.IsCompactSummary = agents.True
	}
	r.put(message)
	if isSummary {
		r.beginCopies()
	}
}

func (r *reader) putResponse(message *agents.Message, record jsonscan.Value) {
	s := &r.state
	if r.mayBeCopy(record) {
		r.beginCopies()
	} else {
		r.log.Response = unfinished
	}
	message.Role = "assistant"
	message.Model = agents.Name(record.Get("model"), "")
	held := r.log.Latest(func(m *agents.Message) bool { return m.ID == message.ID && m.Usage.Given != 0 })
	if message.ID != s.Response || !s.Counted || held != nil { // else a copy that was recorded has the tokens
		message.Usage = usageOf(record.Get("tokens"))
		s.Counted = message.Usage.Given != 0
	}
	s.Response = message.ID
	if len(message.Blocks) == 0 && !message.Usage.IsZero() {
		message.Blocks = []agents.Block{{Type: agents.UsageBlock, PartID: message.ID + "#usage"}} // a later copy may need #0
	}
	r.put(message)
}

func usageOf(tokens jsonscan.Value) agents.Usage {
	usage := usageKeys.Read(tokens).LessCached().PlusReasoning()
	forTools, _ := tokens.Get("tool").Int()
	usage.Counts[agents.InputTokens] += forTools
	return usage
}

// put logs a message, in place of an earlier copy.
func (r *reader) put(message *agents.Message) {
	earlier := r.log.Latest(func(m *agents.Message) bool { return m.ID == message.ID })
	if earlier != nil {
		*earlier = *message
	} else if len(message.Blocks) > 0 {
		r.log.Add(message)
	}
}

func blocksOf(thoughts, content, calls jsonscan.Value) []agents.Block {
	var blocks []agents.Block
	for thought := range thoughts.Elements() {
		text := strings.TrimSpace(thought.Get("subject").Text() + "\n" + thought.Get("description").Text())
		blocks = append(blocks, agents.TextOf(agents.ThinkingBlock, text))
	}
	parts := slices.Collect(content.Elements())
	if !content.IsArray() {
		parts = []jsonscan.Value{content}
	}
	for _, part := range parts {
		text := part.Text() + part.Get("text").Text()
		switch {
		case part.Get("inlineData") != nil || part.Get("fileData") != nil:
			blocks = append(blocks, agents.Block{Type: "document"})
		case text != "" && !part.Get("thought").IsTrue():
			blocks = append(blocks, agents.TextOf(agents.TextBlock, text))
		}
	}
	for call := range calls.Elements() {
		blocks = append(blocks, agents.CallOf(call.Get("id").Text(), call.Get("name").Text(), call.Get("args")))
	}
	return blocks
}

// putResults logs the results among some parts. A result is in its call's record and, lately, in the
// user's next message too. Both copies get one id, and the call's wins, since it tells of a failure.
func (r *reader) putResults(from *agents.Message, parts, call jsonscan.Value) {
	results := map[string]*agents.Block{}
	var calls []string
	for _, part := range resultParts(parts, call) {
		answer := part.Get("functionResponse")
		id := call.Get("id").Text()
		if id == "" {
			id = answer.Get("id").Text()
		}
		if id == "" {
			continue
		}
		if results[id] == nil {
			results[id] = &agents.Block{Type: agents.ResultBlock, CallID: id, HasText: true}
			results[id].IsError = call.Get("status").Is("error")
			calls = append(calls, id)
		}
		addPart(results[id], part)
	}
	for _, id := range calls {
		message := agents.Message{
			Context: r.state.Context, ID: r.state.Session + ":" + r.state.Response + ":" + id,
			Role: "tool", Time: from.Time, Type: from.Type, Blocks: []agents.Block{*results[id]},
		}
		if finished := agents.TimeOf(call.Get("timestamp")); finished != 0 {
			message.Time = finished
		}
		known := r.log.Latest(func(m *agents.Message) bool { return m.ID == message.ID }) != nil
		if call != nil || !known {
			r.put(&message)
		}
	}
}

func resultParts(parts, call jsonscan.Value) []jsonscan.Value {
	if call != nil && !parts.IsArray() && !parts.IsNull() {
		return []jsonscan.Value{parts}
	}
	return slices.Collect(parts.Elements())
}

func addPart(b *agents.Block, part jsonscan.Value) {
	response := part.Get("functionResponse").Get("response")
	text := part.Text() + part.Get("text").Text() + agents.OutputText(response)
	if failure := response.Get("error"); failure.IsString() {
		text = failure.Text()
		b.IsError = true
	}
	if b.Text != "" && text != "" {
		b.Text += "\n"
	}
	b.Text += text
}
