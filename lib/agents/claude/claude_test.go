package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"

	"hypkit/lib/base/catalog"
	"hypkit/lib/privacy/dirs"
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
	want.Saw("s", dirs.Place{Cwd: "/work"})
	want.Saw("t", dirs.Place{Cwd: "/work"})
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

const (
	inputTokens = "attributes.usage.input_tokens"
	compaction  = `{"type":"system","subtype":"compact_boundary","timestamp":"2026-11-02T09:00:00Z"}`
)

func TestRequestsThatGaveNoTextAreCountedUnderTheirModels(t *testing.T) {
	m := New(t)
	advised := strings.Replace(Reply("a", "A", 5), `"usage":{`,
		`"model":"small","usage":{"cache_creation_input_tokens":9,`+
			`"cache_creation":{"ephemeral_1h_input_tokens":4},"iterations":[{"type":"message","output_tokens":5},`+
			`{"type":"advisor_message","model":"big","output_tokens":70}],`, 1)
	m.WriteIdle(ClaudeFile, advised, strings.ReplaceAll(advised, `"a"`, `"a2"`),
		strings.Replace(Reply("b", "B", 7), `"content":"b"`, `"content":[]`, 1))
	m.Add()
	m.Equal(m.Fields("part_id", "part_type", "model", OutputTokens, "attributes.usage.cache_write_1h_tokens"),
		"[A:advisor:0#0:usage:big:70: a#0:text:small:: a2#0:text:small:5:4 b#0:usage::7:]")
}

func totals(input, output int) string {
	const line = `{"type":"cost-state","sessionId":"s","modelUsage":{"m[1m]":{"inputTokens":%d,"outputTokens":%d}}}`
	return fmt.Sprintf(line, input, output)
}

func TestACompactionTookWhatTheTotalsHoldBeyondAllMessages(t *testing.T) {
	m := New(t)
	m.WriteIdle(".claude/projects/p/s/subagents/agent-1.jsonl",
		`{"type":"fork-context-ref"}`, Reply("copy", "A", 5), Prompt("task"), Reply("sub", "S", 20))
	m.WriteIdle(ClaudeFile, Reply("a", "A", 5), compaction, totals(106, 325), Reply("b", "B", 7), totals(500, 500))
	m.Add()
	m.Equal(m.Fields("content_text", inputTokens, OutputTokens), "[:100:300 a:3:5 b:3:7 sub:3:20 task::]")
}

func TestTheTotalsThatAForkInheritsAreNotCountedAgain(t *testing.T) {
	forkedAt := `{"type":"queue-operation","sessionId":"s","timestamp":"2026-11-03T09:00:00Z"}`
	for _, start := range []string{compaction, forkedAt} {
		m := New(t)
		m.WriteIdle(ClaudeFile, start, Reply("a", "A", 5), compaction, totals(900, 900))
		m.Add()
		m.Equal(m.Fields(OutputTokens), "[5]")
	}
}

func TestAnSDKForksCopiesAreLeftOut(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Reply("a", "A", 5))
	copied := strings.NewReplacer(`"uuid":"a"`, `"uuid":"new","forkedFrom":{"sessionId":"s","messageUuid":"a"}`,
		`"sessionId":"s"`, `"sessionId":"t"`).Replace(Reply("a", "A", 5))
	m.WriteIdle(".claude/projects/p/t.jsonl", copied, Prompt("own", `"s"`, `"t"`))
	m.Add()
	m.Equal(m.Fields("part_id", OutputTokens), "[a#0:5 own#0:]")
}

func TestEachNewTitleIsARowAsOldAsItsSession(t *testing.T) {
	title := func(kind, text string) string {
		return fmt.Sprintf(`{"type":"%s-title","%[1]sTitle":%q,"sessionId":"s"}`, kind, text)
	}
	m := New(t)
	m.WriteIdle(ClaudeFile, title("ai", "One"), Prompt("a"), title("ai", "One"), title("custom", "Two"))
	m.Add()
	m.WriteIdle(ClaudeFile, Prompt("b", "09:00", "11:00"), title("ai", "Three"), title("custom", "One"))
	m.Run()
	var got []string
	for _, row := range m.Fields("message_created_at", "part_type", "content_text", "previous_message_id") {
		got = append(got, strings.TrimPrefix(row, "2026-11-02T"))
	}
	m.Equal(got, []string{
		"09:00:00.000Z:session_metadata:One:[]", "09:00:00.000Z:text:a:[]", "09:00:00.001Z:session_metadata:Two:[]",
		"09:00:00.002Z:session_metadata:One:[]", `11:00:00.000Z:text:b:["a"]`,
	})
}

func TestAddingClaudeRecordsNoRowOfDesktops(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("agent", `"s"`, `"s","entrypoint":"local-agent"`))
	m.WriteIdle(".claude/projects/p/t.jsonl",
		Prompt("typed", `"s"`, `"t","entrypoint":"cli"`), Prompt("later", `"s"`, `"t","entrypoint":"claude-desktop"`))
	m.Add(catalog.Claude)
	m.Equal(m.Fields("content_text"), "[typed]")
}

func TestAStrayTitleHoldsNothingUp(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Reply("a", "A", 1), `{"type":"ai-title","aiTitle":"Other","sessionId":"t"}`)
	m.WriteIdle(".claude/projects/p/u.jsonl", `{"type":"ai-title","aiTitle":"Alone","sessionId":"u"}`)
	m.Equal(m.Add(catalog.Claude).Clients[0].Unplaced, 0)
	m.Equal(m.Fields("content_text"), "[a]")
}
