package openclaw_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const (
	client   = "openclaw"
	folder   = ".openclaw/agents/main/"
	mainKey  = "agent:main:main"
	groupKey = "agent:main:slack:group:G1"
	oneTurn  = "[800 100 1200 60 14]"
)

const schema = `
	PRAGMA user_version = 23;
	CREATE TABLE auth_profile_store (store_json);
	INSERT INTO auth_profile_store VALUES ('` + owner.SignIn + `');
	CREATE TABLE session_nodes (session_key PRIMARY KEY, current_session_id, entry_json, fork_source_session_id);
	CREATE TABLE session_windows (session_id PRIMARY KEY, session_key, previous_session_id, reason, created_at,
		updated_at, chat_type, spawned_by, hook_external_content_source);
	CREATE TABLE transcript_rewrite_watermarks (session_id PRIMARY KEY, generation);
	CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq));`

var list = Object{"command": "ls"}

type session struct {
	Entries
	id           string
	window, node Object // its rows
	stored       int    // entries
}

// begin returns a session with one turn.
func begin(id, key string) *session {
	s := &session{id: id, Entries: Entries{IDPrefix: "long-id-" + id}}
	s.window = Object{"session_id": id, "session_key": key, "created_at": 1}
	s.node = Object{"session_key": key, "current_session_id": id, "entry_json": Object{}}
	s.Add("session", Object{"version": 4, "id": id, "cwd": "/home/dev/.openclaw/workspace"})
	s.Turn("go", list, nil)
	return s
}

type history struct{ Writes }

func newHistory(m *Machine) *history {
	m.Write(folder+"agent/auth-profiles.json", owner.SignIn)
	return &history{Writes{Database: m.Database(folder+"agent/openclaw-agent.sqlite", schema)}}
}

// plan plans the writing of what a session has gained. Every third entry is compressed.
func (h *history) plan(s *session) {
	h.Then(func() {
		h.Database.Put("session_windows", s.window)
		h.Database.Put("session_nodes", s.node)
	})
	for ; s.stored < len(s.All); s.stored++ {
		entry := JSON(s.All[s.stored])
		row := Object{"session_id": s.id, "seq": s.stored, "created_at": s.stored + 1, "event_json": entry}
		if s.stored%3 == 1 {
			row["event_json"] = nil
			row["event_zstd"] = zstd.EncodeTo(nil, []byte(entry))
		}
		h.Then(func() { h.Database.Put("transcript_events", row) })
	}
}

// machineWith returns a machine whose database has the sessions.
func machineWith(t *testing.T, sessions ...*session) (owner.Machine, *history) {
	m := owner.New(t)
	h := newHistory(m.Machine)
	for _, s := range sessions {
		h.plan(s)
	}
	h.DoAll()
	return m, h
}

func TestATurnIsReadFromTheLogAloneAndItsOlderFileRepeatsNothing(t *testing.T) {
	s := begin("a", mainKey)
	m, _ := machineWith(t, s)
	m.Import(client)
	m.Equal(m.Fields("part_id", "content_text", "tool_name", "tool_args.command"), []string{
		"long-id-a1#0:go::", "long-id-a2#0::exec:ls", "long-id-a3#0:done:exec:", "long-id-a4#0:Hm.::",
		"long-id-a4#1:All done.::",
	})
	m.WriteIdle(folder+"sessions/a.jsonl", s.Lines()...)
	m.Equal(m.Import(client).Get("[rows,duplicates]"), "[0,5]")
	m.Equal(m.Tokens(), oneTurn)
	m.Equal(m.Leaving(), "[a]")
}

func TestOlderResetAndColdFilesAreReadThoughTheirShortIDsRepeat(t *testing.T) {
	m := owner.New(t)
	linesOf := func(id string) []string {
		return strings.Split(strings.ReplaceAll(strings.Join(begin(id, mainKey).Lines(), "\n"), "long-id-"+id, ""), "\n")
	}
	m.WriteIdle(folder+"sessions/a.jsonl", linesOf("a")...)
	m.WriteIdle(folder+"sessions/b.jsonl.reset.2026-11-02", linesOf("b")...)
	var cold []byte
	for _, line := range linesOf("c") {
		cold = append(cold, JSON(Object{"kind": "event", "row": Object{"event_json": line}})+"\n"...)
	}
	m.Write(folder+"sessions/cold/f00d.jsonl.zst", string(zstd.EncodeTo(nil, cold)))
	m.Equal(m.Import(client).Get("rows"), 15)
	m.Equal(m.Leaving(), "[a b c]")
}

