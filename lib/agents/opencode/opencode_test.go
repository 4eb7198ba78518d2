package opencode_test

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const (
	client    = "opencode"
	oneTurn   = "[800 114 1200 60 14]"
	twoTurns  = "[1600 228 2400 120 28]"
	readDiary = "cat " + owner.Diary + "/may.md"
)

func start(t *testing.T) (owner.Machine, *history) {
	m := owner.New(t)
	return m, newHistory(m.Machine)
}

func TestATurnOfEachGenerationIsReadFromTheLogAlone(t *testing.T) {
	m, h := start(t)
	h.begin("session", "a", owner.Work).firstTurn("go", "ls")
	h.begin("session_v2", "b", owner.Work).secondTurn("go", "ls")
	h.DoAll()
	path := filepath.Join(m.Home, ".local/share/opencode/opencode.db")
	before, err := os.Stat(path)
	m.Must(err)
	m.Import(client)
	m.Equal(m.Fields("part_id", "role", "content_text", "tool_name", "tool_args.command", "model"), []string{
		"a01a:user:go:::", "a02a:assistant:done:bash:ls:m", "a03a:assistant:All done.:::m",
		"b01:0:user:go:::", "b02:0:assistant:done:shell:ls:m", "b03:0:assistant:All done.:::m",
	})
	m.Equal(m.Tokens(), twoTurns)
	m.Equal(m.Leaving(), "[a b]")
	after, err := os.Stat(path)
	m.Must(err)
	m.Equal(List{after.Size(), after.ModTime()}, List{before.Size(), before.ModTime()})
}

func TestTheUpgradeRepeatsNothingAndBothGenerationsGoOn(t *testing.T) {
	m, h := start(t)
	s := h.begin("session", "a", owner.Work)
	s.firstTurn("old", "ls")
	h.DoAll()
	m.Import(client)
	s.upgrade()
	h.DoAll()
	m.Equal(m.Import(client).Get("rows"), 0)
	s.secondTurn("new", "ls")
	s.firstTurn("old again", "ls")
	h.DoAll()
	m.Import(client)
	m.Equal(m.Fields("content_text"), "[All done. All done. All done. done done done new old old again]")
	m.Equal(m.Tokens(), "[2400 342 3600 180 42]")
}

func TestWhatHasTouchedAMarkedDirectoryStays(t *testing.T) {
	for name, plan := range map[string]func(h *history){
		"moved out of it": func(h *history) {
			s := h.begin("session_v2", "a", owner.Diary)
			s.secondTurn("one", "ls")
			s.move(owner.Work)
			s.secondTurn("two", "ls")
		},
		"moved through it": func(h *history) {
			s := h.begin("session_v2", "a", owner.Work)
			s.move(owner.Diary)
			s.move(owner.Work)
			s.secondTurn("one", "ls")
		},
		"a command of 1.x": func(h *history) { h.begin("session", "a", owner.Work).firstTurn("one", readDiary) },
		"a command of 2.x": func(h *history) { h.begin("session_v2", "a", owner.Work).secondTurn("one", readDiary) },
		"the user's own command": func(h *history) {
			h.begin("session_v2", "a", owner.Work).secondMessage("shell", Object{"command": readDiary, "output": "x"})
		},
		"an attachment": func(h *history) {
			files := List{Object{"uri": "file://" + owner.Diary + "/may.md"}}
			h.begin("session_v2", "a", owner.Work).secondMessage("user", Object{"text": "go", "files": files})
		},
		"an attachment from nowhere": func(h *history) {
			h.begin("session_v2", "a", owner.Work).secondMessage("user", Object{"text": `<file name="may.md">x</file>`})
		},
		"a fork of 1.x": func(h *history) {
			s := h.begin("session", "a", owner.Diary)
			s.firstTurn("one", "ls")
			s.firstFork("b", owner.Work).firstTurn("two", "ls")
		},
		"a fork of 2.x": func(h *history) {
			s := h.begin("session_v2", "a", owner.Diary)
			s.secondTurn("one", "ls")
			s.secondFork("b", owner.Work).secondTurn("two", "ls")
		},
		"a subagent": func(h *history) {
			h.begin("session_v2", "a", owner.Work).secondTurn("one", "ls")
			s := h.begin("session_v2", "b", owner.Work)
			s.write("UPDATE session_v2 SET parent_id = 'a' WHERE id = 'b'")
			s.secondTurn("two", readDiary)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, h := start(t)
			plan(h)
			h.begin("session_v2", "open", owner.Work).secondTurn("one", "ls")
			h.DoAll()
			m.Equal(m.Import(client).Get("rows").Int() > 3, true)
			m.Equal(m.Leaving(), "[open]")
		})
	}
}

