package fakehome

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// TranscriptShape describes a home full of agents' transcripts.
type TranscriptShape struct {
	Sessions, Projects int
	Turns              int      // in a session, on average
	Clients            []string // that take turns; claude and codex if none
}

// Transcript is one file of a home.
type Transcript struct {
	Path    string // under the home
	Data    []byte
	Session string
	Parent  string // the session that it is a fork of, or ""
}

// object is a JSON object.
type object = map[string]any

// Transcripts makes a home's files, a parent's before its fork's. Sessions call tools, and some have a
// fork or a subagent. Times start on 2026-10-01.
func (g *Generator) Transcripts(shape TranscriptShape, yield func(Transcript) error) error {
	clients := shape.Clients
	if len(clients) == 0 {
		clients = []string{"claude", "codex"}
	}
	for i := range shape.Sessions {
		s := g.newSession(fmt.Sprint("/home/dev/work/project-", g.dice.IntN(shape.Projects)))
		turns := 1 + g.dice.IntN(2*shape.Turns-1)
		variant := i / len(clients) % 4
		var files []Transcript
		switch client := clients[i%len(clients)]; client {
		case "claude":
			files = s.claude(turns, variant)
		case "codex":
			files = s.codex(turns, variant)
		case "gemini":
			files = s.gemini(turns)
		case "copilot":
			files = s.copilot(turns)
		default:
			return fmt.Errorf("there is no generator for %s", client)
		}
		for _, file := range files {
			if err := yield(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteTranscripts writes a home's files, and dates them a day back so that no response waits.
func (g *Generator) WriteTranscripts(home string, shape TranscriptShape) error {
	yesterday := time.Now().AddDate(0, 0, -1)
	return g.Transcripts(shape, func(file Transcript) error {
		path := filepath.Join(home, file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o600); err != nil {
			return err
		}
		return os.Chtimes(path, yesterday, yesterday)
	})
}

// The variants of a Claude or Codex session. The others are plain.
const (
	withFork     = 1
	withSubagent = 2
)

// session collects the lines of one file.
type session struct {
	*Generator
	id, cwd string
	lines   []object
	last    string // the id of the last line that has one
	tokens  int    // so far
}

func (g *Generator) newSession(cwd string) *session {
	s := &session{Generator: g, cwd: cwd}
	s.id = s.newID()
	return s
}

func (s *session) newID() string {
	s.Next++
	return s.uuid()
}

func (s *session) now() string {
	s.Next++
	return epoch.Add(time.Duration(s.Next) * time.Second).Format("2006-01-02T15:04:05.000Z")
}

// say returns text whose length varies about a mean.
func (s *session) say(mean int) string {
	return s.excerpt(10 + min(int(s.dice.ExpFloat64()*float64(mean)), 20*mean))
}

func (s *session) file(path, parent string) Transcript {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, line := range s.lines {
		_ = encoder.Encode(line) // plain data always encodes
	}
	return Transcript{Path: path, Data: data.Bytes(), Session: s.id, Parent: parent}
}

func (s *session) gemini(turns int) []Transcript {
	s.lines = append(s.lines, object{"sessionId": s.id, "projectHash": "0", "startTime": s.now()})
	for range turns {
		prompt := object{"id": s.newID(), "timestamp": s.now(), "type": "user", "content": []object{{"text": s.say(150)}}}
		first := object{"id": s.newID(), "timestamp": s.now(), "type": "gemini", "content": s.say(200), "model": "model-1"}
		call := s.newID()
		result := []object{{"functionResponse": object{"id": call, "response": object{"output": s.say(2000)}}}}
		final := with(first, object{
			"tokens":    object{"input": 900, "cached": 100, "output": s.dice.IntN(900)},
			"toolCalls": []object{{"id": call, "name": "shell", "args": object{"command": s.say(60)}, "result": result}},
		})
		echo := object{"id": s.newID(), "timestamp": s.now(), "type": "user", "content": result}
		s.lines = append(s.lines, prompt, first, object{"$set": object{"lastUpdated": s.now()}}, final, echo)
		if s.dice.IntN(3) == 0 {
			s.geminiCompression(prompt)
		}
	}
	project := ".gemini/tmp/" + filepath.Base(s.cwd)
	root := Transcript{Path: project + "/.project_root", Data: []byte(s.cwd)}
	return []Transcript{root, s.file(project+"/chats/session-"+s.id+".jsonl", "")}
}

// geminiCompression adds a summary, and a copy of the prompt that it keeps.
func (s *session) geminiCompression(kept object) {
	written := func(kind, text string) object {
		return object{"id": s.newID(), "timestamp": s.now(), "type": kind, "content": []object{{"text": text}}}
	}
	s.lines = append(s.lines, written("user", "<state_snapshot>"+s.say(500)+"</state_snapshot>"),
		written("gemini", "Got it."), with(kept, object{"id": s.newID()}),
		object{"$patch": object{"removeIds": []any{kept["id"]}}}, object{"$set": object{"summary": s.say(20)}})
}

func (s *session) copilot(turns int) []Transcript {
	add := func(kind string, data object) {
		id := s.newID()
		s.lines = append(s.lines, object{"type": kind, "data": data, "id": id, "parentId": s.last, "timestamp": s.now()})
		s.last = id
	}
	add("session.start", object{"sessionId": s.id, "startTime": s.now(), "context": object{"cwd": s.cwd}})
	for range turns {
		call := object{"toolCallId": s.newID(), "name": "bash", "arguments": object{"command": s.say(60)}}
		add("user.message", object{"content": s.say(150)})
		add("session.usage_record", object{"usage": object{"inputTokens": 900, "outputTokens": s.dice.IntN(900)}})
		add("assistant.message", object{"content": s.say(200), "model": "model-1", "toolRequests": []object{call}})
		add("tool.execution_complete", with(call, object{"success": true, "result": object{"content": s.say(2000)}}))
	}
	totals := object{"usage": object{"inputTokens": 900*turns + 50}}
	add("session.shutdown", object{"modelMetrics": object{"model-1": totals}})
	return []Transcript{s.file(".copilot/session-state/"+s.id+"/events.jsonl", "")}
}

// with returns a copy of an object with some members added or replaced.
func with(base, more object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}
