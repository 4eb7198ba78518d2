package hermes_test

import (
	"fmt"
	"path/filepath"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const (
	client   = "hermes"
	oneTurn  = "[800 100 1200 60 14]"
	twoTurns = "[1600 200 2400 120 28]"
)

const schema = `
	CREATE TABLE schema_version (version);
	CREATE TABLE sessions (id PRIMARY KEY, source, user_id DEFAULT '` + owner.SignIn + `', model DEFAULT 'm',
		model_config, parent_session_id, started_at, ended_at, cwd, title, chat_type, input_tokens DEFAULT 0,
		output_tokens DEFAULT 0, cache_read_tokens DEFAULT 0, cache_write_tokens DEFAULT 0, reasoning_tokens DEFAULT 0);
	CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content, reasoning, tool_calls,
		tool_call_id, tool_name, timestamp, finish_reason, active DEFAULT 1, compacted DEFAULT 0, message_uid);`

// history plans the writes that Hermes makes.
type history struct {
	Writes
	now     float64 // in seconds
	hasUIDs bool
}

func newHistory(m *Machine, name string) *history {
	m.Write(".hermes/auth.json", owner.SignIn)
	return &history{Writes: Writes{Database: m.Database(".hermes/"+name, schema)}, now: 1_790_000_000, hasUIDs: true}
}

func start(t *testing.T) (owner.Machine, *history) {
	m := owner.New(t)
	return m, newHistory(m.Machine, "state.db")
}

func (h *history) write(statement string, arguments ...any) {
	h.Then(func() { h.Database.Exec(statement, arguments...) })
}

// begin starts a session of the command line in Work, unless the row says otherwise.
func (h *history) begin(id string, changes Object) {
	h.now++
	row := Object{"id": id, "source": "cli", "cwd": owner.Work, "started_at": h.now}
	for column, value := range changes {
		row[column] = value
	}
	h.Then(func() { h.Database.Put("sessions", row) })
}

func (h *history) say(session, role string, row Object) {
	h.now++
	row["session_id"] = session
	row["role"] = role
	row["timestamp"] = h.now
	if h.hasUIDs {
		row["message_uid"] = fmt.Sprint(h.now)
	}
	h.Then(func() { h.Database.Put("messages", row) })
}

// turn is a prompt, a call, its result, and an answer that is completed in place.
func (h *history) turn(session, prompt string, arguments Object) {
	call := Object{"id": "c", "function": Object{"name": "terminal", "arguments": JSON(arguments)}}
	h.say(session, "user", Object{"content": prompt})
	h.say(session, "assistant", Object{"tool_calls": List{call}, "finish_reason": "tool_calls"})
	h.say(session, "tool", Object{"content": `{"output":"done"}`, "tool_call_id": "c", "tool_name": "terminal"})
	h.say(session, "assistant", Object{"content": "All", "reasoning": "Hm."})
	h.write(`UPDATE messages SET content = 'All done.', finish_reason = 'stop' WHERE timestamp = ?2;
		UPDATE sessions SET input_tokens = input_tokens + 800, output_tokens = output_tokens + 100,
			cache_read_tokens = cache_read_tokens + 1200, cache_write_tokens = cache_write_tokens + 60,
			reasoning_tokens = reasoning_tokens + 14 WHERE id = ?1`, session, h.now)
}

func (h *history) end(session string) {
	h.write("UPDATE sessions SET ended_at = ? WHERE id = ?", h.now, session)
}

// copyRows inserts a session's rows again under new ids: in another session as a branch does, or in the same
// as a compaction does.
func (h *history) copyRows(from, to string) {
	const columns = "role, content, reasoning, tool_calls, tool_call_id, tool_name, timestamp, finish_reason, message_uid"
	h.write(`UPDATE messages SET active = 0, compacted = 1 WHERE session_id = ?1 AND ?1 = ?2;
		INSERT INTO messages (session_id, `+columns+") SELECT ?2, "+columns+" FROM messages WHERE session_id = ?1", from, to)
}

var list = Object{"command": "ls"}

func TestATurnOfAProfileIsReadFromTheLogAlone(t *testing.T) {
	m := owner.New(t)
	h := newHistory(m.Machine, "profiles/coder/state.db")
	h.begin("a", nil)
	h.turn("a", "\x00json:"+JSON(List{Object{"type": "text", "text": "go"}, Object{"type": "image_url"}}), list)
	h.end("a")
	h.DoAll()
	m.Import(client)
	m.Equal(m.Fields("part_id", "content_text", "tool_name", "tool_args.command"), []string{
		"hermes-a-1-0#0:go::", "hermes-a-2-0#0::terminal:ls", "hermes-a-3-0#0:done:terminal:", "hermes-a-4-0#0:Hm.::",
		"hermes-a-4-1#0:All done.::", "hermes-a-session_end#0:::",
	})
	m.Equal(m.Tokens(), oneTurn)
	m.Equal(m.Leaving(), "[hermes-a]")
}

func TestTotalsAreCountedOnceThoughASessionIsResumedOrNeverEnds(t *testing.T) {
	m, h := start(t)
	h.begin("a", nil)
	h.turn("a", "one", list)
	h.end("a")
	h.DoAll()
	m.Import(client)
	h.write("UPDATE sessions SET ended_at = NULL")
	h.turn("a", "two", list)
	h.DoAll()
	m.Import(client)
	m.Equal(m.Tokens(), oneTurn)
	m.Idle()
	m.Import(client)
	m.Equal(m.Tokens(), twoTurns)
	h.end("a")
	h.DoAll()
	m.Import(client)
	m.Equal(m.Tokens(), twoTurns)
}

func TestCopiesAndWhatWasUndoneGiveNoRows(t *testing.T) {
	for _, hasUIDs := range []bool{true, false} {
		m, h := start(t)
		h.hasUIDs = hasUIDs
		h.begin("a", nil)
		h.turn("a", "one", list)
		h.begin("b", Object{"parent_session_id": "a", "model_config": Object{"_branched_from": "a"}})
		h.copyRows("a", "b")
		h.turn("b", "two", list)
		h.copyRows("a", "a")
		h.say("a", "user", Object{"content": owner.SignIn, "active": 0})
		h.Finish()
		m.Import(client)
		m.Equal(m.Fields("content_text"), "[    All done. All done. Hm. Hm. done done one two]")
		m.Equal(m.Tokens(), twoTurns)
	}
}

func TestWhatHasTouchedAMarkedDirectoryStays(t *testing.T) {
	for name, plan := range map[string]func(m owner.Machine, h *history){
		"a command's directory": func(_ owner.Machine, h *history) {
			h.begin("a", nil)
			h.turn("a", "one", Object{"command": "ls", "workdir": owner.Diary})
		},
		"moved out of it": func(m owner.Machine, h *history) {
			h.begin("a", Object{"cwd": owner.Diary})
			h.DoAll()
			m.Import(client)
			h.write("UPDATE sessions SET cwd = ?", owner.Work)
			h.turn("a", "one", list)
		},
		"a branch": func(_ owner.Machine, h *history) {
			h.begin("a", Object{"cwd": owner.Diary})
			h.begin("b", Object{"parent_session_id": "a"})
			h.turn("b", "one", list)
		},
		"a service's chats": func(m owner.Machine, h *history) {
			m.Do("hyp-policy", "dir", filepath.Join(m.Home, ".hermes/channels/signal"), "local-only")
			h.begin("a", Object{"source": "signal", "cwd": nil})
			h.turn("a", "one", list)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, h := start(t)
			plan(m, h)
			h.begin("open", Object{"source": "telegram", "cwd": nil})
			h.turn("open", "one", list)
			h.DoAll()
			m.Equal(m.Import(client).Get("rows"), 10)
			m.Equal(m.Leaving(), "[hermes-open]")
		})
	}
}

