// Package hermes reads the database of Hermes Agent, and that of each of its profiles.
//
// Rows are rewritten in place until their turn is over, and are copied by a compaction or a branch. Tokens
// exist only as a session's running totals.
package hermes

import (
	"fmt"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
)

const (
	id           = "hermes"
	product      = "Hermes"
	newestSchema = 33
)

// Client is Hermes Agent.
var Client = agents.Client{
	ID:     id,
	Home:   agents.Folders{Dir: ".hermes", Variable: "HERMES_HOME", Inside: []string{""}},
	Source: source{},
	Notice: fmt.Sprintf(agents.ChatNotice, product) + " A mark on ~/.hermes/channels/SERVICE governs one service's chats.",
}

type source struct{}

func (source) Format() string { return id }

// Holds takes state.db, and profiles/<name>/state.db.
func (source) Holds(_, _, name string) bool { return name == "state.db" }

func (source) Skips(root, dir, name string) bool {
	return dir+name != root+"profiles" && dir != root+"profiles/"
}

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	return database.Read(from, store{from}, take)
}

type store struct{ from agents.Start }

func (store) List(db *database.DB, list *database.Listing) {
	if db.IsEmpty() {
		return
	}
	if db.Has("schema_version", "version") {
		if schema := db.First("SELECT max(version) AS n FROM schema_version").Int("n"); schema > newestSchema {
			db.Fail(agents.UnknownVersion(product, fmt.Sprint("schema ", schema)))
		}
	}
	db.Require(product, "sessions", "id", "source", "started_at")
	db.Require(product, "messages", "id", "session_id", "role", "content", "timestamp")
	version := db.Present("sessions", append([]string{"source", "cwd", "ended_at", "title"}, tokenColumns...)...)
	if db.Has("session_model_usage", "session_id", "input_tokens", "output_tokens") {
		version += ", (SELECT total(input_tokens) + total(output_tokens) FROM session_model_usage WHERE session_id = s.id)"
	}
	list.Sessions("SELECT id, concat_ws(' ', " + version + ") AS version FROM sessions s ORDER BY rowid")
	list.Appended("messages", "concat_ws(' ', session_id, timestamp)")
}
