package copilot_test

import (
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
)

func TestCopilotsEvents(t *testing.T) {
	m := New(t)
	m.Write(".copilot/session-state/c/events.jsonl", Lines(
		`{"type":"session.start","data":{"sessionId":"c","context":{"cwd":"/work","repository":"acme/api"}}}`,
		`{"type":"user.message","id":"1","data":{"content":"go"}}`,
		`{"type":"assistant.message","id":"2","data":{"outputTokens":4,"toolRequests":[{"toolCallId":"t","name":"sh"}]}}`,
		`{"type":"session.resume","data":{"context":{"cwd":"/other"}}}`,
		`{"type":"tool.execution_complete","id":"3","data":{"toolCallId":"t","success":false,"error":{"message":"no"}}}`))
	m.Add()
	m.Equal(m.Fields("part_id", "content_text", "tool_name", "is_error", OutputTokens, "cwd", "git_remote"), []string{
		"1#0:go::::/work:https://github.com/acme/api", "2#0::sh::4:/work:https://github.com/acme/api",
		"3#0:no:sh:true::/other:",
	})
}
