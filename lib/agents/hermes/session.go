package hermes

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

// state is how far a session has been read.
type state struct {
	After  int64   `json:"after"`             // the id of the last row whose turn is over
	HasOwn bool    `json:"has_own,omitempty"` // a row that is no copy
	Copied int64   `json:"copied,omitempty"`  // the time of the last row that came from another client
	Counts []count `json:"counts,omitempty"`
}

// reader reads a page of one session.
type reader struct {
	*database.Session[state]
	db      *database.DB
	row     database.Row // of sessions
	config  jsonscan.Value
	context agents.Context
	earlier originals
}

func (s store) Read(db *database.DB, session *database.Session[state]) {
	r := &reader{Session: session, db: db, row: sessionRow(db, session.ID)}
	if !r.row.Exists() {
		return
	}
	r.config = r.row.JSON("model_config")
	r.setContext()
	thread := agents.Name(r.config.Get("codex_thread_id"), "")
	if thread != "" || r.config.Get("api_mode").Is("codex_app_server") {
		r.Log.Drove(r.context.Session, id, thread, "codex")
	}
	if r.Again {
		counts := r.State.Counts
		r.Restart()
		r.State.Counts = counts
		for _, c := range counts {
			r.addCount(c)
		}
		r.Settle()
	}
	if isOver := r.readMessages(); isOver {
		r.finish(thread != "" && s.from.IsCountedBy("codex", thread))
	}
}

// finish adds the title, and the tokens once the session has ended or is idle.
func (r *reader) finish(isCountedElsewhere bool) {
	if r.State.HasOwn {
		r.Log.AddTitle(r.context, r.row.Text("title"))
	}
	r.Settle()
	if !r.IsIdle && r.row.IsNull("ended_at") {
		r.Wait()
		return
	}
	r.countTokens(isCountedElsewhere)
	r.Settle()
}

// sessionRow reads none of the columns that name other people.
func sessionRow(db *database.DB, session string) database.Row {
	columns := db.Present("sessions", slices.Concat(tokenColumns, []string{
		"source", "model", "model_config", "parent_session_id", "started_at", "ended_at", "cwd", "git_branch",
		"git_repo_root", "billing_provider", "title", "chat_type", "session_key",
	})...)
	if db.Has("sessions", "origin_json") {
		columns += `, iif(json_valid(origin_json), origin_json ->> 'chat_type', NULL) AS origin_chat_type,
			iif(json_valid(origin_json), origin_json ->> '$.imported_from.foreign_session_id', NULL) AS imported_from`
	}
	return db.First("SELECT "+columns+" FROM sessions WHERE id = ?", session)
}

func isGroup(row database.Row) bool {
	return agents.IsGroupChat(cmp.Or(row.Text("chat_type"), row.Text("origin_chat_type")), row.Text("session_key"))
}

// microsOf rounds to milliseconds, as HypAware does.
func microsOf(seconds float64) int64 { return int64(math.Round(seconds*1000)) * 1000 }

var (
	chatSources = []string{"telegram", "discord", "slack", "whatsapp", "signal", "email"}
	// importedSources gives the client from which the sessions of a source were copied.
	importedSources = map[string]string{"claude-code": catalog.Claude, "codex-cli": "codex"}
)

func (r *reader) setContext() {
	source := r.row.Text("source")
	c := agents.Context{
		Client: id, Session: "hermes-" + r.ID, Entrypoint: source, Model: r.row.Text("model"),
		Provider: r.row.Text("billing_provider"), Started: microsOf(r.row.Float("started_at")),
	}
	c.Place = agents.Place{
		Cwd: agents.Directory(r.row.Text("cwd")), Branch: r.row.Text("git_branch"), RepoRoot: r.row.Text("git_repo_root"),
	}
	r.Log.WorkedIn(c.Session, c.Place, c.Started)
	if c.Cwd == "" || slices.Contains(chatSources, source) {
		channel := filepath.Join(agents.DirectoryIn("HOME"), ".hermes", "channels", filepath.Clean("/"+source))
		c.Place = agents.Place{Cwd: agents.Directory(channel)}
	}
	// A session that a reset began has a parent, and nothing of it.
	if parent := r.row.Text("parent_session_id"); parent != "" && !r.config.Get("_reset_from").Is(parent) {
		c.ParentThread = "hermes-" + parent
		r.Log.Link(c.Session, c.ParentThread)
	}
	if r.config.Get("_delegate_from").IsString() {
		c.Sidechain = agents.True
	}
	r.Log.BelongsTo(c.Session, importedSources[source])
	r.Log.CopyOf(c.Session, r.row.Text("imported_from"))
	r.context = c
	isGroups := func(session string) bool { return isGroup(sessionRow(r.db, session)) }
	if c.Cwd == "" || isGroup(r.row) || slices.ContainsFunc(r.ancestors(), isGroups) {
		r.LeaveOut()
	}
}

// ancestors returns the sessions from which this one was split, the nearest first.
func (r *reader) ancestors() (ids []string) {
	if r.context.ParentThread == "" {
		return nil
	}
	for parent := r.row.Text("parent_session_id"); parent != "" && parent != r.ID && !slices.Contains(ids, parent); {
		ids = append(ids, parent)
		parent = r.db.First("SELECT parent_session_id FROM sessions WHERE id = ?", parent).Text("parent_session_id")
	}
	return ids
}
