package codex_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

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