func TestWhatHasTouchedAMarkedDirectoryFromTheWorkspaceStays(t *testing.T) {
	marked := begin("marked", "agent:main:marked")
	marked.Turn("more", Object{"command": "ls", "workdir": owner.Diary}, nil)
	for name, touch := range map[string]func(s *session){
		"a result's directory": func(s *session) { s.Turn("more", list, Object{"cwd": owner.Diary}) },
		"a file":               func(s *session) { s.Turn("more", Object{"path": owner.Diary + "/may.md"}, nil) },
		"spawned there":        func(s *session) { s.node["entry_json"] = Object{"spawnedCwd": owner.Diary} },
		"a subagent":           func(s *session) { s.window["spawned_by"] = "agent:main:marked" },
		"a fork":               func(s *session) { s.node["fork_source_session_id"] = "marked" },
		"going on from it":     func(s *session) { s.window["previous_session_id"] = "marked" },
	} {
		t.Run(name, func(t *testing.T) {
			s := begin("a", mainKey)
			touch(s)
			afresh := begin("afresh", "agent:main:marked")
			afresh.window["previous_session_id"] = "marked"
			afresh.window["reason"] = "reset"
			afresh.window["created_at"] = 2
			marked.stored = 0
			m, _ := machineWith(t, marked, s, afresh)
			m.Equal(m.Import(client).Get("rows").Int() >= 20, true)
			m.Equal(m.Leaving(), "[afresh]")
		})
	}
}

func TestOtherPeoplesSessionsAreCountedAndNotRecorded(t *testing.T) {
	for column, value := range map[string]string{
		"session_key": groupKey, "chat_type": "channel", "spawned_by": groupKey, "hook_external_content_source": "gmail",
	} {
		s := begin("a", "agent:main:other")
		s.window[column] = value
		m, _ := machineWith(t, s, begin("direct", mainKey))
		m.Equal(m.Import(client).Get("[rows,unplaced_sessions]"), "[5,1]")
		m.WriteIdle(folder+"sessions/a.jsonl.reset.2026-11-02", s.Lines()...)
		m.Equal(m.Import(client).Get("rows"), 0)
		m.Equal(m.Leaving(), "[direct]")
	}
}

func TestFilesOfGroupsAndOfDeletedSessionsAreNotRecorded(t *testing.T) {
	m := owner.New(t)
	m.Write(folder+"sessions/sessions.json", JSON(Object{groupKey: Object{"sessionId": "indexed"}}))
	m.WriteIdle(folder+"sessions/indexed.jsonl", begin("indexed", "").Lines()...)
	m.WriteIdle(folder+"sessions/gone.jsonl.deleted.2026-11-02", begin("gone", "").Lines()...)
	reset := begin("reset", "")
	reset.Say("user", Object{"content": `Conversation info: {"is_group_chat": true}`})
	m.WriteIdle(folder+"sessions/reset.jsonl.reset.2026-11-02", reset.Lines()...)
	m.Equal(m.Import(client).Get("[rows,unplaced_sessions]"), "[0,3]")
}

func drivenBy(provider string) *session {
	s := begin("a", mainKey)
	s.All = s.All[:1]
	s.Provider = provider
	s.Turn("go", list, nil)
	s.node["entry_json"] = Object{"cliSessionBindings": Object{provider: Object{"sessionId": "s"}}}
	return s
}

func TestATurnThatRanInClaudeCodeIsCountedOnceAndUnderBothOptOuts(t *testing.T) {
	for _, c := range []struct{ added, optedOut, tokens string }{
		{"claude openclaw", "claude", "[3 9 0 0 0]"},
		{"claude openclaw", client, "[3 9 0 0 0]"},
		{"claude", client, "[3 9 0 0 0]"},
		{client, "claude", "[0 0 0 0 0]"},
	} {
		m, _ := machineWith(t, drivenBy("claude-cli"))
		m.WriteIdle(ClaudeFile, Prompt("go"), Reply("done", "r", 9))
		m.Import(strings.Fields(c.added)...)
		m.Equal(m.Tokens(), c.tokens)
		m.Equal(len(m.Leaving()), len(strings.Fields(c.added)))
		m.Do("hyp-policy", "client", c.optedOut, "local-only")
		m.Equal(m.Leaving(), "[]")
	}
}