func TestAGroupAndWhatWasSplitFromItAreNotRecorded(t *testing.T) {
	m, h := start(t)
	h.begin("a", Object{"source": "slack", "chat_type": "group", "title": owner.SignIn})
	h.turn("a", owner.SignIn, list)
	h.begin("b", Object{"parent_session_id": "a"})
	h.turn("b", owner.SignIn, list)
	h.end("a")
	h.Finish()
	m.Equal(m.Import(client).Get("[rows,unplaced_sessions]"), "[0,2]")
}

func TestATurnThatRanInCodexIsCountedThereAndUnderBothOptOuts(t *testing.T) {
	for _, c := range []struct{ added, optedOut string }{{client, "codex"}, {"codex", client}} {
		m, h := start(t)
		m.WriteIdle(CodexFile, CodexHeader("t1", `,"originator":"hermes"`), CodexSays("user", "go"))
		h.begin("a", Object{"model_config": Object{"codex_thread_id": "t1"}})
		h.turn("a", "go", list)
		h.Finish()
		m.Import(c.added)
		m.Equal(m.Tokens(), "[0 0 0 0 0]")
		m.Equal(len(m.Leaving()), 1)
		m.Do("hyp-policy", "client", c.optedOut, "local-only")
		m.Equal(m.Leaving(), "[]")
	}
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	m, h := start(t)
	h.Database.Exec("INSERT INTO schema_version VALUES (99)")
	m.CheckRefused(client, "Hermes that hypkit doesn't know (schema 99)")
}

func busyHistory(m *Machine) *Writes {
	h := newHistory(m, "state.db")
	h.begin("a", Object{"title": "Files"})
	h.begin("chat", Object{"source": "telegram", "cwd": nil})
	h.turn("a", "one", list)
	h.turn("chat", "two", list)
	h.begin("b", Object{"parent_session_id": "a", "model_config": Object{"_branched_from": "a"}})
	h.copyRows("a", "b")
	h.turn("b", "three", list)
	h.copyRows("a", "a")
	h.turn("a", "four", list)
	h.end("a")
	h.turn("chat", "five", list)
	return &h.Writes
}

func TestAnyWayOfCuttingGivesTheRowsOfOneRun(t *testing.T) {
	CheckEveryCut(t, client, busyHistory)
	CheckGrowth(t, client, func(m *Machine, _ uint64) Growing { return busyHistory(m) })
}
