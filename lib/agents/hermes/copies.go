package hermes

import (
	"strconv"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents/database"
)

// This file finds the rows that a compaction or a branch has inserted again under new ids.

// originals holds the rows of which a session's may be copies, by each key that a copy would share.
type originals map[uint64]original

type original struct {
	id       int64
	isUndone bool // and in this session
}

// originalOf returns the id under which a row is recorded, and whether it is a copy that gives no row.
//
// An original that was taken back may or may not have been recorded before that. Its copy takes its id, and so
// is recorded in its place or dropped as a repeat.
func (r *reader) originalOf(row database.Row) (rowID int64, isCopy bool) {
	rowID = row.Int("id")
	keys := keysOf(row)
	isBranching := r.config.Get("_branched_from").IsString() && !r.State.HasOwn
	if !isBranching {
		keys = keys[:1]
	}
	for _, key := range keys {
		switch first, found := r.originals()[key]; {
		case !found || first.id >= rowID:
		case first.isUndone:
			return first.id, false
		default:
			return rowID, true
		}
	}
	return rowID, false
}

// keysOf returns what a row shares with its copies: its uid, or else its content and time. A branch's may
// share only the content, which is the second key.
func keysOf(row database.Row) []uint64 {
	if uid := row.Text("message_uid"); uid != "" {
		return []uint64{xxh3.HashString(uid)}
	}
	var content uint64
	for _, column := range []string{"role", "content", "tool_calls", "tool_call_id"} {
		content = xxh3.HashSeed(row.Bytes(column), content)
	}
	return []uint64{xxh3.HashStringSeed(strconv.FormatInt(microsOf(row.Float("timestamp")), 10), content), content}
}

// originals reads the rows of the session's ancestors, and those of its own that are no longer active.
func (r *reader) originals() originals {
	if r.earlier != nil {
		return r.earlier
	}
	r.earlier = originals{}
	columns := r.db.Present("messages", "id", "role", "timestamp", "tool_calls", "tool_call_id", "active", "compacted")
	content := "content"
	if r.db.Has("messages", "message_uid") {
		content = "message_uid, iif(message_uid IS NULL, content, NULL) AS content"
	}
	query := "SELECT " + columns + ", " + content + " FROM messages WHERE session_id = ?"
	note := func(row database.Row, isUndone bool) {
		for _, key := range keysOf(row) {
			if first, found := r.earlier[key]; !found || row.Int("id") < first.id {
				r.earlier[key] = original{row.Int("id"), isUndone}
			}
		}
	}
	r.Aside(func() {
		if r.db.Has("messages", "active") {
			for row := range r.db.Rows(query+" AND active = 0", r.ID) {
				note(row, isUndone(row))
			}
		}
		for _, session := range r.ancestors() {
			for row := range r.db.Rows(query, session) {
				note(row, false)
			}
		}
	})
	return r.earlier
}
