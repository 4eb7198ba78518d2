// Package opencode reads OpenCode's database, of both generations.
//
// 1.x keeps a session in the tables session, message and part, and 2.x in session_v2 and session_message.
// 2.x copies each old session once, and 1.x may still run afterwards, so one session can go on in both.
package opencode

import (
	"os"
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
)

const (
	id      = "opencode"
	product = "OpenCode"
)

// Client is OpenCode.
var Client = agents.Client{
	ID:     id,
	Home:   home{agents.Folders{Dir: ".local/share/opencode", Inside: []string{""}}},
	Source: source{},
}

type home struct{ agents.Folders }

// Roots allows for a variable that moves the folder, and one that names a further database.
func (h home) Roots() (roots []string, byVariable bool) {
	roots, _ = h.Folders.Roots()
	if data := agents.DirectoryIn("XDG_DATA_HOME"); data != "" {
		roots = []string{filepath.Join(data, "opencode")}
		byVariable = true
	}
	path := os.Getenv("OPENCODE_DB")
	if len(roots) == 0 || path == "" || path == ":memory:" {
		return roots, byVariable
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(roots[0], path)
	}
	if dir, name := filepath.Split(path); !(source{}).Holds(roots[0]+"/", dir, name) {
		roots = append(roots, path)
	}
	return roots, true
}

type source struct{}

func (source) Format() string { return id }

// Holds takes opencode.db, and each channel's opencode-<channel>.db.
func (source) Holds(root, dir, name string) bool {
	return dir == root && strings.HasPrefix(name, "opencode") && strings.HasSuffix(name, ".db")
}

func (source) Skips(_, _, _ string) bool { return true }

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	return database.Read(from, store{from}, take)
}

type store struct{ from agents.Start }

func (store) List(db *database.DB, list *database.Listing) {
	later := db.First("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'session_v[3-9]'")
	if later.Exists() {
		db.Fail(agents.UnknownVersion(product, "table "+later.Text("name")))
	}
	if !db.Has("session") && !db.Has("session_v2") && !db.IsEmpty() {
		db.Fail(agents.UnknownVersion(product, "no table session or session_v2"))
	}
	for _, table := range sessionTables(db) {
		db.Require(product, table, "id", "directory", "time_created")
		version := db.Present(table, "directory", "title", "time_updated")
		if db.Has("event_sequence", "aggregate_id", "seq") {
			version += ", (SELECT seq FROM event_sequence WHERE aggregate_id = s.id)"
		}
		list.Sessions("SELECT id, concat_ws(' ', " + version + ") AS version FROM " + table + " s ORDER BY rowid")
	}
	if db.Has("session") {
		db.Require(product, "message", "id", "session_id", "time_created", "data")
		db.Require(product, "part", "id", "message_id", "session_id", "data")
		list.Appended("message", "id")
		list.Appended("part", "id")
	}
	if db.Has("session_v2") {
		db.Require(product, "session_message", "id", "session_id", "type", "seq", "time_created", "data")
		list.Appended("session_message", "id")
	}
}

func sessionTables(db *database.DB) (tables []string) {
	for _, table := range []string{"session", "session_v2"} {
		if db.Has(table) {
			tables = append(tables, table)
		}
	}
	return tables
}
