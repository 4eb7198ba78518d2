package opencode

import (
	"fmt"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

// This file finds the sessions in which 2.x ran Claude Code as its model.

// claudeKeyPrefix returns what comes before a session's id in the key of its record in the table kv.
func claudeKeyPrefix() string {
	var name strings.Builder
	for _, letter := range "opencode.provider.claude-agent" {
		fmt.Fprintf(&name, "%04x", letter)
	}
	return "plugin:" + name.String() + ":sessions/"
}

func claudeSessionIn(row database.Row) string {
	return agents.Name(row.JSON("value").Get("claudeSessionID"), "")
}

// Driven is part of agents.Driver.
func (source) Driven(path string) (sessions []string) {
	db, err := database.Open(path)
	if err != nil {
		return nil
	}
	defer db.Close()
	for row := range db.Rows("SELECT value FROM kv WHERE key > ?1 AND key < ?1 || '~'", claudeKeyPrefix()) {
		sessions = append(sessions, claudeSessionIn(row))
	}
	return sessions
}

// findClaude looks up whether Claude Code ran as the session's model.
func (r *reader) findClaude() {
	r.isCountedByClaude = func(jsonscan.Value) bool { return false }
	if !r.db.Has("kv", "key", "value") {
		return
	}
	session := claudeSessionIn(r.db.First("SELECT value FROM kv WHERE key = ?", claudeKeyPrefix()+r.ID))
	if session == "" {
		return
	}
	r.Log.Drove(r.ID, id, session, catalog.Claude)
	if !r.db.Has("session_v2") || !r.from.IsCountedBy(catalog.Claude, session) {
		return
	}
	// Other models may have had turns too. Claude Code's are told by their name, unless none has it.
	const named = `SELECT seq FROM session_message WHERE session_id = ? AND type = 'assistant'
		AND json_valid(data) AND data -> 'model' LIKE '%claude%'`
	anyIsNamed := r.db.First(named, r.ID).Exists()
	r.isCountedByClaude = func(model jsonscan.Value) bool {
		return !anyIsNamed || strings.Contains(strings.ToLower(string(model)), "claude")
	}
}
