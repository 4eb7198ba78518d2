package codex_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hypkit/lib/agents"
	. "hypkit/lib/job/transcript/transcripttest"
)

func TestHashedIDsAreHypAwares(t *testing.T) {
	m := New(t)
	m.WriteIdle(CodexFile, CodexHeader("t1", ""), CodexSays("user", "continue"), CodexSays("user", `x\ud83dy`),
		CodexLine("response_item",
			`"type":"function_call","call_id":"c1","name":"f","arguments":"{\"b\":1.0,\"10\":\"<\",\"9\":1e21}"`),
		CodexLine("response_item", `"type":"function_call_output","call_id":"c1","output":""`))
	m.Add()
	m.Equal(m.Fields("message_index", "message_id"),
		"[0:2eaf9cb791d40e37 1:80553c7df961f979 2:e60e23d3be5662a3 3:57234e080bc6d784]")
	m.WriteIdle(CodexFile, CodexSays("user", "continue"), CodexLine("response_item", `"type":"web_search_call"`))
	m.Run()
	m.Equal(m.Fields("message_index", "content_text", "tool_name")[4:], "[4:continue: 5::web_search]")
}

func TestCodexCountsAreUsedOnce(t *testing.T) {
	m := New(t)
	m.Write(CodexFile, Lines(CodexHeader("t1", ""), CodexSays("assistant", "a"), CodexCount(5, 15),
		CodexSays("assistant", "b"), CodexCount(5, 15)))
	m.Add()
	m.Equal(m.Fields("content_text", OutputTokens, "attributes.usage.input_tokens"), "[a:5:6]")
	m.Write(CodexFile, Lines(CodexCount(7, 32)))
	m.Run()
	m.Equal(m.Fields("content_text", OutputTokens), "[a:5 b:7]")
}

func TestEachCodexRowHasItsOwnTurnsPlace(t *testing.T) {
	m := New(t)
	m.WriteIdle(CodexFile, CodexHeader("t1", `,"git":{"repository_url":"https://me:pw@git.example/a/b","branch":"main"}`),
		CodexLine("turn_context", `"cwd":"/work/src","model":"one"`), CodexSays("user", "a"),
		CodexLine("turn_context", `"cwd":"/elsewhere","model":"two"`), CodexSays("user", "b"))
	m.Add()
	m.Equal(m.Fields("content_text", "cwd", "model", "git_branch", "git_remote"),
		"[a:/work/src:one:main:https://git.example/a/b b:/elsewhere:two::]")
}

func TestOldCodexFilesNameTheirDirectoryInTheEnvironment(t *testing.T) {
	const (
		header = `{"id":"%s","timestamp":"2025-06-01T00:00:00Z"}`
		first  = `{"type":"message","role":"user","content":[{"text":"rules"}]}`
		where  = `{"type":"message","role":"user","content":[{"text":"<environment_context><cwd>/old</cwd>"}]}`
	)
	m := New(t)
	m.WriteIdle(CodexFile, fmt.Sprintf(header, "bare"), `{"record_type":"state"}`, first, where)
	m.WriteIdle(".codex/sessions/rollout-2.json",
		`{"session":`, fmt.Sprintf(header, "document"), `,"items":[`, first, ",", where, "]}")
	m.WriteIdle(".codex/sessions/rollout-3.jsonl", fmt.Sprintf(header, "nowhere"), first)
	m.Equal(m.Add().Client("codex").Unplaced, 1)
	m.Equal(slices.Compact(m.Fields("session_id", "cwd", "date")), "[bare:/old:2025-06-01 document:/old:2025-06-01]")
	m.Equal(len(m.Rows()), 4)
}

func TestACodexForksCopyIsLeftOut(t *testing.T) {
	const ( // version 7 ids, a second apart
		turnBefore = "01a2436c-d298-7000-8000-000000000000"
		forkID     = "01a2436c-d680-7000-8000-000000000000"
		turnAfter  = "01a2436c-da68-7000-8000-000000000000"
	)
	forkedAt := time.UnixMilli(0x01a2436cd680).UTC().Format(time.RFC3339)
	for name, c := range map[string]struct {
		fork, parentTurn, ownTurn, ownTime string
		parentIsGone                       bool
	}{
		"by the parent's turn ids":   {"t2", "first", "second", "09:00", false},
		"by the parent's items":      {"t2", "0", "0", "09:00", false},
		"by the times in ids":        {forkID, turnBefore, turnAfter, "09:00", true},
		"by time, if all else fails": {"t2", "first", "second", "09:05", true},
	} {
		t.Run(name, func(t *testing.T) {
			m := New(t)
			parent := []string{
				CodexHeader("t1", ""), CodexSays("developer", "rules"), CodexTurn(c.parentTurn),
				CodexSays("user", "go"), CodexSays("assistant", "a"), CodexCount(5, 15),
			}
			if !c.parentIsGone {
				m.WriteIdle(CodexFile, parent...)
			}
			own := Lines(CodexTurn(c.ownTurn), CodexSays("user", "go"), CodexSays("assistant", "b"), CodexCount(7, 32))
			header := CodexHeader(c.fork, `,"forked_from_id":"t1","timestamp":"`+forkedAt+`"`)
			m.WriteIdle(".codex/sessions/rollout-t2.jsonl",
				slices.Concat([]string{header}, parent, []string{strings.ReplaceAll(own, "09:00:", c.ownTime+":")})...)
			m.Add()
			rows := slices.DeleteFunc(m.Fields("session_id", "content_text", OutputTokens), func(row string) bool {
				return strings.HasPrefix(row, "t1:")
			})
			m.Equal(rows, []string{c.fork + ":b:7", c.fork + ":go:"})
		})
	}
}

