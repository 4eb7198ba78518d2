package gemini_test

import (
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
)

func TestGeminisLastCopyOfAMessageCounts(t *testing.T) {
	const (
		header = `{"sessionId":"g","projectHash":"h","startTime":"2026-11-02T09:00:00Z"}`
		result = `[{"functionResponse":{"id":"c","response":{"output":"hi"}}}]`
		answer = `{"id":"a","type":"gemini","content":"Looking.","thoughts":[{"subject":"S","description":"D"}]`
	)
	m := New(t)
	m.Write(".gemini/projects.json", `{"projects":{"/work":"work"}}`)
	m.Write(".gemini/tmp/work/chats/session-1.jsonl",
		Lines(header, `{"id":"q","type":"user","content":[{"text":"go"}]}`, answer+"}"))
	m.WriteIdle(".gemini/tmp/unknown/chats/session-2.json",
		`{"sessionId":"u","projectHash":"h","messages":[`, answer+"}]}")
	m.Equal(m.Add().Client("gemini").Unplaced, 1)
	m.Equal(m.Fields("part_id", "cwd"), "[q#0:/work]")
	m.WriteIdle(".gemini/tmp/work/chats/session-1.jsonl",
		answer+`,"tokens":{"input":9,"output":4},"toolCalls":[{"id":"c","name":"sh","args":{},"result":`+result+`}]}`,
		`{"id":"r","type":"user","content":`+result+`}`, `{"$rewindTo":"q"}`)
	m.Run()
	m.Equal(m.Fields("part_id", "part_type", "content_text", "tool_name", OutputTokens), []string{
		"a#0:reasoning:S\nD::", "a#1:text:Looking.::", "a#2:tool_call::sh:4", "g:a:c#0:tool_result:hi:sh:", "q#0:text:go::",
	})
}
