package openclaw

import (
	"cmp"
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

// session is what OpenClaw's index says of a session, which its entries don't.
type session struct {
	id         string
	isLeftOut  bool // other people's words, or deleted
	parent     string
	forkOf     string
	goesOnFrom string
	channel    string
	harness    string
	details    jsonscan.Value // of its key, if this is that key's current session
}

// lookUp reads a session's rows, and reports whether it has any.
func lookUp(db *database.DB, sessionID string) (s session, found bool) {
	s.id = sessionID
	if !db.Has("session_windows") {
		return s, false
	}
	columns := db.Present("session_windows", "session_key", "previous_session_id", "reason", "created_at", "chat_type",
		"session_scope", "channel", "agent_harness_id", "parent_session_key", "spawned_by", "hook_external_content_source")
	window := db.First("SELECT "+columns+" FROM session_windows WHERE session_id = ?", sessionID)
	if !window.Exists() {
		return lookUpArchived(db, s)
	}
	key := window.Text("session_key")
	var node database.Row
	if db.Has("session_nodes", "session_key", "current_session_id") {
		columns = db.Present("session_nodes",
			"current_session_id", "entry_json", "parent_session_key", "spawned_by", "fork_source_session_id")
		node = db.First("SELECT "+columns+" FROM session_nodes WHERE session_key = ?", key)
	}
	if node.Text("current_session_id") == sessionID {
		s.details = node.JSON("entry_json")
		s.forkOf = node.Text("fork_source_session_id")
	}
	parentKey := cmp.Or(window.Text("spawned_by"), window.Text("parent_session_key"),
		node.Text("spawned_by"), node.Text("parent_session_key"))
	s.parent = sessionOf(db, parentKey, window.Int("created_at"))
	s.channel = window.Text("channel")
	s.harness = window.Text("agent_harness_id")
	if reason := window.Text("reason"); reason != "reset" && reason != "rollover" { // which start afresh
		s.goesOnFrom = window.Text("previous_session_id")
	}
	scope := window.Text("session_scope")
	s.isLeftOut = isOtherPeoples(key, s.details) || agents.IsGroupChat(window.Text("chat_type"), parentKey) ||
		scope == "group" || scope == "channel" || window.Text("hook_external_content_source") != ""
	return s, true
}

func lookUpArchived(db *database.DB, s session) (session, bool) {
	if !db.Has("session_transcript_archives", "session_id", "session_key", "reason") {
		return s, false
	}
	found := false
	for row := range db.Rows("SELECT session_key, reason FROM session_transcript_archives WHERE session_id = ?", s.id) {
		found = true
		s.isLeftOut = s.isLeftOut || row.Text("reason") == "deleted" || isOtherPeoples(row.Text("session_key"), nil)
	}
	return s, found
}

// sessionOf returns the session that a key had at some time, or else its first.
func sessionOf(db *database.DB, key string, millis int64) string {
	if key == "" {
		return ""
	}
	const query = `SELECT session_id FROM session_windows WHERE session_key = ?1
		ORDER BY created_at > ?2, abs(created_at - ?2) LIMIT 1`
	return db.First(query, key, millis).Text("session_id")
}

// isOtherPeoples reports whether a key and its details are those of a group, a channel, mail or a webhook.
func isOtherPeoples(key string, details jsonscan.Value) bool {
	return agents.IsGroupChat(details.Get("chatType").Text(), key) ||
		agents.IsGroupChat("", details.Get("spawnedBy").Text()) || details.Get("hookExternalContentSource").IsString()
}

// tell adds the session's facts to a log.
func (s *session) tell(log *agents.Log) {
	log.Link(s.id, s.parent)
	log.Link(s.id, s.forkOf)
	log.HandedContext(s.id, s.goesOnFrom)
	for _, key := range []string{"spawnedCwd", "spawnedWorkspaceDir"} {
		log.WorkedIn(s.id, agents.Place{Cwd: s.details.Get(key).Text()}, 0)
	}
	for provider, binding := range s.details.Get("cliSessionBindings").Members() {
		log.Drove(s.id, id, agents.Name(binding.Get("sessionId"), ""), delegates[string(provider)])
	}
}

// delegates gives the client that ran a turn, by the turn's provider.
var delegates = map[string]string{
	"claude-cli": catalog.Claude, "codex": "codex", "codex-cli": "codex", "google-gemini-cli": "gemini",
}

// adjust completes a message. A turn that ran in another client belongs to that one too.
func (s *session) adjust(from agents.Start, message *agents.Message, api string, log *agents.Log) {
	message.Entrypoint = s.channel
	message.ParentThread = s.parent
	message.Replayed = message.Replayed || s.isLeftOut
	client := cmp.Or(delegates[message.Provider], delegates[s.harness])
	if client == "" && api == "cli" && strings.Contains(message.Provider, "anthropic") {
		client = catalog.Claude
	}
	if client == "" || message.Role != "assistant" {
		return
	}
	log.BelongsTo(s.id, client)
	other := ""
	for provider, binding := range s.details.Get("cliSessionBindings").Members() {
		if delegates[string(provider)] == client {
			other = agents.Name(binding.Get("sessionId"), "")
		}
	}
	// Claude Code always writes to its usual place. Codex is by default given a home where no run looks.
	if (other != "" || client == catalog.Claude) && from.IsCountedBy(client, other) {
		message.Usage = agents.Usage{}
	}
}

// Driven is part of agents.Driver.
func (source) Driven(path string) (sessions []string) {
	if filepath.Base(path) != databaseName {
		return nil
	}
	db, err := database.Open(path)
	if err != nil {
		return nil
	}
	defer db.Close()
	const bound = `SELECT entry_json -> 'cliSessionBindings' AS bindings FROM session_nodes
		WHERE instr(entry_json, 'cliSessionBindings') AND json_valid(entry_json)`
	for row := range db.Rows(bound) {
		for _, binding := range row.JSON("bindings").Members() {
			sessions = append(sessions, agents.Name(binding.Get("sessionId"), ""))
		}
	}
	return sessions
}