func item(fields string) string { return CodexLine("response_item", fields) }

func TestAResultIsItsTextAndKeepsTheIDThatItsJSONGaveIt(t *testing.T) {
	const list = `[{"type":"input_text","text":"a\nb"},{"type":"input_image"},{"type":"input_text","text":"c"}]`
	wrapped := `{"output":"x\ny","metadata":{"exit_code":0}}`
	other := `{"output":"x\ny","more":1}`
	m := New(t)
	m.WriteIdle(CodexFile, CodexHeader("t1", ""))
	for _, output := range []string{list, strconv.Quote(wrapped), strconv.Quote(other)} {
		m.WriteIdle(CodexFile, item(`"type":"function_call_output","call_id":"c","output":`+output))
	}
	m.Add()
	m.Equal(m.Fields("content_text"), []string{"a\nb\nc", "x\ny", other})
	hashed := `t1:tool:[{"content":` + strconv.Quote(list) + `,"tool_use_id":"c","type":"tool_result"}]`
	m.Equal(slices.Contains(m.Fields("message_id"), agents.ShortHash([]byte(hashed))), true)
}

func TestEveryKindOfItemIsKept(t *testing.T) {
	m := New(t)
	m.WriteIdle(CodexFile, CodexHeader("t1", `,"source":{"subagent":"review"}`),
		item(`"type":"agent_message","content":[{"text":"task"}]`),
		item(`"type":"tool_search_call","call_id":"c","arguments":{"query":"q"}`),
		item(`"type":"tool_search_output","call_id":"c","tools":[{"name":"group","tools":[{"name":"f"}]}]`),
		item(`"type":"image_generation_call","id":"ig","revised_prompt":"a cat","result":"AAAA"`))
	m.Add()
	m.Equal(m.Fields("role", "tool_name", "tool_args", "content_text", "is_sidechain"), []string{
		`assistant:image_generation:{"prompt":"a cat"}::true`, `assistant:tool_search:{"query":"q"}::true`,
		"tool:tool_search::group\nf:true", "user:::task:true",
	})
}

func TestIDsThatRecurGetTheirThreadsInFront(t *testing.T) {
	says := func(id, text string) string {
		return item(`"type":"message","id":"` + id + `","content":"` + text + `"`)
	}
	m := New(t)
	m.WriteIdle(CodexFile, CodexHeader("t1", ""), says("review_rollout_user", "a"), says("review_rollout_user", "b"))
	m.WriteIdle(".codex/sessions/rollout-t2.jsonl", CodexHeader("t2", ""), says("review_rollout_user", "c"),
		says("msg_123456", "d"), says("msg_0c099a88c1f7aa310169da2d", "e"))
	m.Add()
	rows := m.Fields("content_text", "message_id")
	m.Equal(slices.Delete(rows, 1, 2),
		"[a:t1:review_rollout_user c:t2:review_rollout_user d:t2:msg_123456 e:msg_0c099a88c1f7aa310169da2d]")
}

func TestEachRequestIsCountedOnceHoweverItIsTold(t *testing.T) {
	record := func(output int) string {
		return CodexLine("token_usage_record", fmt.Sprintf(`"usage":{"input_tokens":10,"output_tokens":%d}`, output))
	}
	says := CodexSays("assistant", "a")
	for name, c := range map[string]struct {
		header string
		lines  []string
		want   string
	}{
		"record and count":       {"", []string{says, record(5), CodexCount(5, 15)}, "[a:5]"},
		"record alone":           {"", []string{says, CodexCount(5, 15), record(9)}, "[:9 a:5]"},
		"no text":                {"", []string{item(`"type":"reasoning"`), CodexCount(5, 15), CodexCount(5, 15)}, "[:5]"},
		"count before and after": {"", []string{CodexCount(5, 15), says, CodexCount(5, 15)}, "[a:5]"},
		"the parent's count":     {`,"history_base":{}`, []string{CodexCount(5, 15), says, CodexCount(7, 32)}, "[a:7]"},
	} {
		t.Run(name, func(t *testing.T) {
			m := New(t)
			m.WriteIdle(CodexFile, append([]string{CodexHeader("t1", c.header)}, c.lines...)...)
			m.Add("codex")
			m.Equal(m.Fields("content_text", OutputTokens), c.want)
		})
	}
}

func TestASummaryIsFlaggedThoughItsCountCameFirst(t *testing.T) {
	m := New(t)
	m.Write(CodexFile, Lines(CodexHeader("t1", ""), CodexTurn("x"), CodexSays("assistant", "so far"), CodexCount(5, 15)))
	m.Add()
	m.Write(CodexFile, Lines(CodexLine("compacted", `"message":"Here is a summary:\nso far"`)))
	m.Run()
	m.Equal(m.Fields("content_text", "is_compact_summary"), "[so far:true]")
}

func TestAThreadsTitleIsItsLatestInTheIndex(t *testing.T) {
	m := New(t)
	m.WriteIdle(".codex/session_index.jsonl", `{"id":"t1","thread_name":"Old"}`, `{"id":"t1","thread_name":"New"}`,
		`{"id":"t2","thread_name":"t1"}`)
	m.WriteIdle(CodexFile, CodexHeader("t1", ""), CodexTurn("x"))
	m.Add()
	m.Equal(m.Fields("role", "part_type", "content_text"), "[system:session_metadata:New]")
}
