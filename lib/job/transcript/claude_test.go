package transcript

import (
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/privacy/sessions"
)

const outputTokens = "attributes.usage.output_tokens"

func TestAResponseWaitsAndItsUsageIsCountedOnce(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(claudeFile, joinLines(prompt("q"), reply("a1", "A", 5), prompt("result")))
	m.equal(m.add().client(catalog.Claude).Waiting, 2)
	m.equal(m.fields("part_id"), "[q#0]")

	m.write(claudeFile, joinLines(reply("a2", "A", 50), reply("a2", "A", 50), reply("b1", "B", 7)))
	m.run()
	m.equal(m.fields("part_id", outputTokens), "[a1#0: a2#0:50 q#0: result#0:]")

	m.writeIdle(claudeFile)
	m.run()
	m.writeIdle(claudeFile, reply("b2", "B", 30)) // after a tool that ran for long
	m.run()
	m.equal(m.fields("part_id", outputTokens, "attributes.usage.input_tokens")[2:4], "[b1#0:7:3 b2#0:23:0]")
}

func TestClaudeRows(t *testing.T) {
	m := newMachine(t, t.TempDir())
	blocks := func(id, list string) string { return prompt(id, `"content":"`+id+`"`, `"content":[`+list+`]`) }
	m.writeIdle(claudeFile,
		prompt("a", `"/work"`, `"/repo","gitBranch":"dev"`),
		blocks("b", `{"type":"tool_use","id":"c","name":"Read","input":{"k":1,"k":2}},{"type":"image"}`),
		blocks("c", `{"type":"tool_result","tool_use_id":"c","is_error":true,"content":[{"text":"x"},{"text":"y"}]}`),
		blocks("d", `{"text":"see data:image/png;base64,AAAA= and \ud800"}`),
		`{"type":"attachment","uuid":"e","sessionId":"s","attachment":{"type":"queued_command","prompt":"and this"}}`,
		prompt("copy", `"type":"user"`, `"type":"api-request-blob"`),
		prompt("f", `"cwd"`, `"toolUseResult":{"file":"SECOND COPY"},"cwd"`))
	m.add()
	m.equal(m.fields("part_id", "part_type", "content_text", "tool_name", "tool_args", "status.tool_status"), []string{
		"a#0:text:a:::", `b#0:tool_call::Read:{"k":2}:`, "b#1:image::::", "c#0:tool_result:x\ny:Read::error",
		"d#0:text:see data:image/png;base64,<stripped> and \uFFFD:::", "e#0:text:and this:::", "f#0:text:f:::",
	})
	m.equal(m.fields("message_index", "previous_message_id", "cwd", "git_branch", "git_remote")[:2],
		`[0:[]:/repo:dev:https://git.example/acme/repo 1:["a"]:/work::]`)
	m.equal(strings.Contains(strings.Join(m.rows(), ""), "SECOND COPY"), false)
}

func TestAForksHistoryIsItsParents(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.writeIdle(claudeFile, prompt("a"), prompt("b"))
	m.writeIdle(".claude/projects/p/t.jsonl", prompt("a", `"s"`, `"t"`), prompt("c", `"s"`, `"t"`))
	m.add()
	m.equal(m.fields("part_id", "session_id"), "[a#0:s b#0:s c#0:t]")
	var want sessions.Notes
	want.Saw("s", sessions.Place{Cwd: "/work"})
	want.Saw("t", sessions.Place{Cwd: "/work"})
	want.Message("t", []byte("a"))
	m.equal(m.notes, want)
}

func TestDesktopsSessionsAreRecordedOnlyOnceItIsAdded(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.writeIdle(claudeFile, prompt("code"))
	m.writeIdle(".claude/projects/p/d.jsonl",
		prompt("first", `"s"`, `"d","entrypoint":"claude-desktop"`), prompt("later", `"s"`, `"d","entrypoint":"cli"`))
	m.add(catalog.Claude)
	m.equal(m.fields("part_id"), "[code#0]")
	m.add(catalog.Desktop)
	m.equal(m.fields("part_id", "client_name"), "[code#0:claude first#0:claude-desktop later#0:claude-desktop]")
}

func TestASessionThatOpenCodeDroveIsOpenCodes(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(claudeFile, joinLines(prompt("a", `"s"`, `"s","entrypoint":"sdk-ts"`)))
	m.add()
	m.writeIdle(".claude/projects/p/t.jsonl", prompt("x", `"s"`, `"t"`), reply("y", "A", 1),
		prompt("z", `"s"`, `"t"`, `"content":"z"`, `"content":[{"type":"tool_use","name":"mcp__opencode__read"}]`))
	m.write(claudeFile, joinLines(prompt("b", `"s"`, `"s","attributionMcpServer":"opencode"`)))
	m.run()
	m.writeIdle(".claude/projects/p/s/subagents/agent-1.jsonl", prompt("c"))
	m.run()
	m.equal(slices.Compact(m.fields("client_name")), "[opencode]")
	m.equal(len(m.rows()), 6)
}

func TestASessionUnderAnIgnoreDirectoryIsRecordedNoFurther(t *testing.T) {
	m := newMachine(t, t.TempDir())
	later := []string{"09:00", "10:00"}
	m.writeIdle(claudeFile, prompt("before"), reply("answer", "A", 1),
		`{"type":"progress","sessionId":"s","cwd":"/ignored","timestamp":"2026-11-02T09:30:00Z"}`, prompt("after", later...))
	m.writeIdle(".claude/projects/p/t.jsonl", prompt("read-first", append(later, `"s"`, `"t"`)...))
	m.writeIdle(".claude/projects/p/t/subagents/agent-1.jsonl", prompt("sub", `"s"`, `"t"`, "/work", "/ignored"))
	m.writeIdle(".claude/projects/p/u.jsonl", prompt("resumed", `"s"`, `"ignored-before"`))
	m.writeIdle(".claude/projects/p/v.jsonl", prompt("other", `"s"`, `"v"`))
	result := m.add().client(catalog.Claude)
	m.equal(slices.DeleteFunc(m.fields("content_text"), func(text string) bool {
		return text == "before" || text == "answer" // these may be recorded, and are withheld
	}), "[other]")
	m.equal(result.Rows+result.Ignored, 7)
}

func TestASessionWithNoDirectoryIsCountedAndNotRecorded(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.writeIdle(claudeFile, prompt("a", `"/work"`, `"relative"`))
	m.equal(m.add().client(catalog.Claude).Unplaced, 1)
	m.equal(m.rows(), "[]")
	m.writeIdle(claudeFile, prompt("b"))
	m.run()
	m.equal(m.fields("part_id", "cwd"), "[a#0:/work b#0:/work]")
}
