package reader

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/cache/imports"
	"hypkit/lib/format/jsonscan"
)

// gemini reads Gemini CLI's chats. A message that changes is written again under its id, and the last
// copy counts. What a rewind undoes was still said, so it is kept. The directory is in no line.
type gemini struct {
	path   string
	log    *Log
	state  geminiState
	record jsonscan.Value
	placed bool
}

type geminiState struct {
	Context
	Response string `json:"response,omitempty"` // the id of the model's last message
}

func newGemini(path string, log *Log) *gemini {
	return &gemini{path: path, log: log, state: geminiState{Context: Context{Client: imports.Gemini, Provider: "google"}}}
}

func (r *gemini) State() any { return r.state }

func (r *gemini) Session() string { return r.state.Session }

func (r *gemini) Records(document jsonscan.Value) []jsonscan.Value {
	return slices.AppendSeq([]jsonscan.Value{document}, document.Get("messages").Elements())
}

func (r *gemini) Parse(record []byte) Kind {
	s := jsonscan.New(record)
	r.record = s.Value()
	if !s.Done() || !r.record.IsObject() {
		return Corrupt
	}
	switch string(r.record.Get("type")) {
	case `"gemini"`:
		if !r.record.Get("id").Is(r.state.Response) {
			return NewResponse
		}
		return Known
	case `"user"`, `"info"`, `"warning"`, `"error"`:
		return Known
	}
	for key := range r.record.Members() {
		if slices.Contains([]string{"projectHash", "$set", "$patch", "$rewindTo"}, string(key)) {
			return Known
		}
	}
	return Unknown
}

func (r *gemini) Apply() {
	s := &r.state
	if r.record.Get("type").IsString() {
		r.applyMessage(r.record)
		return
	}
	header := r.record
	if patch := r.record.Get("$set"); patch != nil {
		header = patch
	}
	if id := name(header.Get("sessionId"), s.Session); s.Session == "" {
		s.Session = id
		s.Started = timeOf(header.Get("startTime"))
	} else if id != "" && id != s.Session {
		r.log.Link(s.Session, id)
	}
	r.place(0)
	for dir := range header.Get("directories").Elements() { // those that the user added to the workspace
		if cwd := Directory(dir.Text()); cwd != "" && s.Session != "" {
			r.log.Saw(s.Session, r.log.placeAt(cwd), 0)
		}
	}
	for message := range r.record.Get("$set").Get("messages").Elements() {
		r.applyMessage(message)
	}
}

// place finds the session's directory, and its parent if it is a subagent's.
func (r *gemini) place(micros int64) {
	s := &r.state
	if s.Session == "" {
		return
	}
	if !r.placed {
		r.placed = true
		at := strings.LastIndex(r.path, "/chats/")
		if cwd := Directory(geminiProjectRoot(r.path[:max(at, 0)])); cwd != "" {
			s.Place = r.log.placeAt(cwd)
		}
		if parent := filepath.Base(filepath.Dir(r.path)); parent != "chats" {
			s.ParentThread = parent
			s.Sidechain = True
			r.log.Link(s.Session, parent)
		}
	}
	r.log.saw(s.Session, s.Place, micros)
}

// geminiProjectRoot returns the directory that a project's folder stands for, or "".
func geminiProjectRoot(project string) string {
	if root := readSmallFile(filepath.Join(project, ".project_root")); len(bytes.TrimSpace(root)) > 0 {
		return string(bytes.TrimSpace(root))
	}
	registry := jsonscan.Value(bytes.TrimSpace(readSmallFile(filepath.Join(project, "..", "..", "projects.json"))))
	folder := filepath.Base(project)
	for root, slug := range registry.Get("projects").Members() {
		sum := sha256.Sum256(root) // older versions name the folder by this
		if slug.Text() == folder || hex.EncodeToString(sum[:]) == folder {
			return string(root)
		}
	}
	return ""
}

var geminiUsageKeys = [TokenKinds]string{
	InputTokens: "input", CacheReadTokens: "cached", OutputTokens: "output",
	ReasoningTokens: "thoughts", TotalTokens: "total",
}

