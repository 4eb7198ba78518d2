package opencode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/base/statefile"
	"hypkit/lib/format/jsonscan"
)

// This file reads the tables of 2.x.

var (
	secondMessages = "SELECT id, type, seq, time_created, " + database.Bounded("data") +
		" FROM session_message WHERE session_id = ? AND seq >= ? ORDER BY seq"
	secondParts = "SELECT " + database.Bounded("data") + " FROM session_part WHERE message_id = ? ORDER BY ordinal"
)

// secondRoles gives the role of each type of message that has rows.
var secondRoles = map[string]string{
	"user": "user", "synthetic": "user", "skill": "user", "system": "system", "shell": "tool",
	"assistant": "assistant", "compaction": "assistant",
}

func (r *reader) secondHasShifted() bool {
	const count = "SELECT count(*) AS n FROM session_message WHERE session_id = ? AND seq <= ?"
	at := r.State.Second
	return at.Count > 0 && r.db.First(count, r.ID, at.Order).Int("n") != at.Count
}

func (r *reader) readSecond() {
	at := &r.State.Second
	next := at.Order + min(at.Count, 1)
	latest := r.context.Cwd
	r.context.Cwd = r.directoryAt(next, latest)
	for row := range r.db.Rows(secondMessages, r.ID, next) {
		data := row.JSON("data")
		switch kind := row.Text("type"); {
		case data == nil:
			r.Damaged()
		case kind == "location-switched":
			r.tellMove(data, row.Int("time_created")*1000)
			r.context.Cwd = r.directoryAt(row.Int("seq")+1, latest)
		case secondRoles[kind] != "" && !r.isInFirst(row.Text("id")):
			r.addSecond(row, data)
		}
		if !r.passes(at, row.Int("seq"), "") {
			return
		}
	}
}

// isInFirst reports whether a message is the upgrade's copy, whose parts would have new ids.
func (r *reader) isInFirst(messageID string) bool {
	return r.db.Has("session") && r.db.First("SELECT id FROM message WHERE id = ?", messageID).Exists()
}

// directoryAt returns where the session was at some seq. A move overwrites the session's own directory, so
// only the next move can tell.
func (r *reader) directoryAt(seq int64, latest string) string {
	const move = `SELECT data FROM session_message WHERE session_id = ? AND type = 'location-switched' AND seq >= ?
		ORDER BY seq`
	return cmp.Or(directoryIn(r.db.First(move, r.ID, seq).JSON("data").Get("previous")), latest)
}

func directoryIn(object jsonscan.Value) string {
	return agents.Directory(object.Get("location").Get("directory").Text())
}

func (r *reader) tellMove(data jsonscan.Value, micros int64) {
	r.Log.WorkedIn(r.ID, agents.Place{Cwd: directoryIn(data.Get("previous"))}, micros)
	r.Log.WorkedIn(r.ID, agents.Place{Cwd: directoryIn(data)}, micros)
}

func (r *reader) addSecond(row database.Row, data jsonscan.Value) {
	kind := row.Text("type")
	message := r.newMessage(row, secondRoles[kind])
	message.Type = kind
	isOver := r.isOverInSecond(row, data)
	if !isOver {
		r.hold(&message)
	}
	model := data.Get("model")
	message.Model = agents.Name(model.Get("id"), "")
	message.Provider = agents.Name(model.Get("providerID"), "")
	if !r.isCountedByClaude(model) {
		message.Usage = usageOf(data)
	}
	for i, p := range r.partsOf(kind, message.ID, data) {
		r.addPart(&message, message.ID+":"+strconv.Itoa(i), p, isOver)
	}
	if kind == "compaction" {
		message.IsCompactSummary = agents.True
	}
	if kind == "user" {
		r.tellBareAttachments(message.Cwd, data.Get("text").Text())
	}
	for file := range data.Get("files").Elements() {
		r.attach(message.Cwd, file.Get("uri"))
		r.attach(message.Cwd, file.Get("source").Get("uri"))
	}
	r.add(&message)
}

// isOverInSecond reports whether a message is final, or was given up. A command may rightly run on while
// later responses come.
func (r *reader) isOverInSecond(row database.Row, data jsonscan.Value) bool {
	const later = `SELECT seq FROM session_message WHERE session_id = ? AND type = 'assistant' AND seq > ?
		AND time_created >= ?`
	var givenUpAt int64
	switch row.Text("type") {
	case "assistant":
		if !data.Get("time").Get("completed").IsNull() {
			return true
		}
	case "shell", "compaction":
		if !data.Get("status").Is("running") {
			return true
		}
		givenUpAt = row.Int("time_created") + time.Hour.Milliseconds()
	default:
		return true
	}
	return r.db.First(later, r.ID, row.Int("seq"), givenUpAt).Exists()
}

func (r *reader) partsOf(kind, messageID string, data jsonscan.Value) (parts []part) {
	text := jsonscan.Value(`"text"`)
	switch kind {
	case "assistant":
		if r.db.Has("session_part", "message_id", "ordinal", "data") {
			for row := range r.db.Rows(secondParts, messageID) {
				parts = append(parts, parsePart(jsonscan.New(row.JSON("data"))))
			}
		}
		if parts == nil {
			content := jsonscan.New(data.Get("content"))
			for range content.Elements() {
				parts = append(parts, parsePart(content))
			}
		}
		return parts
	case "shell":
		return []part{commandOf(messageID, data)}
	case "compaction":
		return []part{{kind: text, text: data.Get("summary")}}
	}
	return []part{{kind: text, text: data.Get("text")}}
}

// commandOf returns a command that the user ran as the call that a model would have made.
func commandOf(messageID string, data jsonscan.Value) part {
	orNull := func(value jsonscan.Value) []byte {
		if value == nil {
			return []byte("null")
		}
		return value
	}
	status := `"completed"`
	if data.Get("status").Is("running") {
		status = `"running"`
	}
	output := data.Get("output")
	if output.IsObject() {
		output = output.Get("output")
	}
	state := slices.Concat([]byte(`{"status":`+status+`,"input":{"command":`), orNull(data.Get("command")),
		[]byte(`},"output":`), orNull(output), []byte(`,"metadata":{"exit":`), orNull(data.Get("exit")), []byte("}}"))
	callID := jsonscan.AppendJavaScriptString(nil, messageID)
	return part{kind: jsonscan.Value(`"tool"`), tool: jsonscan.Value(`"shell"`), callID: callID, state: state}
}

// tellBareAttachments tells of the files that `opencode run --file` put in a prompt. It keeps only the last part of a
// path, so a file that isn't in the session's own directory may have come from anywhere.
func (r *reader) tellBareAttachments(cwd, prompt string) {
	for _, rest := range strings.Split(prompt, `<file name="`)[1:] {
		name, _, _ := strings.Cut(rest, `">`)
		if !strings.Contains(name, "/") && !statefile.Exists(filepath.Join(cwd, name)) {
			r.Log.SawUnknown(r.ID, "an attachment whose directory OpenCode didn't keep")
		}
	}
}
