package transcript

import (
	"testing"

	"hypkit/lib/cache/imports"
)

func TestGeminisLastCopyOfAMessageCounts(t *testing.T) {
	const (
		header = `{"sessionId":"g","projectHash":"h","startTime":"2026-11-02T09:00:00Z"}`
		result = `[{"functionResponse":{"id":"c","response":{"output":"hi"}}}]`
		answer = `{"id":"a","type":"gemini","content":"Looking.","thoughts":[{"subject":"S","description":"D"}]`
	)
	m := newMachine(t, t.TempDir())
	m.write(".gemini/projects.json", `{"projects":{"/work":"work"}}`)
	m.write(".gemini/tmp/work/chats/session-1.jsonl",
		joinLines(header, `{"id":"q","type":"user","content":[{"text":"go"}]}`, answer+"}"))
	m.writeIdle(".gemini/tmp/unknown/chats/session-2.json",
		`{"sessionId":"u","projectHash":"h","messages":[`, answer+"}]}")
	m.equal(m.add().client(imports.Gemini).Unplaced, 1)
	m.equal(m.fields("part_id", "cwd"), "[q#0:/work]")
	m.writeIdle(".gemini/tmp/work/chats/session-1.jsonl",
		answer+`,"tokens":{"input":9,"output":4},"toolCalls":[{"id":"c","name":"sh","args":{},"result":`+result+`}]}`,
		`{"id":"r","type":"user","content":`+result+`}`, `{"$rewindTo":"q"}`)
	m.run()
	m.equal(m.fields("part_id", "part_type", "content_text", "tool_name", outputTokens), []string{
		"a#0:reasoning:S\nD::", "a#1:text:Looking.::", "a#2:tool_call::sh:4", "g:a:c#0:tool_result:hi:sh:", "q#0:text:go::",
	})
}

func TestCopilotsEvents(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(".copilot/session-state/c/events.jsonl", joinLines(
		`{"type":"session.start","data":{"sessionId":"c","context":{"cwd":"/work","repository":"acme/api"}}}`,
		`{"type":"user.message","id":"1","data":{"content":"go"}}`,
		`{"type":"assistant.message","id":"2","data":{"outputTokens":4,"toolRequests":[{"toolCallId":"t","name":"sh"}]}}`,
		`{"type":"session.resume","data":{"context":{"cwd":"/other"}}}`,
		`{"type":"tool.execution_complete","id":"3","data":{"toolCallId":"t","success":false,"error":{"message":"no"}}}`))
	m.add()
	m.equal(m.fields("part_id", "content_text", "tool_name", "is_error", outputTokens, "cwd", "git_remote"), []string{
		"1#0:go::::/work:https://github.com/acme/api", "2#0::sh::4:/work:https://github.com/acme/api",
		"3#0:no:sh:true::/other:",
	})
}