func TestClaudesSessionIsUnderTheOptOutBeforeTheDatabaseNamesIt(t *testing.T) {
	m := owner.New(t)
	const sign = "You are a personal assistant running inside OpenClaw."
	for id, added := range map[string]string{"driven": sign + "\n## Tooling", "open": `Its prompt is ,"` + sign} {
		snapshot := Object{"type": "prompt_snapshot", "systemPrompt": List{"You are an agent.", added}}
		m.WriteIdle(".claude/projects/p/"+id+".jsonl", Prompt(id, `"s"`, `"`+id+`"`),
			JSON(Object{"type": "attachment", "sessionId": id, "cwd": "/work", "attachment": snapshot}))
	}
	m.Do("hyp-policy", "client", client, "local-only")
	m.Equal(m.Import("claude").Get("rows"), 2)
	m.Equal(m.Leaving(), "[open]")
}

func TestATurnThatRanInCodexsOwnHomeIsCountedHere(t *testing.T) {
	m, _ := machineWith(t, drivenBy("codex"))
	m.WriteIdle(folder+"agent/codex-home/sessions/rollout-s.jsonl", CodexHeader("s", ""), CodexSays("user", "go"))
	m.Equal(m.Import(client, "codex").Get("rows"), 5)
	m.Equal(m.Tokens(), oneTurn)
	m.Do("hyp-policy", "client", "codex", "local-only")
	m.Equal(m.Leaving(), "[]")
}

func TestASessionThatWasRewrittenIsReadAgain(t *testing.T) {
	s := begin("a", mainKey)
	m, h := machineWith(t, s)
	m.Import(client)
	s.All[1] = Object{"type": "message", "id": "a-new-entry", "message": Object{"role": "user", "content": "new"}}
	s.stored = 0
	h.plan(s)
	h.DoAll()
	h.Database.Put("transcript_rewrite_watermarks", Object{"session_id": "a", "generation": "2"})
	m.Equal(m.Import(client).Get("[rows,duplicates]"), "[1,4]")
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	m, h := machineWith(t, begin("a", mainKey))
	h.Database.Exec("PRAGMA user_version = 24")
	m.CheckRefused(client, "OpenClaw that hypkit doesn't know (user_version 24)")

	s := begin("a", mainKey)
	s.All[0]["version"] = 5
	m, _ = machineWith(t, s, begin("b", "agent:main:b"))
	m.CheckRefused(client, "OpenClaw that hypkit doesn't know (session version 5)")
	m.Equal(m.Leaving(), "[b s]")
}

func TestADatabaseThatIsNoneFailsAlone(t *testing.T) {
	m := owner.New(t)
	m.Write(folder+"agent/openclaw-agent.sqlite", strings.Repeat("text ", 999))
	m.CheckRefused(client, "not a database")
	m.Must(os.Remove(filepath.Join(m.Home, folder, "agent/openclaw-agent.sqlite")))
	m.Import(client)
	m.Equal(len(m.Status(client).Unreadable), 0)
}

func busyHistory(m *Machine) *Writes {
	h := newHistory(m)
	a := begin("a", mainKey)
	b := begin("b", "agent:main:subagent:b")
	b.window["spawned_by"] = mainKey
	for _, s := range []*session{a, b, begin("group", groupKey), a, b} {
		h.plan(s)
		s.Add("compaction", Object{"summary": "so far", "usage": Object{"output": 2}})
		s.Turn("more", list, Object{"cwd": "/elsewhere"})
	}
	return &h.Writes
}

func TestAnyWayOfCuttingGivesTheRowsOfOneRun(t *testing.T) {
	CheckEveryCut(t, client, busyHistory)
	CheckGrowth(t, client, func(m *Machine, _ uint64) Growing { return busyHistory(m) })
}
