package opencode_test

import (
	"fmt"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const schema = `
	CREATE TABLE credential (id text PRIMARY KEY, value text);
	INSERT INTO credential VALUES ('c', '` + owner.SignIn + `');
	CREATE TABLE kv (key text PRIMARY KEY, value text);
	CREATE TABLE event_sequence (aggregate_id text PRIMARY KEY, seq integer);
	CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, version text,
		time_created integer, time_updated integer);
	CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, data text);
	CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, data text);
	CREATE TABLE session_v2 (id text PRIMARY KEY, parent_id text, fork_session_id text, directory text, title text,
		version text, time_created integer, time_updated integer);
	CREATE TABLE session_message (id text PRIMARY KEY, session_id text, type text, seq integer, time_created integer,
		data text);`

var tokens = Object{"input": 400, "output": 50, "reasoning": 7, "cache": Object{"read": 600, "write": 30}}

// history plans the writes that OpenCode makes, in its order.
type history struct {
	Writes
	now int64 // in milliseconds
}

func newHistory(m *Machine) *history {
	m.Write(".local/share/opencode/auth.json", owner.SignIn)
	db := m.Database(".local/share/opencode/opencode.db", schema)
	return &history{Writes: Writes{Database: db}, now: 1_790_000_000_000}
}

type session struct {
	*history
	id, dir  string
	model    string
	messages int
}

// begin starts a session in the table session or session_v2.
func (h *history) begin(table, id, dir string) *session {
	s := &session{history: h, id: id, dir: dir, model: "m"}
	h.now++
	s.put(table, Object{"id": id, "directory": dir, "title": "New session - 1", "time_created": h.now})
	return s
}

// write plans a statement, with which the session's sequence number rises.
func (s *session) write(statement string, arguments ...any) {
	s.Then(func() {
		s.Database.Exec(statement, arguments...)
		s.advance()
	})
}

func (s *session) put(table string, row Object) {
	s.Then(func() {
		s.Database.Put(table, row)
		s.advance()
	})
}

func (s *session) advance() {
	s.Database.Exec("INSERT INTO event_sequence VALUES (?, 0) ON CONFLICT DO UPDATE SET seq = seq + 1", s.id)
}

func (s *session) update(table, id string, data Object) {
	s.write("UPDATE "+table+" SET data = ? WHERE id = ?", JSON(data), id)
}

func (s *session) nextID() string {
	s.now++
	s.messages++
	return fmt.Sprintf("%s%02d", s.id, s.messages)
}

func (s *session) firstMessage(data Object) (id string) {
	id = s.nextID()
	s.put("message", Object{"id": id, "session_id": s.id, "time_created": s.now, "data": JSON(data)})
	return id
}

func (s *session) firstPart(message, suffix string, data Object) {
	s.put("part", Object{"id": message + suffix, "message_id": message, "session_id": s.id, "data": data})
}

// firstTurn is a prompt, a command and an answer, as 1.x streams them.
func (s *session) firstTurn(prompt, command string) {
	s.firstPart(s.firstMessage(Object{"role": "user"}), "a", Object{"type": "text", "text": prompt})
	input := Object{"command": command}
	tool := func(state Object) Object {
		return Object{"type": "tool", "tool": "bash", "callID": "c", "state": state}
	}
	s.firstResponse(tool(Object{"status": "running", "input": input}),
		tool(Object{"status": "completed", "input": input, "output": "done"}))
	s.firstResponse(Object{"type": "text", "text": "All"}, Object{"type": "text", "text": "All done."})
}

func (s *session) firstResponse(begun, whole Object) {
	data := Object{"role": "assistant", "modelID": s.model, "path": Object{"cwd": s.dir}}
	id := s.firstMessage(data)
	s.firstPart(id, "a", begun)
	s.update("part", id+"a", whole)
	s.firstPart(id, "b", Object{"type": "step-finish", "tokens": tokens})
	data["tokens"] = tokens
	data["time"] = Object{"completed": s.now}
	s.update("message", id, data)
}

func (s *session) secondMessage(kind string, data Object) (id string) {
	id = s.nextID()
	s.put("session_message", Object{
		"id": id, "session_id": s.id, "type": kind, "seq": 3 * s.messages, "time_created": s.now, "data": JSON(data),
	})
	return id
}

// secondTurn is firstTurn in 2.x.
func (s *session) secondTurn(prompt, command string) {
	s.secondMessage("user", Object{"text": prompt})
	input := Object{"command": command}
	tool := func(state Object) Object { return Object{"type": "tool", "name": "shell", "id": "c", "state": state} }
	s.secondResponse(tool(Object{"status": "running", "input": input}),
		tool(Object{"status": "completed", "input": input, "content": List{Object{"type": "text", "text": "done"}}}))
	s.secondResponse(Object{"type": "text", "text": "All"}, Object{"type": "text", "text": "All done."})
	s.secondMessage("idle", Object{})
}

func (s *session) secondResponse(begun, whole Object) {
	model := Object{"id": s.model}
	id := s.secondMessage("assistant", Object{"model": model, "content": List{begun}})
	s.update("session_message", id,
		Object{"model": model, "content": List{whole}, "tokens": tokens, "time": Object{"completed": s.now}})
}

func (s *session) move(dir string) {
	data := Object{"location": Object{"directory": dir}, "previous": Object{"location": Object{"directory": s.dir}}}
	s.dir = dir
	s.write(`UPDATE session_v2 SET directory = ?4 WHERE id = ?2;
		INSERT INTO session_message VALUES (?1, ?2, 'location-switched', ?3, 0, ?5)`,
		s.nextID(), s.id, 3*s.messages, dir, data)
}

// upgrade copies a session into the tables of 2.x. Its messages keep their ids.
func (s *session) upgrade() {
	s.write(`INSERT INTO session_v2 (id, directory, title, time_created)
			SELECT id, directory, title, time_created FROM session WHERE id = ?1;
		INSERT INTO session_message SELECT id, session_id, data ->> 'role', row_number() OVER (ORDER BY id), time_created,
			json_set(data, '$.text', 'a copy', '$.content', json('[{"type":"text","text":"a copy"}]'))
			FROM message WHERE session_id = ?1`, s.id)
}

// firstFork copies a session of 1.x, with its times, and keeps no pointer to it.
func (s *session) firstFork(id, dir string) *session {
	fork := s.begin("session", id, dir)
	fork.messages = s.messages
	fork.write(`INSERT INTO message SELECT ?2 || id, ?2, time_created, replace(data, ?3, ?4)
			FROM message WHERE session_id = ?1;
		INSERT INTO part SELECT ?2 || id, ?2 || message_id, ?2, data FROM part WHERE session_id = ?1`,
		s.id, id, s.dir, dir)
	return fork
}

func (s *session) secondFork(id, dir string) *session {
	fork := s.begin("session_v2", id, dir)
	fork.messages = s.messages
	fork.write(`UPDATE session_v2 SET fork_session_id = ?1 WHERE id = ?2;
		INSERT INTO session_message SELECT ?2 || id, ?2, type, seq, time_created, data
			FROM session_message WHERE session_id = ?1`, s.id, id)
	return fork
}
