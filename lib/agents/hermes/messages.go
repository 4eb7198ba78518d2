package hermes

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

// readMessages reports whether it came to the end, with no turn under way.
func (r *reader) readMessages() (isOver bool) {
	columns := r.db.Present("messages", "id", "role", "reasoning", "tool_calls", "tool_call_id", "tool_name",
		"timestamp", "active", "compacted", "message_uid", "codex_message_items", "_compressed_summary")
	query := "SELECT " + columns + ", " + database.Bounded("content") +
		" FROM messages WHERE session_id = ? AND id > ? ORDER BY id"
	openFrom := r.firstOpenRow()
	isOver = true
	for row := range r.db.Rows(query, r.ID, r.State.After) {
		if row.Int("id") >= openFrom {
			isOver = false
			r.Wait()
		}
		r.addRow(row)
		if isOver {
			r.State.After = row.Int("id")
			if !r.Settle() {
				return false
			}
		}
	}
	return isOver
}

// firstOpenRow returns the id from which rows may still be rewritten. A turn is over once the model has stopped,
// another prompt has come, or the session has ended.
func (r *reader) firstOpenRow() int64 {
	const none = 1 << 62
	if r.IsIdle || !r.row.IsNull("ended_at") {
		return none
	}
	openFrom := int64(none)
	query := "SELECT " + r.db.Present("messages", "id", "role", "finish_reason") +
		" FROM messages WHERE session_id = ? AND id > ? ORDER BY id DESC"
	for row := range r.db.Rows(query, r.ID, r.State.After) {
		if row.Text("finish_reason") == "stop" {
			break
		}
		openFrom = row.Int("id")
		if row.Text("role") == "user" {
			break
		}
	}
	return openFrom
}

// isUndone reports whether an undo or a retry took a row back.
func isUndone(row database.Row) bool { return isInactive(row) && row.Int("compacted") == 0 }

func isInactive(row database.Row) bool { return !row.IsNull("active") && row.Int("active") == 0 }

// addRow adds a message for each part of a row.
func (r *reader) addRow(row database.Row) {
	if row.Oversized("content") {
		r.Damaged()
	}
	message := agents.Message{Context: r.context, Role: row.Text("role"), Time: microsOf(row.Float("timestamp"))}
	rowID, isCopy := r.originalOf(row)
	isCopy = r.isImported(message.Time) || isCopy
	r.State.HasOwn = r.State.HasOwn || !isCopy
	message.Replayed = isCopy || isUndone(row)
	message.UUID = strconv.FormatInt(rowID, 10)
	if row.Int("_compressed_summary") != 0 || strings.HasPrefix(row.Text("content"), "[CONTEXT COMPACTION") {
		message.IsCompactSummary = agents.True
	}
	for n, block := range blocksOf(row) {
		message.ID = fmt.Sprintf("%s-%d-%d", r.context.Session, rowID, n)
		message.Blocks = []agents.Block{block}
		r.Log.Add(&message)
	}
}

// isImported reports whether a row was copied from another client. Those are written in one go when the session
// is made, and whatever follows a pause was said in Hermes.
func (r *reader) isImported(micros int64) bool {
	const pause = 3 * time.Second
	if importedSources[r.context.Entrypoint] == "" || r.State.HasOwn {
		return false
	}
	if micros-max(r.State.Copied, r.context.Started) > pause.Microseconds() {
		return false
	}
	r.State.Copied = micros
	return true
}

func blocksOf(row database.Row) (blocks []agents.Block) {
	if reasoning := row.Text("reasoning"); reasoning != "" {
		blocks = append(blocks, agents.TextOf(agents.ThinkingBlock, reasoning))
	}
	for call := range row.JSON("tool_calls").Elements() {
		if call.IsObject() {
			blocks = append(blocks, callOf(call))
		}
	}
	text := textOf(row)
	if row.Text("role") == "tool" {
		return append(blocks, agents.Block{
			Type: agents.ResultBlock, CallID: row.Text("tool_call_id"), ToolName: row.Text("tool_name"),
			Text: text, HasText: true,
		})
	}
	if text != "" || row.Text("content") != "" {
		blocks = append(blocks, agents.TextOf(agents.TextBlock, text))
	}
	return blocks
}

func callOf(call jsonscan.Value) agents.Block {
	function := call.Get("function")
	if !function.IsObject() {
		function = call
	}
	arguments := function.Get("arguments")
	if inner := jsonscan.Parse(arguments.AppendText(nil)); inner != nil {
		arguments = inner
	}
	callID := cmp.Or(agents.Name(call.Get("id"), ""), agents.Name(call.Get("call_id"), ""))
	return agents.CallOf(callID, agents.Name(function.Get("name"), ""), arguments)
}

// textOf returns a row's text, which may be among images, in a tool's JSON, or only in the items that Codex's
// API returned.
func textOf(row database.Row) string {
	content := row.Text("content")
	if parts, isList := strings.CutPrefix(content, "\x00json:"); isList {
		value := jsonscan.Parse([]byte(parts))
		if value.IsArray() {
			return agents.JoinTexts(value)
		}
		return agents.OutputText(value)
	}
	if result := row.JSON("content"); result.IsObject() && row.Text("role") == "tool" {
		if text := cmp.Or(result.Get("output").Text(), result.Get("content").Text()); text != "" {
			return strings.TrimSuffix(text+"\n"+result.Get("error").Text(), "\n")
		}
	}
	if content != "" {
		return content
	}
	var texts []string
	for item := range row.JSON("codex_message_items").Elements() {
		texts = append(texts, agents.JoinTexts(item.Get("content")))
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}
