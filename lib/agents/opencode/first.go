package opencode

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

// This file reads the tables of 1.x.

var (
	firstMessages = "SELECT id, time_created, " + database.Bounded("data") +
		" FROM message WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id"
	firstParts = "SELECT id, " + database.Bounded("data") + " FROM part WHERE message_id = ? ORDER BY id"
)

func (r *reader) firstHasShifted() bool {
	const count = "SELECT count(*) AS n FROM message WHERE session_id = ? AND (time_created, id) <= (?, ?)"
	at := r.State.First
	return at.Count > 0 && r.db.First(count, r.ID, at.Order, at.ID).Int("n") != at.Count
}

// readFirst reports whether the page has room for more. If the session has gone on in 2.x, nothing that 1.x
// left unfinished holds it up.
func (r *reader) readFirst(isUpgraded bool) bool {
	at := &r.State.First
	for row := range r.db.Rows(firstMessages, r.ID, at.Order, at.ID) {
		data := row.JSON("data")
		switch role := data.Get("role"); {
		case role.Is("user"), role.Is("assistant"):
			r.addFirst(row, data, isUpgraded)
		case data == nil:
			r.Damaged()
		}
		if !r.passes(at, row.Int("time_created"), row.Text("id")) {
			return false
		}
	}
	return true
}

func (r *reader) addFirst(row database.Row, data jsonscan.Value, isUpgraded bool) {
	message := r.newMessage(row, data.Get("role").Text())
	isResponse := message.Role == "assistant"
	isOver := !data.Get("time").Get("completed").IsNull() || !data.Get("error").IsNull() ||
		r.isAnswered(row) || isUpgraded && r.wentOnInSecond(row)
	if isResponse {
		message.Model = agents.Name(data.Get("modelID"), "")
		message.Provider = agents.Name(data.Get("providerID"), "")
		message.Usage = usageOf(data)
		if cwd := agents.Directory(data.Get("path").Get("cwd").Text()); cwd != "" {
			message.Cwd = cwd
		}
		if data.Get("summary").IsTrue() {
			message.IsCompactSummary = agents.True
		}
	} else {
		message.Provider = agents.Name(data.Get("model").Get("providerID"), "")
	}
	if !isOver && isResponse {
		r.hold(&message)
	}
	r.isHeld = r.isHeld || !isOver // a prompt's parts come after it, each of them whole
	r.Log.WorkedIn(r.ID, message.Place, message.Time)
	for row := range r.db.Rows(firstParts, message.ID) {
		s := jsonscan.New(row.Bytes("data"))
		if p := parsePart(s); s.Done() {
			r.addPart(&message, row.Text("id"), p, isOver)
		} else {
			r.Damaged()
		}
	}
	if r.State.First.Count == 0 && len(message.Blocks) > 0 {
		r.findOriginal(&message)
	}
	r.add(&message)
}

// isAnswered reports whether a later response has begun.
func (r *reader) isAnswered(row database.Row) bool {
	const later = `SELECT id FROM message WHERE session_id = ? AND (time_created, id) > (?, ?)
		AND json_valid(data) AND data ->> 'role' = 'assistant' ORDER BY time_created, id`
	return r.db.First(later, r.ID, row.Int("time_created"), row.Text("id")).Exists()
}

func (r *reader) wentOnInSecond(row database.Row) bool {
	const later = "SELECT seq FROM session_message WHERE session_id = ? AND time_created > ? AND type = 'assistant'"
	return r.db.First(later, r.ID, row.Int("time_created")).Exists()
}

// findOriginal links a fork to the sessions that open with the same message, since nothing names its source.
func (r *reader) findOriginal(first *agents.Message) {
	r.OpensWith(xxh3.HashString(fmt.Sprint(first.Time, first.Blocks[0].Text)))
	if first.Replayed {
		for _, other := range r.Lookalikes() {
			r.Log.Link(r.ID, other)
		}
	}
}
