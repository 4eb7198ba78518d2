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

func event(id, agent, kind, data string) string {
	if agent != "" {
		agent = `"agentId":"` + agent + `",`
	}
	return `{"id":"` + id + `",` + agent + `"type":"` + kind + `","data":{` + data + `}}`
}

func tokensAfter(t *testing.T, events ...string) (*Machine, []string) {
	m := New(t)
	m.Add("copilot")
	for _, line := range append([]string{event("0", "", "session.start", `"context":{"cwd":"/work"}`)}, events...) {
		m.Write(".copilot/session-state/c/events.jsonl", Lines(line))
		m.Run()
	}
	return m, m.Fields("content_text", "model", "attributes.usage.input_tokens", OutputTokens)
}

func TestTheRecordsOfSubagentsThatRunAtOnceAreEachCounted(t *testing.T) {
	record := func(id, agent, output string) string {
		return event(id, agent, "session.usage_record", `"usage":{"model":"m","inputTokens":9,"outputTokens":`+output+"}")
	}
	m, rows := tokensAfter(t, record("1", "x", "1"), record("2", "y", "2"),
		event("3", "x", "assistant.message", `"content":"a","model":"m"`),
		event("4", "y", "assistant.message", `"content":"b","model":"m"`),
		record("5", "", "3"), event("6", "", "assistant.turn_end", ""),
		event("7", "", "session.compaction_complete",
			`"summaryContent":"so far","compactionTokensUsed":{"model":"m","inputTokens":50,"outputTokens":4}`),
		event("8", "", "session.shutdown", `"modelMetrics":{"m":{"usage":{"inputTokens":27,"outputTokens":6}}}`))
	m.Equal(rows, "[:m:9:3 a:m:9:1 b:m:9:2 so far:m:50:4]")
}

func TestOlderSessionsInputIsTakenFromTheirTotals(t *testing.T) {
	shutdown := func(id, usage string) string {
		return event(id, "", "session.shutdown", `"modelMetrics":{"m":{"usage":{`+usage+`}}}`)
	}
	for _, afterResume := range []string{`"inputTokens":300,"outputTokens":90`, `"inputTokens":200,"outputTokens":50`} {
		m, rows := tokensAfter(t,
			event("1", "", "assistant.message", `"content":"a","outputTokens":40`),
			shutdown("2", `"inputTokens":100,"outputTokens":40`),
			event("3", "", "assistant.message", `"content":"b","outputTokens":50`), shutdown("4", afterResume))
		m.Equal(rows, "[:m:100:0 :m:200:0 a:::40 b:::50]")
	}
}
