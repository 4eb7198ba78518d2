package claude_test

import (
	"slices"
	"strings"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"

	"hypkit/lib/base/catalog"
	"hypkit/lib/privacy/sessions"
)

func TestAResponseWaitsAndItsUsageIsCountedOnce(t *testing.T) {
	m := New(t)
	m.Write(ClaudeFile, Lines(Prompt("q"), Reply("a1", "A", 5), Prompt("result")))
	m.Equal(m.Add().Client(catalog.Claude).Waiting, 2)
	m.Equal(m.Fields("part_id"), "[q#0]")

	m.Write(ClaudeFile, Lines(Reply("a2", "A", 50), Reply("a2", "A", 50), Reply("b1", "B", 7)))
	m.Run()
	m.Equal(m.Fields("part_id", OutputTokens), "[a1#0: a2#0:50 q#0: result#0:]")

	m.WriteIdle(ClaudeFile)
	m.Run()
	m.WriteIdle(ClaudeFile, Reply("b2", "B", 30)) // after a tool that ran for long
	m.Run()
	m.Equal(m.Fields("part_id", OutputTokens, "attributes.usage.input_tokens")[2:4], "[b1#0:7:3 b2#0:23:0]")
}

func TestClaudeRows(t *testing.T) {
	m := New(t)
	blocks := func(id, list string) string { return Prompt(id, `"content":"`+id+`"`, `"content":[`+list+`]`) }
	m.WriteIdle(ClaudeFile,
		Prompt("a", `"/work"`, `"/repo","gitBranch":"dev"`),
		blocks("b", `{"type":"tool_use","id":"c","name":"Read","input":{"k":1,"k":2}},{"type":"image"}`),
		blocks("c", `{"type":"tool_result","tool_use_id":"c","is_error":true,"content":[{"text":"x"},{"text":"y"}]}`),
		blocks("d", `{"text":"see data:image/png;base64,AAAA= and \ud800"}`),
		`{"type":"attachment","uuid":"e","sessionId":"s","attachment":{"type":"queued_command","prompt":"and this"}}`,
		Prompt("copy", `"type":"user"`, `"type":"api-request-blob"`),
		Prompt("f", `"cwd"`, `"toolUseResult":{"file":"SECOND COPY"},"cwd"`))
	m.Add()
	m.Equal(m.Fields("part_id", "part_type", "content_text", "tool_name", "tool_args", "status.tool_status"), []string{
		"a#0:text:a:::", `b#0:tool_call::Read:{"k":2}:`, "b#1:image::::", "c#0:tool_result:x\ny:Read::error",
		"d#0:text:see data:image/png;base64,<stripped> and \uFFFD:::", "e#0:text:and this:::", "f#0:text:f:::",
	})
	m.Equal(m.Fields("message_index", "previous_message_id", "cwd", "git_branch", "git_remote")[:2],
		`[0:[]:/repo:dev:https://git.example/acme/repo 1:["a"]:/work::]`)
	m.Equal(strings.Contains(strings.Join(m.Rows(), ""), "SECOND COPY"), false)
}

func TestAForksHistoryIsItsParents(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("a"), Prompt("b"))
	m.WriteIdle(".claude/projects/p/t.jsonl", Prompt("a", `"s"`, `"t"`), Prompt("c", `"s"`, `"t"`))
	m.Add()
	m.Equal(m.Fields("part_id", "session_id"), "[a#0:s b#0:s c#0:t]")
	var want sessions.Notes
	want.Saw("s", sessions.Place{Cwd: "/work"})
	want.Saw("t", sessions.Place{Cwd: "/work"})
	want.BelongsTo("t", "claude")
	want.Message("t", []byte("a"))
	m.Equal(m.Notes, want)
}

func TestDesktopsSessionsAreRecordedOnlyOnceItIsAdded(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("code"))
	m.WriteIdle(".claude/projects/p/d.jsonl",
		Prompt("first", `"s"`, `"d","entrypoint":"claude-desktop"`), Prompt("later", `"s"`, `"d","entrypoint":"cli"`))
	m.Add(catalog.Claude)
	m.Equal(m.Fields("part_id"), "[code#0]")
	m.Add(catalog.Desktop)
	m.Equal(m.Fields("part_id", "client_name"), "[code#0:claude first#0:claude-desktop later#0:claude-desktop]")
}

func TestASessionUnderAnIgnoreDirectoryIsRecordedNoFurther(t *testing.T) {
	m := New(t)
	later := []string{"09:00", "10:00"}
	m.WriteIdle(ClaudeFile, Prompt("before"), Reply("answer", "A", 1),
		`{"type":"progress","sessionId":"s","cwd":"/ignored","timestamp":"2026-11-02T09:30:00Z"}`, Prompt("after", later...))
	m.WriteIdle(".claude/projects/p/t.jsonl", Prompt("read-first", append(later, `"s"`, `"t"`)...))
	m.WriteIdle(".claude/projects/p/t/subagents/agent-1.jsonl", Prompt("sub", `"s"`, `"t"`, "/work", "/ignored"))
	m.WriteIdle(".claude/projects/p/u.jsonl", Prompt("resumed", `"s"`, `"ignored-before"`))
	m.WriteIdle(".claude/projects/p/v.jsonl", Prompt("other", `"s"`, `"v"`))
	result := m.Add().Client(catalog.Claude)
	m.Equal(slices.DeleteFunc(m.Fields("content_text"), func(text string) bool {
		return text == "before" || text == "answer" // these may be recorded, and are withheld
	}), "[other]")
	m.Equal(result.Rows+result.Ignored, 7)
}

func TestASessionWithNoDirectoryIsCountedAndNotRecorded(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("a", `"/work"`, `"relative"`))
	m.Equal(m.Add().Client(catalog.Claude).Unplaced, 1)
	m.Equal(m.Rows(), "[]")
	m.WriteIdle(ClaudeFile, Prompt("b"))
	m.Run()
	m.Equal(m.Fields("part_id", "cwd"), "[a#0:/work b#0:/work]")
}