func TestAForkStaysAfterItsMarkedSourceIsDeleted(t *testing.T) {
	m, h := start(t)
	s := h.begin("session", "a", owner.Diary)
	s.firstTurn("one", "ls")
	h.DoAll()
	m.Import(client)
	s.firstFork("b", owner.Work).firstTurn("two", "ls")
	s.write("DELETE FROM session WHERE id = 'a'; DELETE FROM message WHERE session_id = 'a'")
	h.DoAll()
	m.Equal(m.Import(client).Get("rows"), 3)
	m.Equal(m.Tokens(), twoTurns)
	m.Equal(m.Leaving(), "[]")
}

func TestAResponseThatStallsIsCountedOnceItEnds(t *testing.T) {
	m, h := start(t)
	s := h.begin("session_v2", "a", owner.Work)
	s.secondResponse(Object{"type": "text", "text": "All"}, Object{"type": "text", "text": "All done."})
	h.Do(2)
	m.Equal(m.Import(client).Get("[rows,waiting]"), "[0,1]")
	m.Idle()
	m.Equal(m.Import(client).Get("[rows,waiting]"), "[1,0]")
	h.DoAll()
	m.Import(client)
	m.Equal(m.Tokens(), "[400 57 600 30 7]")
}

func TestATurnThatRanInClaudeCodeIsCountedOnceAndUnderBothOptOuts(t *testing.T) {
	for _, c := range []struct{ added, optedOut, tokens string }{
		{"claude opencode", "claude", "[3 9 0 0 0]"},
		{"claude opencode", client, "[3 9 0 0 0]"},
		{"claude", client, "[3 9 0 0 0]"},
		{client, "claude", "[0 0 0 0 0]"},
	} {
		m, h := start(t)
		m.WriteIdle(ClaudeFile, Prompt("go"), Reply("done", "r", 9))
		s := h.begin("session_v2", "a", owner.Work)
		s.model = "claude-opus"
		s.secondTurn("go", "ls")
		plugin := strings.Join(strings.Split("opencode.provider.claude-agent", ""), "\x00") // as UTF-16
		key := "plugin:00" + hex.EncodeToString([]byte(plugin)) + ":sessions/a"
		s.put("kv", Object{"key": key, "value": Object{"claudeSessionID": "s"}})
		h.DoAll()
		m.Import(strings.Fields(c.added)...)
		m.Equal(m.Tokens(), c.tokens)
		m.Equal(len(m.Leaving()), len(strings.Fields(c.added)))
		m.Do("hyp-policy", "client", c.optedOut, "local-only")
		m.Equal(m.Leaving(), "[]")
	}
}

func TestACorruptMessageIsCountedAndBlocksNoOther(t *testing.T) {
	m, h := start(t)
	s := h.begin("session_v2", "a", owner.Work)
	s.secondTurn("go", "ls")
	s.write(`UPDATE session_message SET data = '{"text":' WHERE id = 'a01'`)
	h.DoAll()
	m.Equal(m.Import(client).Get("[rows,damaged_lines]"), "[2,1]")
	m.Equal(m.Tokens(), oneTurn)
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	for change, sign := range map[string]string{
		"CREATE TABLE session_v3 (id)":                     "table session_v3",
		"ALTER TABLE session_v2 RENAME directory TO place": "no session_v2.directory",
	} {
		m, h := start(t)
		h.Database.Exec(change)
		m.CheckRefused(client, "OpenCode that hypkit doesn't know ("+sign+")")
	}
}

// busyHistory has two sessions that take turns, are forked, and go on after an upgrade and a move.
func busyHistory(m *Machine) *Writes {
	h := newHistory(m)
	a := h.begin("session", "a", "/work")
	b := h.begin("session_v2", "b", "/work")
	a.firstTurn("one", "ls")
	b.secondTurn("two", "ls")
	a.write("UPDATE session SET title = 'Files' WHERE id = 'a'")
	a.firstFork("c", "/work").firstTurn("three", "ls")
	b.move("/elsewhere")
	a.upgrade()
	a.secondTurn("four", "ls")
	b.secondFork("d", "/work").secondTurn("five", "ls")
	b.secondTurn("six", "ls")
	return &h.Writes
}

func TestAnyWayOfCuttingGivesTheRowsOfOneRun(t *testing.T) {
	CheckEveryCut(t, client, busyHistory)
	CheckGrowth(t, client, func(m *Machine, _ uint64) Growing { return busyHistory(m) })
}
