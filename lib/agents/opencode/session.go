package opencode

import (
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

// state is how far a session has been read, in each generation's tables.
type state struct {
	First  position `json:"first,omitzero"`
	Second position `json:"second,omitzero"`
	// Stalled is a response of which some was recorded before it finished, so that its tokens need their own row.
	Stalled string `json:"stalled,omitempty"`
}

// position is that of the last message before the oldest unfinished one.
type position struct {
	Order int64  `json:"order"` // its time_created in 1.x, and its seq in 2.x
	ID    string `json:"id,omitempty"`
	Count int64  `json:"count"` // of messages up to there. If that changes, one was reverted or dated back
}

// reader reads a page of one session.
type reader struct {
	*database.Session[state]
	db      *database.DB
	from    agents.Start
	context agents.Context
	title   string
	isHeld  bool // an unfinished message keeps the position from moving
	// isCountedByClaude reports whether the tokens of a response by some model are in Claude Code's transcript.
	isCountedByClaude func(model jsonscan.Value) bool
}

func (s store) Read(db *database.DB, session *database.Session[state]) {
	r := &reader{Session: session, db: db, from: s.from}
	first := r.sessionRow("session")
	second := r.sessionRow("session_v2")
	if r.Again || first.Exists() && r.firstHasShifted() || second.Exists() && r.secondHasShifted() {
		stalled := r.State.Stalled
		r.Restart()
		r.State.Stalled = stalled
	}
	r.findClaude()
	r.title = second.Text("title")
	if !second.Exists() {
		r.title = first.Text("title")
	}
	hasRoom := true
	if r.begin(first) {
		hasRoom = r.readFirst(second.Exists())
	}
	if hasRoom && r.begin(second) {
		r.readSecond()
	}
}

func (r *reader) sessionRow(table string) database.Row {
	if !r.db.Has(table) {
		return database.Row{}
	}
	columns := r.db.Present(table, "parent_id", "fork_session_id", "directory", "title", "version", "time_created")
	return r.db.First("SELECT "+columns+" FROM "+table+" WHERE id = ?", r.ID)
}

// begin takes up a session's row, and reports whether its messages can be read.
func (r *reader) begin(row database.Row) bool {
	if !row.Exists() {
		return false
	}
	r.context = agents.Context{
		Place: agents.Place{Cwd: agents.Directory(row.Text("directory"))}, Client: id, Session: r.ID, Conversation: r.ID,
		ParentThread: row.Text("parent_id"), Version: row.Text("version"), Started: row.Int("time_created") * 1000,
	}
	if r.context.ParentThread != "" {
		r.context.Sidechain = agents.True
	}
	r.Log.Link(r.ID, row.Text("parent_id"))
	r.Log.Link(r.ID, row.Text("fork_session_id"))
	r.Log.WorkedIn(r.ID, r.context.Place, r.context.Started)
	if r.context.Cwd == "" {
		r.LeaveOut()
		return false
	}
	if r.State.First.Count+r.State.Second.Count > 0 {
		r.addTitle()
	}
	return true
}

// addTitle adds the session's title once, unless it is the one that stands in until a model has chosen one.
func (r *reader) addTitle() {
	if !strings.HasPrefix(r.title, "New session - ") && !strings.HasPrefix(r.title, "Child session - ") {
		r.Log.AddTitle(r.context, r.title)
	}
	r.title = ""
}

// newMessage starts a message. One that is older than its session was copied by a fork.
func (r *reader) newMessage(row database.Row, role string) agents.Message {
	micros := row.Int("time_created") * 1000
	return agents.Message{
		Context: r.context, ID: row.Text("id"), Role: role, Time: micros, Replayed: micros < r.context.Started,
	}
}

// hold keeps the position before an unfinished message, which is then read again when the session changes.
func (r *reader) hold(message *agents.Message) {
	if r.IsIdle && !r.isHeld && message.Role == "assistant" {
		r.State.Stalled = message.ID
		r.Settle()
	}
	r.isHeld = true
	r.Wait()
	if !r.hasSequence() {
		r.Watch()
	}
}

// hasSequence reports whether the session has the number that rises when one of its rows changes in place.
func (r *reader) hasSequence() bool {
	return r.db.Has("event_sequence", "aggregate_id", "seq") &&
		r.db.First("SELECT seq FROM event_sequence WHERE aggregate_id = ?", r.ID).Exists()
}

// add adds a message with its tokens.
func (r *reader) add(message *agents.Message) {
	var apart agents.Usage
	if len(message.Blocks) == 0 || message.ID == r.State.Stalled {
		apart = message.TakeUsage()
	}
	if len(message.Blocks) > 0 {
		if !message.Replayed && r.title != "" {
			r.addTitle()
		}
		r.Log.Add(message)
	}
	if !message.Replayed {
		r.Log.AddUsage(message.Context, message.ID+":usage", message.Time, apart)
	}
}

// passes moves a position past a message, unless one is unfinished. It reports whether the page has room.
func (r *reader) passes(at *position, order int64, messageID string) bool {
	if r.isHeld {
		return true
	}
	*at = position{order, messageID, at.Count + 1}
	return r.Settle()
}

var (
	tokenKeys = agents.UsageKeys{
		agents.InputTokens: "input", agents.OutputTokens: "output", agents.ReasoningTokens: "reasoning",
		agents.TotalTokens: "total",
	}
	cacheKeys = agents.UsageKeys{agents.CacheReadTokens: "read", agents.CacheWriteTokens: "write"}
)

func usageOf(data jsonscan.Value) agents.Usage {
	tokens := data.Get("tokens")
	return tokenKeys.Read(tokens).Plus(cacheKeys.Read(tokens.Get("cache"))).PlusReasoning()
}