func (r *gemini) applyMessage(record jsonscan.Value) {
	s := &r.state
	kind := name(record.Get("type"), "gemini")
	if kind != "user" && kind != "gemini" {
		return
	}
	if s.Session == "" { // the header is damaged
		s.Session, _, _ = strings.Cut(filepath.Base(r.path), ".")
	}
	message := Message{Context: s.Context, ID: name(record.Get("id"), ""), Role: "user", Type: kind}
	message.Time = timeOf(record.Get("timestamp"))
	r.place(message.Time)
	message.Place = s.Place
	content := record.Get("content")
	if kind == "user" && len(message.ID) == 32 { // made from a constant, and the same in every session
		message.ID = s.Session + ":" + message.ID
	}
	if kind == "gemini" {
		s.Response = message.ID
		r.log.Response = "unfinished"
		message.Role = "assistant"
		message.Model = name(record.Get("model"), "")
		message.Usage = usageOf(record.Get("tokens"), &geminiUsageKeys).lessCached()
	}
	message.Blocks = geminiBlocks(record.Get("thoughts"), content, record.Get("toolCalls"))
	r.put(&message)
	for call := range record.Get("toolCalls").Elements() {
		r.putResults(&message, call.Get("result"), call)
	}
	r.putResults(&message, content, nil)
}

// put logs a message, in place of an earlier copy.
func (r *gemini) put(message *Message) {
	earlier := r.log.latest(func(m *Message) bool { return m.ID == message.ID })
	if earlier != nil {
		*earlier = *message
	} else if len(message.Blocks) > 0 {
		r.log.add(message)
	}
}

func geminiBlocks(thoughts, content, calls jsonscan.Value) []Block {
	var blocks []Block
	for thought := range thoughts.Elements() {
		text := strings.TrimSpace(thought.Get("subject").Text() + "\n" + thought.Get("description").Text())
		blocks = append(blocks, textBlock(ThinkingBlock, text))
	}
	parts := slices.Collect(content.Elements())
	if !content.IsArray() {
		parts = []jsonscan.Value{content}
	}
	for _, part := range parts {
		text := part.Text() + part.Get("text").Text()
		switch {
		case part.Get("inlineData") != nil || part.Get("fileData") != nil:
			blocks = append(blocks, Block{Type: "document"})
		case text != "" && !part.Get("thought").IsTrue():
			blocks = append(blocks, textBlock(TextBlock, text))
		}
	}
	for call := range calls.Elements() {
		blocks = append(blocks, callBlock(call.Get("id").Text(), call.Get("name").Text(), call.Get("args")))
	}
	return blocks
}

// putResults logs the results among some parts. A result is in its call's record and, lately, in the
// user's next message too. Both copies get one id, and the call's wins, since it tells of a failure.
func (r *gemini) putResults(from *Message, parts, call jsonscan.Value) {
	results := map[string]*Block{}
	var calls []string
	for _, part := range geminiResultParts(parts, call) {
		answer := part.Get("functionResponse")
		id := call.Get("id").Text()
		if id == "" {
			id = answer.Get("id").Text()
		}
		if id == "" {
			continue
		}
		if results[id] == nil {
			results[id] = &Block{Type: ResultBlock, CallID: id, HasText: true, IsError: call.Get("status").Is("error")}
			calls = append(calls, id)
		}
		results[id].addGeminiPart(part)
	}
	for _, id := range calls {
		message := Message{
			Context: r.state.Context, ID: r.state.Session + ":" + r.state.Response + ":" + id,
			Role: "tool", Time: from.Time, Type: from.Type, Blocks: []Block{*results[id]},
		}
		if finished := timeOf(call.Get("timestamp")); finished != 0 {
			message.Time = finished
		}
		known := r.log.latest(func(m *Message) bool { return m.ID == message.ID }) != nil
		if call != nil || !known {
			r.put(&message)
		}
	}
}

func geminiResultParts(parts, call jsonscan.Value) []jsonscan.Value {
	if call != nil && !parts.IsArray() && !parts.IsNull() {
		return []jsonscan.Value{parts}
	}
	return slices.Collect(parts.Elements())
}

func (b *Block) addGeminiPart(part jsonscan.Value) {
	response := part.Get("functionResponse").Get("response")
	text := part.Text() + part.Get("text").Text() + outputText(response)
	if failure := response.Get("error"); failure.IsString() {
		text = failure.Text()
		b.IsError = true
	}
	if b.Text != "" && text != "" {
		b.Text += "\n"
	}
	b.Text += text
}
